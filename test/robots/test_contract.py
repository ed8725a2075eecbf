"""What the planner relies on, checked for every kind of robot."""

from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from active_perception_ros import Camera, Parameters, VoxelMap
from active_perception_ros.kinematics.model import RobotModel
from active_perception_ros.registry import ROBOTS
from active_perception_ros.robots.interface import State
from active_perception_ros.sensing.pose import rigid_pose, rigid_poses, upright_pose

URDF = Path(__file__).parents[2] / "urdf"
OPTICAL = "camera_optical_frame"
HEAD = {"head.pan_joint": "pan", "head.tilt_joint": "tilt", "head.optical_frame": OPTICAL}
# The type, its URDF and its settings.
RIGS = {
    "flyer": ("flyer", None, {}),
    "head": ("head", "pan_tilt.urdf", HEAD),
    "base": ("base", None, {}),
    "base with a head": ("base", "rover.urdf", HEAD),
    "arm": ("arm", "arm.urdf", {"arm.optical_frame": OPTICAL}),
}
ROOT = np.array([[0.0, -1, 0, 1], [1, 0, 0, 2], [0, 0, 1, 0], [0, 0, 0, 1]])
EVERYWHERE, FAR_AWAY = np.array([[[-np.inf] * 3, [np.inf] * 3]]), np.full((1, 2, 3), 50.0)


@pytest.fixture(scope="module", params=RIGS)
def robot(request):
    kind, urdf, settings = RIGS[request.param]
    region = {"region.min": [0] * 3, "region.max": [1] * 3, "map.resolution": 0.05}
    parameters = Parameters.from_dict(region | settings | {"robot.type": kind})
    model = RobotModel.from_file(URDF / urdf) if urdf else None
    joints = dict.fromkeys(model.joints, 0.3) if model else {}
    pose = (
        ROOT @ model.optical_pose(OPTICAL, joints) if model else upright_pose([1, 2, 0.6], 1, -0.2)
    )
    state = State(pose, joints)
    return ROBOTS.load(kind)(parameters, Camera.from_fov(64, 48, 70), model).at(state, state)


@pytest.fixture(scope="module")
def stances(robot):
    offsets, directions = np.random.default_rng(0).normal(0, 0.2, (2, 30, 3))
    positions = robot.place(robot.here.pose[:3, 3] + offsets)
    stances, is_possible = robot.stances(rigid_poses(robot.aim(positions, directions)))
    assert is_possible.sum() >= 10
    return stances.only(is_possible)


def space(robot, doubted):
    voxels = VoxelMap(0.05)
    # One frame with a single reading, far overhead, so that the map has bounds round the robot.
    for corner in ([-4, -3, 9], [6, 7, 9]):
        voxels.integrate(
            np.ones((1, 1), np.float32), Camera.from_fov(1, 1, 10), upright_pose(corner, 0, 0)
        )
    return robot.space(voxels.snapshot(np.array([-4, -3, -1]), np.array([6, 7, 3])), doubted)


def test_every_built_in_robot_is_covered():
    assert {kind for kind, _, _ in RIGS.values()} == set(ROBOTS.names())


def test_its_own_stance_is_where_it_is_and_costs_nothing(robot):
    own = robot.stance()
    assert own.poses[0] == pytest.approx(robot.here.pose)
    assert robot.travel_time(own, own, np.zeros((1, 1))).item() == pytest.approx(0, abs=1e-6)
    assert len(robot.motion(own.nodes.repeat(2, axis=0), own).path) == 0


def test_a_stance_is_one_that_it_can_come_back_to(robot, stances):
    again, is_possible = robot.stances(rigid_poses(stances.poses))
    assert is_possible.all()
    assert again.poses[:, :3, 2:] == pytest.approx(stances.poses[:, :3, 2:], abs=0.03)


def test_every_move_takes_time_and_a_longer_way_takes_no_less(robot, stances):
    lengths = cdist(stances.nodes, stances.nodes)
    times = robot.travel_time(stances, stances, lengths)
    differ = cdist(*[stances.poses.reshape(-1, 16)] * 2) > 1e-3
    assert (times[differ] > 0).all()
    assert np.isfinite(times).all()
    assert (robot.travel_time(stances, stances, 2 * lengths) >= times).all()


def test_a_motion_puts_the_camera_at_the_stance_within_the_joint_limits(robot, stances):
    for index, pose in enumerate(stances.poses):
        end = stances.only([index])
        path, goal, joints, _ = robot.motion(np.vstack([robot.stance().nodes, end.nodes]), end)
        rigid_pose(goal)
        assert path.shape[1:] == (3,)
        if robot.model:
            root = goal if robot.settings.type == "base" else ROOT
            assert root @ robot.model.optical_pose(OPTICAL, joints) == pytest.approx(pose, abs=1e-5)
            lower, upper, _ = robot.model.limits(list(joints))
            assert ((lower <= [*joints.values()]) & ([*joints.values()] <= upper)).all()


def test_it_may_always_stay_but_never_goes_far_into_unseen_space(robot):
    unseen, here = space(robot, EVERYWHERE), robot.stance().nodes
    assert unseen.are_clear(here, here).tolist() == [True]
    box = robot.here.pose[:3, 3] + np.array([[-3.0] * 3, [3.0] * 3])
    others = robot.waypoints(box, robot.stance().poses, 40, np.random.default_rng(1))
    gaps = np.linalg.norm(others.poses[:, :3, 3] - robot.here.pose[:3, 3], axis=1)
    far = others.nodes[gaps > robot.start_clearance + 0.3]
    assert not unseen.are_clear(here[0], far).any()
    assert all(len(unseen.obstacles(here[0], node, 1000)) for node in far[:3])


def test_it_moves_where_nothing_is_in_doubt(robot, stances):
    assert space(robot, FAR_AWAY).are_clear(robot.stance().nodes[0], stances.nodes).mean() > 0.3
