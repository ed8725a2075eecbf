from types import SimpleNamespace

import numpy as np
import pytest

from active_perception_ros.registry import ROBOTS
from active_perception_ros.robots.flyer import Flyer
from active_perception_ros.sensing.pose import look_at, rigid_poses, upright_pose

SETTINGS = SimpleNamespace(pitch_range=(-0.5, 0.2), speed=2.0, turn_rate=0.5)


@pytest.mark.parametrize("name", ROBOTS.names())
def test_the_contract(name):
    robot = ROBOTS.load(name)(SETTINGS)
    positions, directions = np.random.default_rng(0).normal(size=(2, 20, 3))
    poses = rigid_poses(robot.aim(positions, directions))
    assert poses[:, :3, 3] == pytest.approx(positions)
    assert robot.can_hold(poses).all()
    rigid_poses([robot.goal(pose) for pose in poses])
    lengths = np.linalg.norm(positions[:, None] - positions, axis=2)
    times = robot.travel_time(poses[:, None], poses, lengths)
    assert times.diagonal() == pytest.approx(0, abs=1e-6)
    assert (times[lengths > 0] > 0).all()


def test_it_aims_as_nearly_as_its_pitch_allows():
    directions = np.array([[0, 1, 0.1], [0, 1, 5], [0, 1, -5]])
    forward = Flyer(SETTINGS).aim(np.zeros((3, 3)), directions)[:, :3, 2]
    assert np.arcsin(forward[:, 2]) == pytest.approx([np.arctan(0.1), 0.2, -0.5])
    assert forward[:, 0] == pytest.approx(0)
    assert Flyer(SETTINGS).can_hold(look_at([0, 0, 0], directions)).tolist() == [True, False, False]


def test_it_turns_while_it_travels():
    here, there = upright_pose([0, 0, 0], [0, 1], 0)
    assert Flyer(SETTINGS).travel_time(here, there, np.array([1, 10])) == pytest.approx([2, 5])


@pytest.mark.parametrize("pitch", [-np.pi / 2, -1, 0, 1, np.pi / 2])
def test_the_body_is_level_and_heads_where_the_camera_does(pitch):
    goal = Flyer(SETTINGS).goal(upright_pose([1, 2, 3], np.pi / 2, pitch))
    assert goal[:3] == pytest.approx(np.array([[0, -1, 0, 1], [1, 0, 0, 2], [0, 0, 1, 3]]))
