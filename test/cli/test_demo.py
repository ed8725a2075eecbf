import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from active_perception_ros.cli.main import main

DEMO = [sys.executable, "-m", "active_perception_ros.cli", "demo"]


def test_the_demo_scans_to_completion(tmp_path):
    pytest.importorskip("rclpy")
    result = subprocess.run([*DEMO, "--json"], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    figures = json.loads(result.stdout)
    assert (figures["state"], figures["contacts"]) == ("complete", 0)
    assert figures["coverage"] >= 0.98 and 1 < figures["views"] <= 20
    assert "complete" in (tmp_path / figures["report"]).read_text(encoding="utf-8")


def is_alive(pid):
    try:
        return bool(Path(f"/proc/{pid}/cmdline").read_bytes())
    except OSError:
        return False


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_node_outlives_the_demo(tmp_path, monkeypatch, ending):
    pytest.importorskip("rclpy")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    demo = subprocess.Popen(DEMO, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    children = Path(f"/proc/{demo.pid}/task/{demo.pid}/children")
    while len(nodes := children.read_text().split()) < 2:
        assert demo.poll() is None, demo.stderr.read()
        time.sleep(0.05)
    time.sleep(0.3)
    demo.send_signal(ending)
    assert "Traceback" not in demo.communicate()[1]
    deadline = time.monotonic() + 60
    while any(map(is_alive, nodes)):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_without_ros_one_line_says_how_to_get_it(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "rclpy", None)
    assert main(["demo"]) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert "active_perception_ros[ros]" in line


@pytest.mark.parametrize("has_gz, cause", [(False, "not on PATH"), (True, "no bindings")])
def test_without_gazebo_one_line_says_how_to_get_it(tmp_path, monkeypatch, capsys, has_gz, cause):
    if has_gz:
        (tmp_path / "gz").touch(mode=0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main(["demo", "--gazebo"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line and "micromamba create" in line
