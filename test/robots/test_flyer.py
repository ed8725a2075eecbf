import numpy as np
import pytest

from active_perception_ros import Camera, Parameters
from active_perception_ros.robots.flyer import Flyer
from active_perception_ros.robots.interface import State
from active_perception_ros.sensing.pose import look_at, upright_pose


def flyer_at(pose):
    robot = {"pitch_range": (-0.5, 0.2), "speed": 2.0, "turn_rate": 0.5}
    parameters = Parameters.from_dict(
        {"region.min": [0] * 3, "region.max": [1] * 3, "robot": robot}
    )
    return Flyer(parameters, Camera.from_fov(64, 48, 60), None).at(State(pose, {}), State(pose, {}))


def test_it_aims_as_nearly_as_its_pitch_allows():
    flyer, directions = flyer_at(np.eye(4)), np.array([[0, 1, 0.1], [0, 1, 5], [0, 1, -5]])
    forward = flyer.aim(np.zeros((3, 3)), directions)[:, :3, 2]
    assert np.arcsin(forward[:, 2]) == pytest.approx([np.arctan(0.1), 0.2, -0.5])
    assert forward[:, 0] == pytest.approx(0)
    assert flyer.stances(look_at([0, 0, 0], directions))[1].tolist() == [True, False, False]


def test_it_turns_while_it_travels():
    flyer = flyer_at(upright_pose([0, 0, 0], 0, 0))
    ends, _ = flyer.stances(upright_pose([0, 0, 0], [1, 1], 0))
    assert flyer.travel_time(flyer.stance(), ends, np.array([[1, 10]]))[0] == pytest.approx([2, 5])


@pytest.mark.parametrize("pitch", [-np.pi / 2, -1, 0, 1, np.pi / 2])
def test_the_body_is_level_and_heads_where_the_camera_does(pitch):
    pose = upright_pose([1, 2, 3], np.pi / 2, pitch)
    goal = flyer_at(pose).root_of(State(pose, {}))
    assert goal[:3] == pytest.approx(np.array([[0, -1, 0, 1], [1, 0, 0, 2], [0, 0, 1, 3]]))
