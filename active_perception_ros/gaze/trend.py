"""A sampled quantity of the robot's own, carried a little way past its newest sample."""

from bisect import bisect_left

import numpy as np

from active_perception_ros.arrays import Array

_MEMORY = 2.0
_SLOPE_SECONDS = 0.05
# A longer silence is a quantity that has stopped changing, or a source that has died.
_MAX_SILENCE = 0.3


class Trend:
    def __init__(self) -> None:
        self._times: list[float] = []
        self._values: list[Array] = []

    @property
    def newest(self) -> float:
        """The time of the newest sample."""
        return self._times[-1] if self._times else -np.inf

    def add(self, time: float, value: Array) -> None:
        """A sample replaces any that are not older."""
        keep = slice(bisect_left(self._times, time - _MEMORY), bisect_left(self._times, time))
        self._times = [*self._times[keep], time]
        self._values = [*self._values[keep], value]

    def at(self, time: float) -> Array:
        """Interpolated, and held beyond the samples."""
        index = bisect_left(self._times, time)
        if index in (0, len(self._times)):
            return self._values[-1 if index else 0]
        start, end = self._times[index - 1 : index + 1]
        before, after = self._values[index - 1 : index + 1]
        return before + (after - before) * ((time - start) / (end - start))

    def ahead(self, now: float, times: Array) -> Array:
        """The value expected at each of `times`."""
        slope = self._slope() if now - self.newest < _MAX_SILENCE else 0 * self._values[-1]
        return self._values[-1] + np.multiply.outer(times - self.newest, slope)

    def _slope(self) -> Array:
        """The gentler of the last two slopes, so that a step, as on relocalising, is no speed."""
        span = max(_SLOPE_SECONDS, self.newest - self._times[-2:][0])
        first, second, third = (self.at(self.newest - back * span) for back in (2, 1, 0))
        older = 1.5 * (second - first)  # with room to accelerate
        return np.clip(third - second, np.minimum(older, 0), np.maximum(older, 0)) / span
