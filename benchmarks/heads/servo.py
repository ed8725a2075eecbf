"""A trajectory controller as ros2_control's behaves, and the servos behind it."""

import numpy as np
from scipy.interpolate import CubicHermiteSpline


class Servo:
    """Starts each trajectory from its present state. `lag` is the servos' time constant."""

    def __init__(self, position, lag=0.0):
        self.position = self._wanted = np.array(position, float)
        self._velocity, self._lag = np.zeros(len(position)), lag
        self._curve, self._time = None, None
        self.commanded = []  # position, velocity and acceleration at each step of a trajectory

    def place(self, position):
        """As a forward controller does."""
        self.position = self._wanted = np.array(position, float)

    def follow(self, now, times, positions, velocities):
        if np.any(velocities[-1]) or (np.diff([0, *times]) <= 0).any():
            raise ValueError("the controller refuses a moving last point, and times out of order")
        self.advance(now)
        self._curve = CubicHermiteSpline(
            now + np.array([0, *times]), [self._wanted, *positions], [self._velocity, *velocities]
        )

    def advance(self, now):
        before, elapsed = self._wanted, now - (now if self._time is None else self._time)
        self._time = now
        if self._curve is not None:
            state = [self._curve(min(now, self._curve.x[-1]), order) for order in range(3)]
            self._wanted, self._velocity = state[:2]
            self.commanded.append(state)
        if self._lag:
            mean = (before + self._wanted) / 2
            self.position = mean + (self.position - mean) * np.exp(-elapsed / self._lag)
        else:
            self.position = self._wanted
