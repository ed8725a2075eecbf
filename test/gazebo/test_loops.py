"""The three closed loops, as a user runs them. Without Gazebo they fail, and do not skip."""

import json
import subprocess
import sys

import pytest

from active_perception_ros.nodes.gazebo_install import WORLDS


@pytest.mark.parametrize("world", WORLDS)
def test_the_scan_completes(world, tmp_path, assert_good_scan):
    command = [sys.executable, "-m", "active_perception_ros.cli", "demo", "--gazebo", world]
    result = subprocess.run([*command, "--json"], cwd=tmp_path, capture_output=True, text=True)

    assert result.returncode == 0, result.stdout + result.stderr
    figures = json.loads(result.stdout)
    assert_good_scan(figures)
    assert "in Gazebo" in (tmp_path / figures["report"]).read_text(encoding="utf-8")
