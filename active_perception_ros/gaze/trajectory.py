"""Joint motions of constant acceleration between a few points, within every limit.

A trajectory controller joins points that have velocities by cubics, and so plays these exactly.
"""

from typing import NamedTuple

import numpy as np

from active_perception_ros.arrays import Array

# A move takes the first of these that keeps the limits. A shorter one would chase noise.
_DURATIONS = np.geomspace(0.08, 1000, 160)[:, None]
_RAMPS = np.minimum(_DURATIONS / 2.02, np.maximum(0.25, _DURATIONS / 8))
_MAX_CHASE = 0.3  # seconds that a moving aim is extrapolated for
_BRAKE_TICK = 0.001  # keeps the points of a stop apart
# The rest of a joint's speed lets a servo that has fallen behind catch up.
_SPEED_SHARE = 0.95


class Limits(NamedTuple):
    lower: Array
    upper: Array
    velocity: Array
    acceleration: float


class State(NamedTuple):
    position: Array
    velocity: Array


class Trajectory(NamedTuple):
    """Rows of positions and velocities at `times`, in seconds from the first row."""

    times: Array
    positions: Array
    velocities: Array

    def at(self, time: float) -> State:
        """By cubics, as the controller does; held at either end."""
        if not self.times[0] < time < self.times[-1]:
            end = 0 if time <= self.times[0] else -1
            return State(self.positions[end], self.velocities[end])
        index = int(np.searchsorted(self.times, time)) - 1
        span, t = self.times[index + 1] - self.times[index], time - self.times[index]
        (p0, p1), (v0, v1) = self.positions[index : index + 2], self.velocities[index : index + 2]
        cubic = (v0 + v1 - 2 * (p1 - p0) / span) / span**2
        square = (v1 - v0) / (2 * span) - 1.5 * cubic * span
        position = p0 + t * (v0 + t * (square + t * cubic))
        return State(position, v0 + t * (2 * square + 3 * t * cubic))

    def then(self, other: "Trajectory") -> "Trajectory":
        later = other._replace(times=other.times + self.times[-1])
        return Trajectory(*(np.concatenate([a, b[1:]]) for a, b in zip(self, later, strict=True)))


def pursue(start: State, aim: State, limits: Limits, measured: Array) -> Trajectory | None:
    """Meets a moving aim at its speed, then comes to rest where the aim is now.

    A fresh trajectory replaces this one long before that, unless commands stop. None if the head
    is too close to a limit, at its present speed, to be turned yet.
    """
    meeting = _meet(start, aim, limits, measured)
    if meeting is None or not aim.velocity.any():
        return meeting
    met, rest = meeting.at(np.inf), State(aim.position, 0 * aim.velocity)
    if back := _meet(met, rest, limits, met.position):
        return meeting.then(back)
    meeting = meeting.then(brake(met, limits))
    back = _meet(meeting.at(np.inf), rest, limits, meeting.positions[-1])
    return meeting.then(back) if back else meeting


def brake(start: State, limits: Limits) -> Trajectory:
    """Each joint's quickest stop. Its position limit comes before its acceleration limit."""
    position, velocity = start
    ticks = abs(velocity) / limits.acceleration / _BRAKE_TICK
    room = np.where(velocity > 0, limits.upper - position, position - limits.lower)
    ticks_in_room = 2 * room / (abs(velocity) + 1e-12) / _BRAKE_TICK
    stops = _BRAKE_TICK * np.maximum(np.minimum(np.ceil(ticks), np.floor(ticks_in_room)), 1)
    times = np.unique([0, *stops])
    spent = np.minimum(times[:, None], stops)
    positions = position + velocity * spent * (1 - spent / (2 * stops))
    velocities = velocity * (1 - spent / stops)
    return Trajectory(times, np.clip(positions, limits.lower, limits.upper), velocities)


def _meet(start: State, aim: State, limits: Limits, measured: Array) -> Trajectory | None:
    """Ramp, cruise and ramp, with every joint in step. All durations are tried at once."""
    lower, upper, fastest, acceleration = limits
    cruising = _SPEED_SHARE * fastest
    end_velocity = np.clip(aim.velocity, -cruising, cruising)
    end = np.clip(aim.position + end_velocity * np.minimum(_DURATIONS, _MAX_CHASE), lower, upper)
    # Arrive slowly enough to stop gently before a limit.
    end_velocity = np.clip(
        end_velocity,
        -np.sqrt(acceleration * (end - lower) / 2),
        np.sqrt(acceleration * (upper - end) / 2),
    )
    ramped = (start.velocity + end_velocity) * _RAMPS / 2
    cruise = (end - start.position - ramped) / (_DURATIONS - _RAMPS)
    first = start.position + (start.velocity + cruise) * _RAMPS / 2
    second = end - (cruise + end_velocity) * _RAMPS / 2

    is_allowed = abs(cruise) <= cruising
    # The controller sets off from where the head really is.
    is_allowed &= abs(first - measured) <= fastest * _RAMPS
    for position, before, after in (
        (start.position, start.velocity, cruise),
        (second, cruise, end_velocity),
    ):
        is_allowed &= abs(after - before) <= acceleration * _RAMPS
        furthest = position + _overrun(before, after)
        is_allowed &= (lower - 1e-12 <= furthest) & (furthest <= upper + 1e-12)
    is_allowed &= (lower - 1e-12 <= first) & (first <= upper + 1e-12)
    allowed = np.flatnonzero(is_allowed.all(1))
    if not len(allowed):
        return None
    row = allowed[0]
    duration, ramp = _DURATIONS[row, 0], _RAMPS[row, 0]
    return Trajectory(
        np.array([0, ramp, duration - ramp, duration]),
        np.clip([start.position, first[row], second[row], end[row]], lower, upper),
        np.array([start.velocity, cruise[row], cruise[row], end_velocity[row]]),
    )


def _overrun(before: Array, after: Array) -> Array:
    """How far a joint goes on before it turns round within a ramp; zero if it does not."""
    turns = before * after < 0
    return turns * before**2 * _RAMPS / (2 * np.where(turns, before - after, 1))
