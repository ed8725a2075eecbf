import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from active_perception_ros.sensing.pose import pose_from
from active_perception_ros.sensing.pose_history import CAPACITY, SECOND, PoseHistory

EPOCH = 1_800_000_000 * SECOND


def screw(seconds):
    """Steady travel along x with a steady turn about z, which interpolates exactly."""
    return pose_from((2 * seconds, 0, 0), (0, 0, np.sin(seconds / 2), np.cos(seconds / 2)))


@given(st.permutations(range(6)), st.integers(0, 5 * SECOND))
def test_poses_in_any_order_are_interpolated(order, offset):
    history = PoseHistory(max_gap=2)
    for seconds in order:
        history.add(EPOCH + seconds * SECOND, screw(seconds))
    assert history.at(EPOCH + offset) == pytest.approx(screw(offset / SECOND), abs=1e-9)


def test_nothing_is_extrapolated():
    history = PoseHistory(max_gap=2)
    history.add(EPOCH, screw(0))
    assert history.at(EPOCH - 1) is None and history.at(EPOCH + 1) is None


def test_a_long_gap_is_bridged_only_if_the_pose_stayed_the_same():
    history = PoseHistory(max_gap=2)
    for seconds, pose in ((0, screw(0)), (10, screw(0)), (20, screw(1))):
        history.add(seconds * SECOND, pose)
    assert history.at(5 * SECOND) == pytest.approx(screw(0))
    assert history.at(15 * SECOND) is None


def test_the_history_is_bounded():
    history, pose = PoseHistory(max_gap=2), screw(0)
    for stamp in range(CAPACITY + 5):
        history.add(stamp, pose)
    assert history.span == (5, CAPACITY + 4)
