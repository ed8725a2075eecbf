"""What the head has been told to do, kept in step with what it does."""

from collections import deque

import numpy as np

from active_perception_ros.arrays import Array
from active_perception_ros.gaze.trajectory import Limits, State, Trajectory, brake, pursue

# A head follows its commands if it is about where they put it, at most this long ago.
_MAX_LAG = 0.3
_MAX_DROOP = 0.05
_SAME_AIM = 1e-4


class Drive:
    """Each trajectory goes on from the last, as restarting from a lagging servo would crawl."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._plan: Trajectory | None = None
        self._began = 0.0
        self._is_chasing = False
        self._recent: deque[tuple[float, Array]] = deque()

    @property
    def arrival(self) -> float:
        """When the head comes, or came, to rest."""
        return self._began + self._plan.times[-1] if self._plan else -np.inf

    def position(self, now: float) -> Array | None:
        if self._plan is None:
            return None
        return np.clip(self._plan.at(now - self._began).position, *self._limits[:2])

    def unwrapped(self, now: float, measured: Array) -> Array:
        """`measured`, with continuous joints on the same turn as their commands."""
        if (commanded := self.position(now)) is None:
            return measured
        turns = np.round((commanded - measured) / (2 * np.pi)) * np.isinf(self._limits.lower)
        return measured + 2 * np.pi * turns

    def steer(self, now: float, aim: State, measured: Array, insist: bool) -> Trajectory | None:
        """A new trajectory, or None if the last still serves and the caller does not `insist`."""
        start, is_following = self._start(now, measured)
        is_chasing = bool(aim.velocity.any())
        is_same = self._plan and abs(self._plan.positions[-1] - aim.position).max() < _SAME_AIM
        if is_same and is_following and not (insist or is_chasing or self._is_chasing):
            return None
        plan = pursue(start, aim, self._limits, measured)
        self._is_chasing = is_chasing or plan is None
        return plan and self._adopt(now, plan)

    def stop(self, now: float, measured: Array) -> Trajectory | None:
        if now >= self.arrival:
            return None
        return self._adopt(now, brake(self._start(now, measured)[0], self._limits))

    def _adopt(self, now: float, plan: Trajectory) -> Trajectory:
        self._plan, self._began = plan, now
        return plan

    def _start(self, now: float, measured: Array) -> tuple[State, bool]:
        """The state to plan from, and whether the head is following its commands."""
        within = np.clip(measured, self._limits.lower, self._limits.upper)
        if self._plan:
            state = self._plan.at(now - self._began)
            self._recent.append((now, state.position))
            while self._recent[0][0] < now - _MAX_LAG:
                self._recent.popleft()
            passed = np.array([position for _, position in self._recent])
            if abs(within - np.clip(within, passed.min(0), passed.max(0))).max() < _MAX_DROOP:
                return state, True
        self._recent = deque([(now, within)])
        return State(within, 0 * within), False
