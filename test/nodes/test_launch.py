"""The real `ros2 launch`, on a colcon install of this checkout."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]


@pytest.mark.full_ros("launch_ros", "ros2launch", "colcon_core")
def test_the_pair_scans_from_a_file_that_ros_itself_refuses(launch, namespace, kernels, tmp_path):
    build = [sys.executable, "-m", "colcon", "build", "--paths", CHECKOUT]
    subprocess.run(build, cwd=tmp_path, check=True, capture_output=True)
    example = (CHECKOUT / "config" / "scan.yaml").read_text()
    typed = example.replace(
        "max: [0.27, 0.27, 0.27]", "max: [0.27, 0.27, 1]\n    stop.max_views: 2"
    )
    (tmp_path / "typed.yaml").write_text("\ufeff" + typed, encoding="utf-8", newline="\r\n")

    command = ["bash", "-c", '. install/setup.bash && exec ros2 launch "$@"', "-"]
    command += ["active_perception_ros", "scan.launch.py", "params_file:=typed.yaml"]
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
        rig.until_state("out_of_budget")
    finally:
        os.killpg(process.pid, signal.SIGINT)  # As a terminal does.
        process.wait(30)
    assert log.read_text().count("process has finished cleanly") == 2
    assert "Traceback" not in log.read_text()
