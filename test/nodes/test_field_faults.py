"""A robot's first hour with the planner's process: silence, clocks, floods and a cramped start."""

import numpy as np
import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Float64, String

from active_perception_ros import VoxelMap
from active_perception_ros.nodes.qos import LATCHED

# All that a user must set.
REGION = {"region.min": [-0.3] * 3, "region.max": [0.3] * 3}


@pytest.fixture
def bare(launch, kernels):
    """The planner with its defaults, and no publishers yet."""

    def bare(changes=None):
        rig = launch("nbv_planner", REGION | (changes or {}))
        rig.paths = rig.listen("nbv_planner/path", Path)
        return rig

    return bare


def connect(rig, info_qos=10):
    rig.offer("pose", PoseStamped)
    rig.offer("depth/image", Image)
    rig.offer("depth/camera_info", CameraInfo, info_qos)
    rig.until_matched()
    return rig


def until_said(rig, *phrases, meanwhile=lambda: None):
    def is_said():
        return all(each in rig.said.get("frames", "") for each in phrases)

    rig.until(lambda: is_said() and all(each in rig.process.log for each in phrases), meanwhile)


def test_each_missing_topic_is_named_and_so_is_one_of_the_wrong_type(bare):
    rig = bare()
    rig.offer("pose", String)
    until_said(
        rig,
        "/depth/image: it has no publisher",
        "/depth/camera_info: it has no publisher",
        "/pose: it carries std_msgs/msg/String",
    )


def test_images_and_poses_from_two_clocks_are_named_with_the_offset(bare):
    rig = connect(bare())

    def frame():
        rig.seconds += 0.05
        rig.send_info()
        rig.send_image()
        rig.seconds -= 300
        rig.send_pose()
        rig.seconds += 300

    until_said(rig, "s after the newest pose", "use_sim_time the same", meanwhile=frame)
    offset = rig.said["frames"].partition("the image is stamped ")[2].split()[0]
    assert float(offset) == pytest.approx(300, abs=1)
    assert rig.count("frames_fused") == 0


def test_on_a_bag_a_missing_clock_is_named_and_advice_comes_after_the_end(bare):
    rig = connect(bare({"use_sim_time": True}))
    views = rig.listen("nbv_planner/next_view", PoseStamped, LATCHED)
    until_said(rig, "nothing is coming on /clock", meanwhile=rig.frame)
    rig.offer("/clock", Clock)

    def play():
        rig.publishers["/clock"].publish(Clock(clock=rig.header("").stamp))
        rig.frame()

    rig.until(lambda: "clock" not in rig.said["frames"] and rig.count("frames_fused") > 10, play)
    until_said(rig, "/depth/image: its publisher is silent")
    assert rig.call("plan_once").success
    rig.until(lambda: views)
    assert (rig.said["state"], rig.paths) == ("idle", [])


def test_one_best_effort_camera_info_is_enough(bare):
    rig = connect(bare(), qos_profile_sensor_data)
    rig.until(lambda: "its publisher is silent" in rig.said.get("frames", ""))
    rig.send_info()
    rig.send_image()
    rig.send_pose()
    rig.until_state("idle")
    resolutions = rig.listen("nbv_planner/resolution", Float64, LATCHED)
    assert rig.until(lambda: resolutions)[0].data == pytest.approx(0.6 / 64)


def test_of_a_backlog_only_the_newest_frames_are_fused_and_the_rest_are_counted(bare, tmp_path):
    rig = connect(bare({"map.file": str(tmp_path / "map.npz")}))
    rig.until_state("idle", rig.frame)
    before = rig.count("dropped_stale")
    rig.seconds, walls = rig.seconds + 0.5, []

    def receding_wall():
        rig.seconds += 0.01
        walls.append(1.0 + 0.05 * len(walls))
        rig.send_image(depth=np.full((120, 160), walls[-1]))

    # One late pose lets them all go at once.
    rig.until(lambda: len(walls) == 20, receding_wall)
    rig.send_pose()
    rig.until(lambda: rig.count("dropped_stale") >= before + 10)
    assert "faster than they are fused" in rig.said["frames"]

    def farthest():
        assert rig.call("save_map").success
        points = VoxelMap.load(tmp_path / "map.npz").occupied_points()
        return ((points - rig.pose[:3, 3]) @ rig.pose[:3, 2]).max()

    rig.until(lambda: farthest() == pytest.approx(walls[-1], abs=0.01))


def test_with_only_a_region_set_it_gets_going_in_unknown_space(bare):
    rig = connect(bare({"autostart": True}))
    rig.pose = rig.start.copy()
    rig.pose[:3, 3] *= 2
    views = rig.listen("nbv_planner/next_view", PoseStamped, LATCHED)

    def teleport():
        rig.pose = rig.matrix(views[-1]) if views else rig.pose
        rig.frame()

    start = rig.pose[:3, 3]
    rig.until(lambda: np.linalg.norm(rig.pose[:3, 3] - start) > 0.5, teleport)
    for path in filter(lambda path: path.poses, rig.paths):
        corners = np.array([rig.matrix(each)[:3, 3] for each in path.poses])
        flown = np.linspace(corners[:-1], corners[1:], 100)
        assert np.linalg.norm(flown, axis=-1).min() > rig.ball + 0.3


def test_a_robot_that_cannot_leave_counts_its_candidates_by_cause(bare):
    stuck = {"robot.start_clearance": 0.0, "robot.pitch_range": [0.0, 0.0], "autostart": True}
    rig = connect(bare(stuck))
    views = rig.listen("nbv_planner/next_view", PoseStamped, LATCHED)

    def turn_on_the_spot():
        rig.pose = rig.matrix(views[-1]) if views else rig.pose
        rig.frame()

    rig.until_state("blocked", turn_on_the_spot)
    causes = [key for key in rig.said if key.startswith("candidates_rejected_")]
    assert sum(map(rig.count, causes)) > 0 and "Candidates: " in rig.said["mission"]
