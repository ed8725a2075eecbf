import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from active_perception_ros import InputError
from active_perception_ros.sensing.pose import (
    interpolate_pose,
    look_at,
    pose_from,
    quaternion_of,
    rigid_pose,
    turn_between,
)

randoms = st.integers(0, 10**6).map(np.random.default_rng)
poses = randoms.map(lambda random: pose_from(random.normal(size=3), random.normal(size=4)))


def test_quaternions_are_x_y_z_w_of_any_length():
    expected = np.array([[0, -1, 0, 1], [1, 0, 0, 2], [0, 0, 1, 3], [0, 0, 0, 1]])
    assert pose_from([1, 2, 3], [0, 0, 5, 5]) == pytest.approx(expected)


@pytest.mark.parametrize("quaternion", [[0, 0, 0, 0], [0, 0, np.nan, 1], [0, 0, 1]])
def test_a_bad_quaternion_is_named(quaternion):
    with pytest.raises(InputError, match="quaternion"):
        pose_from([0, 0, 0], quaternion)


@given(poses)
def test_a_pose_survives_its_quaternion_and_being_typed_with_three_decimals(pose):
    assert pose_from(pose[:3, 3], quaternion_of(pose)) == pytest.approx(pose)
    assert rigid_pose(pose.round(3).tolist()) == pytest.approx(pose, abs=1e-3)


@pytest.mark.parametrize("target", [[4, -2, 5], [1, 2, 9], [1, 2, -9]])
def test_look_at_puts_the_target_in_the_middle_of_an_upright_image(target):
    pose = rigid_pose(look_at([1, 2, 3], target))
    distance = np.linalg.norm(np.subtract(target, [1, 2, 3]))
    assert pose @ [0, 0, distance, 1] == pytest.approx([*target, 1])
    assert pose[2, 0] == 0
    assert pose[2, 1] <= 0


@given(poses, poses, st.floats(0, 1))
def test_interpolation_takes_the_shortest_way(a, b, fraction):
    between = rigid_pose(interpolate_pose(a, b, fraction))
    turn = 2 * np.arccos(min(1, abs(quaternion_of(a) @ quaternion_of(b))))
    assert turn_between(between, np.array([a, b])) == pytest.approx(
        [fraction * turn, (1 - fraction) * turn], abs=1e-6
    )
    assert between[:3, 3] == pytest.approx((1 - fraction) * a[:3, 3] + fraction * b[:3, 3])
