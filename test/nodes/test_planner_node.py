"""The planner as a process, driven through its topics and services alone."""

import numpy as np
import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import PointStamped, PoseStamped
from nav_msgs.msg import OccupancyGrid
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import Float32, String
from visualization_msgs.msg import MarkerArray

from active_perception_ros import VoxelMap
from active_perception_ros.nodes.transport import kernel_allows_large_buffers
from active_perception_ros.sensing.pose import look_at

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
HALF_DIAGONAL = 0.02 * 3**0.5 / 2


def assert_on_ball(points, rig, at_least=50):
    assert len(points) > at_least
    assert abs(np.linalg.norm(points, axis=1) - rig.ball).max() < HALF_DIAGONAL + 0.002


def occupied(rig):
    """The map as a subscriber that joins now gets it."""
    clouds = rig.listen("nbv_planner/occupied", PointCloud2)
    return np.frombuffer(rig.until(lambda: clouds)[-1].data, "<f4").reshape(-1, 3)


def is_going(rig):
    return bool(rig.paths and rig.paths[-1].poses)


def is_halted(rig):
    return bool(rig.paths) and not rig.paths[-1].poses


def test_a_teleporting_robot_with_a_triggered_camera_completes_a_scan(planner, tmp_path):
    rig = planner({"map.file": str(tmp_path / "ball.npz")})
    goals = rig.listen("nbv_planner/goal_pose", PoseStamped)
    gazes = rig.listen("nbv_planner/gaze_target", PointStamped)
    views = rig.listen("nbv_planner/next_view", PoseStamped, LATCHED)
    rig.frame()
    rig.until_state("idle")
    assert rig.call("plan_once").success
    rig.until(lambda: views)
    assert not (rig.paths or goals or gazes)

    assert rig.call("start").success
    taken = 0
    while (path := rig.until(lambda n=taken: rig.paths[n:])[0]).poses:
        taken += 1
        rig.until(lambda n=taken: len(views) > n and min(len(goals), len(gazes)) == n)
        waypoints = np.array([rig.matrix(each) for each in path.poses])
        assert waypoints[0] == pytest.approx(rig.pose, abs=1e-6)
        rig.pose = rig.matrix(views[-1])
        assert waypoints[-1] == pytest.approx(rig.pose)
        assert rig.matrix(goals[-1])[:3, 2:].T.ravel() == pytest.approx([0, 0, 1, *rig.pose[:3, 3]])
        flown = np.linspace(waypoints[:-1, :3, 3], waypoints[1:, :3, 3], 200)
        assert np.linalg.norm(flown, axis=-1).min() > rig.ball + 0.05
        rig.frame()

    states = rig.listen("nbv_planner/state", String, LATCHED)
    rig.until(lambda: states and states[-1].data == "complete")
    coverage = rig.listen("nbv_planner/coverage", Float32, LATCHED)
    assert rig.until(lambda: coverage)[-1].data > 0.9
    points = occupied(rig)
    assert_on_ball(points, rig, at_least=4 * np.pi * rig.ball**2 / 0.02**2)
    grids = rig.listen("nbv_planner/projected_map", OccupancyGrid)
    markers = rig.listen("nbv_planner/markers", MarkerArray)
    rig.until(lambda: grids and markers)
    info = grids[0].info
    cells = np.argwhere(np.reshape(grids[0].data, (info.height, info.width)) == 100)
    centres = (cells + 0.5) * info.resolution + (info.origin.position.y, info.origin.position.x)
    assert np.linalg.norm(centres, axis=1).max() == pytest.approx(rig.ball, abs=0.02)
    assert {each.header.frame_id for each in (*markers[0].markers, grids[0], *goals)} == {"map"}
    assert rig.call("save_map").success
    assert len(VoxelMap.load(tmp_path / "ball.npz").occupied_points()) == len(points)

    offers = {
        topic.rpartition("/")[2]: rig.node.get_publishers_info_by_topic(topic)[0].qos_profile
        for topic in rig.heard
    }
    latched = {name for name, qos in offers.items() if qos.durability == LATCHED.durability}
    assert latched == {"state", "next_view", "coverage"}
    assert {qos.reliability for qos in offers.values()} == {ReliabilityPolicy.RELIABLE}


def test_every_interruption_halts_the_robot(planner, tmp_path):
    file = tmp_path / "kept.npz"
    rig = planner({"sensor.timeout": 1, "map.file": str(file)}, qos_profile_sensor_data)
    rig.until(lambda: rig.count("frames_fused") > 10, rig.frame)
    assert not rig.call("reject_goal", rig.frame).success
    assert not rig.paths
    rig.call("start", rig.frame)
    rig.until(lambda: is_going(rig), rig.frame)
    assert not rig.call("plan_once", rig.frame).success

    rig.call("pause", rig.frame)
    rig.until(lambda: is_halted(rig) and rig.said["state"] == "paused", rig.frame)
    rig.call("start", rig.frame)

    for survivor, named in ((rig.send_pose, "depth/image"), (rig.send_image, "pose")):
        rig.until(lambda: is_going(rig), rig.frame)

        def limp(send=survivor):
            rig.seconds += 0.05
            send()

        rig.until(lambda at=named: is_halted(rig) and f"/{at}: its" in rig.said["frames"], limp)
        assert rig.said["state"] == "waiting"

    rig.until(lambda: is_going(rig), rig.frame)
    seen = len(rig.paths)
    rig.seconds -= 100
    rig.until(lambda: len(rig.paths) > seen + 1 and is_going(rig), rig.frame)
    assert not rig.paths[seen].poses and "time jumped back" in rig.process.log

    assert rig.process.stop() == 0
    rig.until(lambda: is_halted(rig))
    assert "Traceback" not in rig.process.log
    assert_on_ball(VoxelMap.load(file).occupied_points(), rig)


def test_goals_that_cannot_be_reached_give_way_to_others(planner):
    quick = {"robot.speed": 100, "robot.turn_rate": 100, "robot.view_time": 0.01}
    rig = planner(quick | {"robot.goal_timeout": 1, "autostart": True})
    rig.until(lambda: len(rig.paths) >= 3 and is_going(rig), rig.frame)
    assert "timed out" in rig.process.log
    assert rig.call("reject_goal", rig.frame).success
    rig.until(lambda: len(rig.paths) >= 5, rig.frame)
    assert [bool(path.poses) for path in rig.paths[:5]] == [True, False, True, False, True]
    ends = np.array([rig.matrix(path.poses[-1])[:3, 3] for path in rig.paths[:5:2]])
    assert np.linalg.norm(ends - np.roll(ends, 1, axis=0), axis=1).min() > 0.04
    assert rig.count("views") <= 1


def test_an_obstacle_on_the_path_halts_the_robot(planner):
    rig = planner({"robot.goal_timeout": 1000, "autostart": True})
    path = rig.until(lambda: rig.paths, rig.frame)[0]
    eye, ahead = (rig.matrix(each)[:3, 3] for each in path.poses[:2])
    rig.pose = look_at(eye, ahead)

    def see_a_wall():
        rig.seconds += 0.05
        rig.send_pose()
        rig.send_image(depth=np.full((120, 160), 0.9 * np.linalg.norm(ahead - eye)))

    assert not rig.until(lambda: rig.paths[1:], see_a_wall)[0].poses
    rig.until(lambda: "no longer clear" in rig.process.log, see_a_wall)


def test_bad_input_is_counted_and_the_node_goes_on(planner):
    rig = planner(qos=None)
    rig.offer("depth/camera_info", CameraInfo, LATCHED)
    rig.send_info(focal=0)
    rig.offer("depth/image", Image)
    rig.offer("pose", PoseStamped)
    rig.until_matched()
    rig.until(lambda: "uncalibrated" in rig.said.get("frames", ""))
    rig.send_info()

    rig.send_image(encoding="rgb8")
    rig.send_image(width=80)
    rig.send_pose(frame="odom")
    lost = PoseStamped(header=rig.header("map"))
    lost.pose.orientation.w = 0.0
    rig.publishers["pose"].publish(lost)
    causes = ("bad_image", "wrong_size", "wrong_frame", "bad_pose")
    rig.until(lambda: all(rig.count(f"dropped_{cause}") == 1 for cause in causes))
    for word in ("rgb8", "80x60", "'odom'", "quaternion is zero", "use_sim_time"):
        assert word in rig.said["frames"]
    assert rig.said["state"] == "waiting"

    # A larger image, whose pose comes late and only either side of its stamp.
    rig.send_info(width=640)
    rig.send_image(width=640, encoding="16UC1")
    for seconds, shift in ((999.9, -0.1), (1000.3, 0.3)):
        rig.seconds = seconds
        rig.send_pose(rig.start + shift * np.outer([0, 1, 0, 0], [0, 0, 0, 1]))
    rig.until_state("idle")

    rig.seconds += 1
    rig.send_image(width=640)
    rig.send_pose(rig.start + 1e6 * np.outer([1, 0, 0, 0], [0, 0, 0, 1]))
    rig.until(lambda: rig.count("dropped_bad_pose") == 2 and "1000 km" in rig.said["frames"])
    assert_on_ball(occupied(rig), rig)


def test_with_odometry_goals_are_for_the_body_that_carries_the_camera(planner):
    # The camera is 3 cm ahead of the body's origin, and looks to its left.
    optical = np.array([[1, 0, 0, 0.03], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
    mount = {"sensor.mount_position": [0.03, 0, 0], "sensor.mount_rpy": [0, 0, np.pi / 2]}
    budget = {"stop.max_views": 3, "stop.min_gain": 0.0}
    rig = planner(mount | budget | {"pose.source": "odometry", "autostart": True})
    goals = rig.listen("nbv_planner/goal_pose", PoseStamped)

    def drive():
        body = rig.matrix(goals[-1]) if goals else rig.start @ np.linalg.inv(optical)
        rig.pose, rig.seconds = body @ optical, rig.seconds + 0.05
        rig.send_info()
        rig.send_image()
        rig.send_pose(body)

    rig.until_state("out_of_budget", drive)
    assert (rig.count("views"), rig.count("goals_rejected")) == (3, 0)
    assert_on_ball(occupied(rig), rig)
    rig.call("start", drive)
    rig.until(lambda: len(goals) > 2, drive)


def test_a_saved_map_resumes_and_a_reset_does_not_overwrite_it(planner, tmp_path):
    file = tmp_path / "ball.npz"
    rig = planner()
    rig.until_state("idle", rig.frame)
    assert "map.file is not set" in rig.call("save_map").message

    def set_parameter(name, value):
        change = Parameter(name, value=value).to_parameter_msg()
        return rig.call("set_parameters", kind=SetParameters, parameters=[change]).results[0]

    assert not set_parameter("robot.radius", 0.1).successful
    assert "above 0" in set_parameter("map.publish_period", -1).reason
    assert set_parameter("map.file", str(file)).successful
    assert rig.call("save_map").success
    rig.process.stop()
    saved = file.read_bytes()

    rig = planner({"map.file": str(file)})
    assert_on_ball(occupied(rig), rig)
    assert rig.call("reset").success
    rig.until(lambda: rig.heard["nbv_planner/occupied"][-1].width == 0)
    rig.until_state("idle", rig.frame)
    assert rig.process.stop() == 0
    assert file.read_bytes() == saved


@pytest.mark.skipif(not kernel_allows_large_buffers(), reason="net.core.rmem_max is under 4 MB")
def test_large_images_arrive_from_a_best_effort_publisher(planner):
    rig = planner(qos=qos_profile_sensor_data)
    rig.until_state("idle", rig.frame)
    before, sent = rig.count("frames_fused"), []

    def large_frame():
        rig.seconds += 0.05
        rig.send_info(width=640)
        rig.send_pose()
        rig.send_image(depth=np.zeros((480, 640)))
        sent.append(rig.seconds)

    rig.until(lambda: len(sent) == 20, large_frame)
    rig.until(lambda: rig.count("frames_fused") + rig.count("dropped_stale") >= before + 15)
