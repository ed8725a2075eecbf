"""Recent poses by their stamps, which are whole nanoseconds so that equal ones compare equal."""

from bisect import bisect_left

import numpy as np

from active_perception_ros.arrays import Array
from active_perception_ros.sensing.pose import interpolate_pose

SECOND = 10**9
CAPACITY = 10_000


class PoseHistory:
    """`max_gap` is the longest silence, in seconds, across which a moving pose is interpolated."""

    def __init__(self, max_gap: float) -> None:
        self._max_gap = max_gap * SECOND
        self._stamps: list[int] = []
        self._poses: list[Array] = []

    @property
    def span(self) -> tuple[int, int] | None:
        """The oldest and the newest stamp."""
        return (self._stamps[0], self._stamps[-1]) if self._stamps else None

    def add(self, stamp: int, pose: Array) -> None:
        """Poses may come out of order. One with a stamp already held replaces the other."""
        index = bisect_left(self._stamps, stamp)
        end = index + (self._stamps[index : index + 1] == [stamp])
        self._stamps[index:end] = [stamp]
        self._poses[index:end] = [pose]
        del self._stamps[:-CAPACITY], self._poses[:-CAPACITY]

    def at(self, stamp: int) -> Array | None:
        """The pose at `stamp`, or None unless poses close to it lie on both sides."""
        index = bisect_left(self._stamps, stamp)
        if index == len(self._stamps):
            return None
        end, after = self._stamps[index], self._poses[index]
        if end == stamp:
            return after
        if index == 0:
            return None
        start, before = self._stamps[index - 1], self._poses[index - 1]
        if end - start > self._max_gap and not np.array_equal(before, after):
            return None
        return interpolate_pose(before, after, (stamp - start) / (end - start))

    def why_none_at(self, stamp: int) -> str:
        if self.span is None:
            return "no usable pose has come"
        oldest, newest = self.span
        if oldest < stamp < newest:
            return "the poses on either side of the image's stamp are too far apart in time"
        return clocks_apart(stamp, newest)

    def clear(self) -> None:
        self._stamps.clear()
        self._poses.clear()


def clocks_apart(stamp: int, newest: int) -> str:
    side = "after" if stamp > newest else "before"
    return (
        f"the image is stamped {abs(stamp - newest) / SECOND:.2f} s {side} the newest pose; "
        "do both come from one clock, with the same use_sim_time?"
    )
