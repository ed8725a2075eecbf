"""Timing for an arm's path, and a simulated trajectory controller. No ROS and no clock."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.interpolate import CubicHermiteSpline, make_interp_spline

from active_perception_ros.arrays import Array, finite_array
from active_perception_ros.errors import InputError

# A controller joins two points of rest by a cubic, which stays on the straight line between them
# and peaks at this many times its mean speed.
CUBIC_PEAK = 1.5
# For a joint whose URDF sets no limit.
USUAL_VELOCITY = 1.0
# The shortest that a leg takes, since a short one at full speed would be a jolt.
LEAST_SECONDS = 0.2


def rest_to_rest_times(corners: Array, velocity_limits: Array) -> Array:
    """When to be at each corner but the first, stopping at each, for no joint to pass its limit."""
    limits = np.where(np.isfinite(velocity_limits), velocity_limits, USUAL_VELOCITY)
    legs = CUBIC_PEAK * (abs(np.diff(corners, axis=0)) / limits).max(axis=1)
    return np.cumsum(np.maximum(legs, LEAST_SECONDS))


class JointFollower:
    """Plays trajectories from where the joints are, and never moves one past its limits."""

    def __init__(self, positions: Mapping[str, float], limits: tuple[Array, Array, Array]) -> None:
        """`limits` are the lower, upper and velocity limits, in the order of `positions`."""
        self._names, self._at = list(positions), np.array(list(positions.values()))
        self._lower, self._upper, self._velocity = limits
        self._velocities = np.zeros(len(self._at))
        self.follow([], [], [])

    @property
    def positions(self) -> dict[str, float]:
        return dict(zip(self._names, self._at.tolist(), strict=True))

    @property
    def is_moving(self) -> bool:
        return self._time < self._end or bool(self._velocities.any())

    def follow(
        self,
        names: Sequence[str],
        times: Sequence[float],
        positions: Sequence[Sequence[float]],
        velocities: Sequence[Sequence[float]] = (),
    ) -> None:
        """Points are joined by cubics if they have velocities, and else by lines."""
        if unknown := set(names) - set(self._names):
            raise InputError(f"the URDF has no movable joint {min(unknown)[:80]!r}")
        moved = [self._names.index(name) for name in names]
        knots, curve = np.array([0, *times]), None
        if len(times):
            points = np.vstack(
                [self._at[moved], finite_array(positions, (None, len(moved)), "positions")]
            )
            knots[1] = max(knots[1], 1e-9)
            if (np.diff(knots) <= 0).any():
                raise InputError("time_from_start must rise from point to point")
            if any(map(len, velocities)):
                slopes = finite_array(velocities, (None, len(moved)), "velocities")
                curve = CubicHermiteSpline(
                    knots, points, np.vstack([self._velocities[moved], slopes])
                )
            else:
                curve = make_interp_spline(knots, points, k=1)
        self._moved, self._curve, self._time, self._end = moved, curve, 0.0, float(knots[-1])

    def advance(self, seconds: float) -> None:
        self._time = min(self._time + seconds, self._end)
        wanted = self._at.copy()
        if self._curve is not None:
            wanted[self._moved] = self._curve(self._time)
        reach = self._velocity * seconds
        step = np.clip(wanted.clip(self._lower, self._upper) - self._at, -reach, reach)
        step[abs(step) < 1e-12] = 0
        self._at, self._velocities = self._at + step, step / seconds
