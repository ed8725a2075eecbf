"""Parameters on the real planner node: from a file through ROS's parser, and at run time."""

import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import PointStamped
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter, parameter_value_to_python


def set_parameters(rig, values):
    changes = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
    return rig.call("set_parameters", rig.frame, SetParameters, parameters=changes).results


def value_of(rig, name):
    (value,) = rig.call("get_parameters", rig.frame, GetParameters, names=[name]).values
    return parameter_value_to_python(value)


def test_bad_values_are_refused_with_the_reason_and_good_ones_take_effect(planner, tmp_path):
    (earlier := tmp_path / "earlier.npz").write_text("another run's map")
    rig = planner({"stop.coverage": 0.99})
    rig.until_state("idle", rig.frame)
    for name, value, reason in [
        ("stop.coverage", 95, "from 0 to 1"),
        ("planner.strategy", "gredy", "did you mean greedy"),
        ("region.max", [1000.0, 1.0, 1.0], "map.resolution 0.02"),
        ("region.min", [1.0, 0.0, 0.0], "must be below"),
        ("sensor.min_range", 300, "must be below"),
        ("map.file", str(earlier), "saving would replace it"),
        ("robot.radius", 0.0, "read at the start only"),
    ]:
        before = value_of(rig, name)
        (result,) = set_parameters(rig, {name: value})
        assert not result.successful and reason in result.reason
        assert value_of(rig, name) == before
    assert "did you mean stop.coverage" in set_parameters(rig, {"stop.covrage": 0.5})[0].reason
    half_bad = set_parameters(rig, {"region.max": [3.0, 3.0, 1.0], "stop.coverage": 95})
    assert not any(each.successful for each in half_bad)
    assert list(value_of(rig, "region.max")) == [0.2] * 3
    assert set_parameters(rig, {"sensor.max_range": None})[0].successful
    assert "max_range (5" in set_parameters(rig, {"sensor.min_range": 6})[0].reason
    assert set_parameters(rig, {"sensor.max_range": 2})[0].successful
    assert not rig.paths

    rig.call("start", rig.frame)
    rig.until_state("moving", rig.frame)
    # As `ros2 param load` sends a whole file.
    results = set_parameters(rig, {"robot.radius": 0.05, "stop.coverage": 0.01, "robot.speed": 2})
    assert [each.successful for each in results] == [True] * 3
    rig.until_state("complete", rig.frame)
    assert "stop.coverage (0.01)" in rig.said["mission"]
    rig.until(lambda: not rig.paths[-1].poses)

    # One by one, these would turn the region inside out.
    gazes, sent = rig.listen("nbv_planner/gaze_target", PointStamped), len(rig.paths)
    moved = {"region.min": "[1, 1, -0.2]", "region.max": [1.4, 1.4, 0.2], "stop.coverage": 0}
    assert all(each.successful for each in set_parameters(rig, moved))
    rig.until_state("idle", rig.frame)
    assert not any(path.poses for path in rig.paths[sent:])
    rig.call("start", rig.frame)
    point = rig.until(lambda: gazes, rig.frame)[0].point
    assert np.linalg.norm(np.subtract([point.x, point.y], 1.2)) < 0.3


TYPED = """\ufeff# Saved on Windows
planner_server:
  ros__parameters:
    robot.speed: fast
nbv_planner:
  ros__parameters:
    task: Scan
    region: {min: [0, 0, 0], max: [1, 1, 2]}
    map.resolution: 5e-2
    robot: {speed: 2, type: Flyer}
"""


def test_a_file_as_people_type_it_gives_the_node_clean_values(launch, namespace, tmp_path):
    (file := tmp_path / "scan.yaml").write_text(TYPED, encoding="utf-8", newline="\r\n")
    command = [sys.executable, "-m", "active_perception_ros.nodes.nbv_planner", "--ros-args"]
    command += ["--params-file", file]
    clean = {"task": "scan", "map.resolution": 0.05, "robot.speed": 2.0, "robot.type": "flyer"}
    clean |= {"region.max": [1.0, 1.0, 2.0]}
    rig = launch()
    with subprocess.Popen(command) as process:
        rig.process = SimpleNamespace(process=process, log="")
        client = rig.node.create_client(GetParameters, "/nbv_planner/get_parameters")
        try:
            rig.until(lambda: rig.node.count_publishers("/nbv_planner/state"))
            rig.until(client.service_is_ready)
            answer = client.call_async(GetParameters.Request(names=list(clean)))
            rig.until(answer.done)
        finally:
            process.terminate()
    assert repr(list(map(parameter_value_to_python, answer.result().values))) == repr(
        [*clean.values()]
    )
