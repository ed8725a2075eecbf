"""The same robots, sound and broken, as bags and as live publishers."""

import json
import os
import random
import re
import shlex
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

import numpy as np
import pytest

from active_perception_ros import Parameters
from active_perception_ros.checking.files import Files
from active_perception_ros.checking.live import discovering, examine_live
from active_perception_ros.checking.report import Report
from active_perception_ros.checking.request import Request
from active_perception_ros.cli.main import main
from active_perception_ros.nodes.local_run import isolate_ros, running
from active_perception_ros.nodes.shared_parameters import shared_with
from active_perception_ros.nodes.simulator_parameters import SimulatorParameters
from active_perception_ros.registry import ROBOTS
from active_perception_ros.warmup import compile_kernels
from benchmarks.bag_writer import EPOCH, BagWriter, build, types_of
from benchmarks.faulty_robot import OPTICAL, REGION, URDF, FaultyRobot

CONFIG = Path(__file__).parents[2] / "config"
TF = {"pose.source": "tf"}
CLEARED = {"robot.unknown_space": "free_outside_region", "robot.radius": 0.1}
HEAD = {"robot.type": "head", "head.pan_joint": "pan", "head.tilt_joint": "tilt"}
HEAD |= {"head.optical_frame": OPTICAL}
PATIENT = {"sensor.timeout": 30}  # with a test machine that stalls
BOTH = ("pan", "tilt")


@pytest.fixture(scope="module", autouse=True)
def imported():
    """Before any threads are started: two that define kernels at once confuse numba's cache."""
    for name in ROBOTS.names():
        ROBOTS.load(name)
    compile_kernels(progress=False)


class SetUp(NamedTuple):
    """`trouble` matches the one failure or warning; None is for a sound set-up."""

    robot: dict
    values: dict
    trouble: str | None
    where: str = "bag live"


def region_at(x, y, z):
    return {"region.min": [x - 0.3, y - 0.3, z - 0.3], "region.max": [x + 0.3, y + 0.3, z + 0.3]}


def by_tf(**faults):
    return {"poses_kind": "tf"} | faults


SET_UPS = {
    "sound, and must look round first": SetUp({}, {}, None),
    "sound, best-effort": SetUp({"encoding": "32FC1", "units": 1}, CLEARED, None, "live"),
    "sound, by TF": SetUp(by_tf(), TF, None),
    "sound head": SetUp(
        {"joints": BOTH, "has_urdf": True}, HEAD | region_at(0, 2, 0.5), None, "bag"
    ),
    "sound base, with the region behind it": SetUp(
        {"poses_kind": "odom", "poses": "odom"},
        {"robot.type": "base", "pose.source": "odometry", "sensor.mount_rpy": [0, 0, 0]}
        | region_at(-3, 0, 0.4),
        None,
        "bag",
    ),
    "camera not remapped": SetUp(
        {"depth": "camera/depth/image_rect_raw"},
        {},
        r"failed depth: \S+ has no publisher => -r depth/image:=\S*/camera/depth/image_rect_raw$",
        "live",
    ),
    "robot in another namespace": SetUp(
        {"depth": "r1/depth/image", "info": "r1/depth/camera_info", "poses": "r1/pose"},
        {},
        r"failed depth: .* => -r __ns:=\S+/r1,",
        "live",
    ),
    "a second camera that is not there": SetUp(
        by_tf(), TF | {"sensor.cameras": 2}, "failed depth_2: .*no other camera", "bag"
    ),
    "colour image": SetUp({"encoding": "rgb8"}, {}, "failed encoding: .*'rgb8'.* => .*16UC1"),
    "millimetres as floats": SetUp(
        {"encoding": "32FC1"}, region_at(0, 2, 0.5), "failed encoding: .*not metres"
    ),
    "tenths of millimetres": SetUp(
        {"units": 1e4}, region_at(0, 2, 0.5), "warning encoding.* 14 m.*depth_scale", "bag"
    ),
    "no CameraInfo": SetUp({"info": ""}, {}, "failed info: .*no CameraInfo is beside"),
    "uncalibrated": SetUp({"focal": 0}, {}, "failed calibration: .*uncalibrated.* => calibrate"),
    "another camera's CameraInfo": SetUp(
        {"info_width": 128}, {}, "failed calibration: .*64x48.*128x96"
    ),
    "no poses": SetUp({"poses": ""}, {}, "failed poses: .*no other poses", "bag"),
    "odometry, but poses are expected": SetUp(
        {"poses_kind": "odom", "poses": "odom"},
        {"sensor.mount_rpy": [0, 0, 0]},
        "failed poses: .* => set `pose.source: odometry`",
    ),
    "odometry, and no mount": SetUp(
        {"poses_kind": "odom", "poses": "odom"},
        {"pose.source": "odometry"},
        "warning mount: .*origin of 'base_link'.* => set sensor.mount_position",
        "bag",
    ),
    "poses in another frame": SetUp(
        {"poses_frame": "odom"}, {}, "failed poses: .*'odom'.*'map' => set `map.frame: odom`"
    ),
    "zero quaternions": SetUp({"turn_scale": 0}, {}, "failed frames: .*quaternion"),
    "a body's poses": SetUp({"mount": np.eye(4)}, {}, "failed axes: .* => set `sensor.axes: body`"),
    "poses on another clock": SetUp(
        {"poses_late": 100}, {}, r"failed clock: .* stamped -(99|100)\.\d s from \S*/pose"
    ),
    "another computer's clock": SetUp(
        {"depth_late": -60, "poses_late": -60}, {}, r"failed clock: .*-6\d.* => .*chrony", "live"
    ),
    "sim time with no clock": SetUp(
        {}, {"use_sim_time": True}, "failed clock: .*nothing came on /clock", "live"
    ),
    "TF, but poses are expected": SetUp(by_tf(), {}, "failed poses: .* => set `pose.source: tf`"),
    "TF with no map": SetUp(
        by_tf(poses_frame="odom"), TF, "failed tf: .* => set `map.frame: odom`"
    ),
    "TF in two trees": SetUp(
        by_tf(mounted_on="camera_link"), TF, "failed tf: .* => .*--child-frame-id camera_link"
    ),
    "TF with another name for the camera": SetUp(
        by_tf(mounted="cam_optical"), TF, "failed tf: .* => set `sensor.frame: cam_optical`"
    ),
    "TF whose optical frame is a body's": SetUp(
        by_tf(mount=np.eye(4)), TF, "failed axes: .* => set `sensor.axes: body`"
    ),
    "TF of Gazebo's body frame": SetUp(
        by_tf(mount=np.eye(4), frame="rover::head::depth"), TF, "warning axes: .*x forward", "bag"
    ),
    "head with no URDF": SetUp({"joints": BOTH}, HEAD, "failed urdf: .*robot.description", "bag"),
    "head with a joint missing": SetUp(
        {"joints": ("pan", "tilt_joint"), "has_urdf": True},
        HEAD,
        "failed joints: no position of tilt .*nearest: tilt_joint",
    ),
    "head with a misspelt joint": SetUp(
        {"joints": BOTH, "has_urdf": True},
        HEAD | {"head.pan_joint": "pam"},
        "failed robot: .*'pam'.*nearest: pan",
        "bag",
    ),
    "region out of a head's range": SetUp(
        {"joints": BOTH},
        HEAD | {"robot.description": str(URDF)} | region_at(8, 0, 0.5),
        "failed region: no pose of the robot can see",
    ),
    "region far above a base": SetUp(
        {}, {"robot.type": "base"} | region_at(2, 0, 9), "failed region: no pose", "bag"
    ),
    "region under a base's floor": SetUp(
        {}, {"robot.type": "base"} | region_at(2, 0, -1), "failed region: .*under the floor", "bag"
    ),
    "region far outside the workspace": SetUp(
        {},
        {"workspace.min": [0, -1, 0], "workspace.max": [1, 1, 1]} | region_at(-20, 0, 0.5),
        "failed region: .* => .*workspace",
        "bag",
    ),
    "region in UTM": SetUp(
        {}, region_at(5e5, 4e6, 0), "failed frames: .*km from the region", "bag"
    ),
}


def set_ups(where):
    needs_tf = [pytest.mark.full_ros("tf2_ros")] * (where == "live")
    return [
        pytest.param(name, marks=needs_tf * (each.robot.get("poses_kind") == "tf"))
        for name, each in SET_UPS.items()
        if where in each.where
    ]


def assert_as_expected(name, troubles, said):
    if (wanted := SET_UPS[name].trouble) is None:
        assert troubles == [] and "view" in said["region"]
        return
    # Images that find no pose follow from clocks that are apart.
    first, *others = troubles
    assert re.match(wanted, first), troubles
    assert all("clock" in first and each.startswith("failed frames") for each in others), troubles


@pytest.mark.parametrize("name", set_ups("bag"))
def test_a_bag(name, check, parameter_file, tmp_path):
    robot, values, *_ = SET_UPS[name]
    results = check(parameter_file(REGION | values), "--bag", FaultyRobot(**robot).bag(tmp_path))
    assert_as_expected(name, results["troubles"], results["said"])


@pytest.mark.parametrize("storage", ["bag", "sqlite3", "mcap"])
def test_with_no_file_a_long_bag_gives_the_arguments_that_then_pass(storage, check, tmp_path):
    robot = FaultyRobot("cam/depth/raw", info="cam/depth/info", **by_tf(poses_frame="odom"))
    bag = robot.bag(tmp_path, 20, storage)
    results = check("--bag", bag)
    said, words = results["said"], shlex.split(results["node_arguments"])
    assert results["troubles"] == []
    assert set(words[1::2]) == {
        "depth/image:=/cam/depth/raw",
        "depth/camera_info:=/cam/depth/info",
        "pose.source:=tf",
        "map.frame:=odom",
    }
    assert said["tf"] == f"odom > base_link (10 Hz) > {OPTICAL}"
    assert "10 Hz" in said["depth"] and said["frames"].startswith("31 images")
    assert said["calibration"].startswith("53° x 41°") and "(1, 0, 0)" in said["axes"]

    low, high = re.findall(r"\[.*?\]", said["region"])
    assert json.loads(low)[0] < 1.5 < json.loads(high)[0]
    again = check("--bag", bag, *words, "-p", f"region.min:={low}", "-p", f"region.max:={high}")
    assert again["troubles"] == [] and "view" in again["said"]["region"]


def test_a_camera_too_slow_for_the_timeout_gets_a_longer_one(check, tmp_path):
    bag = FaultyRobot().bag(tmp_path, 3, rate=1)
    (trouble,) = check("--bag", bag, "-p", "sensor.timeout:=0.5")["troubles"]
    assert "silent for 1 s" in trouble and "sensor.timeout: 2.0" in trouble


def test_another_robots_camera_is_not_offered(check, tmp_path):
    out = BagWriter()
    FaultyRobot("a/cam/depth", info="", poses="a/pose").say(out, 0)
    FaultyRobot("b/depth/image", info="b/depth/camera_info", poses="b/pose").say(out, 0)
    results = check("--bag", out.write(tmp_path), "--namespace", "a")
    (trouble,) = results["troubles"]
    assert trouble.startswith("failed info") and "/b/" not in results["node_arguments"]


def test_a_topic_that_was_named_and_is_not_in_the_bag_fails(check, tmp_path):
    results = check("--bag", FaultyRobot("cam/depth").bag(tmp_path), "-r", "depth/image:=/cam/dept")
    assert "=> -r depth/image:=/cam/depth" in results["troubles"][0] and not results["ok"]


def test_the_table_puts_the_fix_under_a_failure_and_no_control_codes(capfd, tmp_path):
    robot = FaultyRobot(**by_tf(mounted="cam\x1b[2J"))
    assert main(["check", "--bag", str(robot.bag(tmp_path))]) == 1
    out = capfd.readouterr().out
    assert re.search(r"^FAILED +tf .*\n +fix: set `sensor.frame", out, re.MULTILINE)
    assert "\x1b" not in out and "/depth/camera_info  CameraInfo" in out


def test_real_bags(check, data):
    for name in ("raw", "compressed", "compressedDepth"):
        failures = check("--bag", data / f"bags/ctu_{name}.bag")["troubles"]
        assert any("failed info" in each and "--fov" in each for each in failures)
    results = check("--bag", data / "bags/realsense_single_depth_color_640x480.bag")
    assert "Depth_0" in results["said"]["info"] and "640x480" in results["said"]["encoding"]
    assert any("--fixed-camera" in each for each in results["troubles"])


@contextmanager
def publishing(robot, context, namespace, is_best_effort):
    """Yields the node, and a function that sends one of each message."""
    from rclpy.node import Node
    from rclpy.qos import qos_profile_sensor_data

    from active_perception_ros.nodes.qos import LATCHED

    publishers, store = {}, types_of(False)
    node = Node("robot", namespace=namespace, context=context, enable_rosout=False)

    def send(say=robot.say, qos=qos_profile_sensor_data if is_best_effort else 10):
        say(out := BagWriter(), time.time() - EPOCH)
        for _, topic, kind, values in out.entries:
            if topic not in publishers:
                message = resolve_name(kind.replace("/msg/", ".msg:"))
                publishers[topic] = node.create_publisher(message, topic[1:], qos)
            publishers[topic].publish(bytes(store.serialize_cdr(build(store, kind, values), kind)))

    try:
        send(robot.say_once, LATCHED)
        send()
        yield node, send
    finally:
        node.destroy_node()


def examined(survey, files, topics, wait):
    """Discovery is waited out first, so that a busy machine changes no verdict."""
    heard = survey.offers.streams
    while not all(each in heard and heard[each].sample is not None for each in topics):
        assert time.monotonic() < survey.began + 60, heard
        survey.spin_for(0)
    survey.began -= wait
    report = Report(files, lambda request, model: examine_live(survey, request, model, wait))
    findings = list(report.findings())
    troubles = [
        f"{status} {check}: {detail} => {fix}"
        for check, status, detail, fix in findings
        if status in ("failed", "warning")
    ]
    return troubles, {each.check: each.detail for each in findings}


@pytest.fixture(scope="module")
def live(parameter_file):
    """All at once, since they mostly wait; each in a ROS domain of its own."""
    pytest.importorskip("rclpy")
    namespace, jobs, robots = isolate_ros(), {}, {}
    names = [each.values[0] for each in set_ups("live") if not each.marks or find_spec("tf2_ros")]
    given = Request({}, namespace, {"/tf": "tf", "/tf_static": "tf_static"}, is_live=True)
    with ExitStack() as stack:
        for name, domain in zip(names, random.sample(range(1, 102), len(names)), strict=True):
            os.environ["ROS_DOMAIN_ID"] = str(domain)
            robot, values, *_ = SET_UPS[name]
            files = Files([parameter_file(REGION | PATIENT | values)], given, None)
            survey = stack.enter_context(discovering(files.request))
            node, _ = robots[name] = stack.enter_context(
                publishing(FaultyRobot(**robot), survey.context, namespace, "best-effort" in name)
            )
            topics = [each.topic_name for each in node.publishers if namespace in each.topic_name]
            # Only a robot that never gives a frame uses up the wait.
            is_frameless = name in ("zero quaternions", "poses on another clock")
            jobs[name] = survey, files, topics, 3 if is_frameless else 30
        with ThreadPoolExecutor(len(jobs)) as pool:
            futures = {name: pool.submit(examined, *job) for name, job in jobs.items()}
            while busy := [name for name, future in futures.items() if not future.done()]:
                for name in busy:
                    robots[name][1]()
                time.sleep(0.2)
        yield futures, {name: node for name, (node, _) in robots.items()}


@pytest.mark.parametrize("name", set_ups("live"))
def test_a_live_robot(name, live):
    troubles, said = live[0][name].result()
    assert_as_expected(name, troubles, said)
    if "depth" in said and SET_UPS[name].trouble is None:
        assert ("best-effort" if "best-effort" in name else "reliable") in said["depth"]


def test_a_live_check_has_no_means_to_move_anything(live):
    robot = live[1]["sound, and must look round first"]
    ours = [each for each in robot.get_node_names_and_namespaces() if "active_perc" in each[0]]
    assert len(ours) == 2
    assert any(robot.get_subscriber_names_and_types_by_node(*each) for each in ours)
    for each in ours:
        # rclpy gives every node this one.
        assert dict(robot.get_publisher_names_and_types_by_node(*each)).keys() == {
            "/parameter_events"
        }
        assert robot.get_client_names_and_types_by_node(*each) == []


def test_our_simulator_passes_with_each_example(tmp_path_factory):
    pytest.importorskip("rclpy")
    jobs = {}
    with ExitStack() as stack:
        for name in ("scan", "head", "base", "arm"):
            file, namespace = CONFIG / f"{name}.yaml", isolate_ros()
            values = shared_with(SimulatorParameters, Parameters.read_file(file))
            values |= {"camera.width": 80, "camera.height": 60, "camera.rate": 5}
            values |= SimulatorParameters.read_file(file) if name == "scan" else {}
            folder = tmp_path_factory.mktemp(name)
            stack.enter_context(running("simulator", values, namespace, folder))
            files = Files([file], Request(PATIENT, namespace, is_live=True), None)
            survey = stack.enter_context(discovering(files.request))
            jobs[name] = survey, files, [f"{namespace}/depth/image"]
        with ThreadPoolExecutor(len(jobs)) as pool:
            futures = {name: pool.submit(examined, *job, wait=30) for name, job in jobs.items()}
    for name, future in futures.items():
        troubles, said = future.result()
        assert troubles == [] and "view" in said["region"], name
