"""A mistake in a node's set-up ends it with one line."""

import subprocess
import sys
from pathlib import Path

import pytest

REGION = "    region: {min: [0, 0, 0], max: [1, 1, 1]}\n"
HEAD = "nbv_planner:\n  ros__parameters:\n"
URDF = Path(__file__).resolve().parents[2] / "urdf" / "pan_tilt.urdf"
ROBOT = HEAD + REGION + f"    robot: {{type: head, description: {URDF}}}\n"
NECK = "    head: {pan_joint: pan, tilt_joint: tilt, optical_frame: camera_optical_frame}\n"


@pytest.mark.parametrize(
    ("node", "text", "cause"),
    [
        ("nbv_planner", HEAD + REGION + "    robot.radios: 1\n", "did you mean robot.radius?"),
        ("nbv_planner", HEAD + REGION + "    robot.radius: wide\n", "must be a number"),
        ("nbv_planner", HEAD.replace("nn", "n") + REGION, "did you mean nbv_planner?"),
        (
            "nbv_planner",
            HEAD.replace("nbv_planner", "/**")
            + REGION
            + HEAD.replace("nn", "n")
            + "    task: scan",
            "did you mean nbv_planner?",
        ),
        ("nbv_planner", HEAD + REGION + "    map.resolution: 1e-4\n", "the limit is 4096"),
        ("nbv_planner", HEAD + REGION.replace("0]", "0.5]"), "[0.0, 0.0, 0.5]"),
        ("nbv_planner", HEAD.replace("__", "_") + REGION, "did you mean ros__parameters?"),
        ("nbv_planner", HEAD + REGION + "    gain.rays: []\n", "gain.rays must be a list"),
        # The path is relative to the parameter file, which is what it names here.
        ("nbv_planner", HEAD + REGION + "    map.file: scan.yaml\n", "scan.yaml"),
        ("nbv_planner", HEAD + REGION + "    robot.description: scan.yaml\n", "URDF is broken"),
        ("nbv_planner", ROBOT + NECK.replace("tilt,", "tlt,"), "nearest: tilt"),
        ("nbv_planner", ROBOT + NECK.replace("_frame}", "}"), "nearest: camera_optical_frame"),
        ("nbv_planner", ROBOT + NECK + "    sensor.frame: base_lnk\n", "nearest: base_link"),
        ("simulator", "/**:\n  ros__parameters:\n    mesh.file: mug.ply\n", "no mesh file"),
    ],
)
def test_a_mistake_is_one_line(namespace, tmp_path, node, text, cause):
    file = tmp_path / "scan.yaml"
    file.write_text(text)
    command = [sys.executable, "-m", f"active_perception_ros.nodes.{node}", "--ros-args"]
    command += ["--params-file", file]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    (line,) = (line for line in result.stderr.splitlines() if not line.startswith("["))
    assert line.startswith(f"{node}: ") and cause in line
