"""The kernel cache, as a fresh interpreter finds it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import active_perception_ros

HELPER = """
from active_perception_ros.jit import inline
@inline
def factor():
    return {}
"""
KERNEL = """
from active_perception_ros.helper import factor
from active_perception_ros.jit import kernel
@kernel
def scale(number):
    return number * factor()
"""
PROGRAM = """
from active_perception_ros.example import scale
print(scale(7), "cached" if scale.stats.cache_hits else "compiled")
"""


@pytest.fixture
def package(tmp_path):
    """An install in which nothing can be cached, even by root: `__pycache__` is a file."""
    folder = tmp_path / "active_perception_ros"
    folder.mkdir()
    for source in Path(active_perception_ros.__file__).parent.glob("*.py"):
        shutil.copy(source, folder)
    (folder / "helper.py").write_text(HELPER.format(2))
    (folder / "example.py").write_text(KERNEL)
    (folder / "__pycache__").touch()
    return folder


def run(package, home):
    unset = ("XDG_CACHE_HOME", "NUMBA_CACHE_DIR")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    return subprocess.check_output(
        [sys.executable, "-c", PROGRAM],
        cwd=package.parent,
        env=environment | {"HOME": str(home)},
        text=True,
    ).strip()


def test_a_read_only_install_compiles_once_and_again_when_a_helper_changes(package, tmp_path):
    assert [run(package, tmp_path) for _ in range(2)] == ["14 compiled", "14 cached"]
    (package / "helper.py").write_text(HELPER.format(3))
    assert run(package, tmp_path) == "21 compiled"


def test_kernels_run_where_nothing_at_all_can_be_written(package):
    assert run(package, home=package / "__pycache__") == "14 compiled"
