"""The real `ros2 launch`, on a colcon install of this checkout."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
pytestmark = pytest.mark.full_ros("launch_ros", "ros2launch", "colcon_core")


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    build = [sys.executable, "-m", "colcon", "build", "--paths", CHECKOUT]
    subprocess.run(build, cwd=folder, check=True, capture_output=True)
    return folder / "install"


@pytest.fixture
def scan(install, launch, namespace, kernels, tmp_path):
    """Launches with a parameter file until `is_done`, and returns how many nodes left cleanly."""

    def scan(file, is_done):
        command = ["bash", "-c", '. "$0" && exec ros2 launch "$@"', install / "setup.bash"]
        command += ["active_perception_ros", "scan.launch.py", f"params_file:={file}"]
        rig, log = launch(), tmp_path / "launch.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [*command, f"namespace:={namespace}"],
                cwd=tmp_path,
                env=os.environ | {"ROS_LOG_DIR": str(tmp_path)},
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        rig.process = SimpleNamespace(process=process, log=f"see {log}")
        try:
            rig.until_state("idle")
            assert rig.call("start").success
            rig.until(lambda: is_done(rig))
        finally:
            os.killpg(process.pid, signal.SIGINT)  # As a terminal does.
            process.wait(30)
        assert "Traceback" not in log.read_text()
        return log.read_text().count("process has finished cleanly")

    return scan


def test_the_pair_scans_from_a_file_that_ros_itself_refuses(scan, tmp_path):
    example = (CHECKOUT / "config" / "scan.yaml").read_text()
    typed = example.replace(
        "max: [0.27, 0.27, 0.27]", "max: [0.27, 0.27, 1]\n    stop.max_views: 2"
    )
    (tmp_path / "typed.yaml").write_text("\ufeff" + typed, encoding="utf-8", newline="\r\n")
    assert scan("typed.yaml", lambda rig: rig.said["state"] == "out_of_budget") == 2


def test_a_head_gets_its_gaze_controller(scan, install):
    (example,) = install.glob("*/share/*/config/head.yaml")
    assert scan(example, lambda rig: rig.count("views") >= 2) == 3
