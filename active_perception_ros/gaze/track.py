"""Where a target is and where it is going, from late and noisy sightings.

A bank of Kalman filters runs side by side, from "stands still" to "swings quickly", and each counts
for as much as it has lately predicted well. Only ratios of errors matter, so the detector's noise
need not be known.
"""

import math

import numpy as np

from active_perception_ros.arrays import Array

# Sightings further apart are separate fixations. It also bounds extrapolation.
MAX_GAP = 0.4
_MAX_LOOKAHEAD = 0.7
_MIN_SIGHTINGS = 4
_MEMORY = 1.0
_MAX_SPEED = math.pi  # rad/s across the view; anything faster is another target
_MIN_JUMP = math.radians(1)
_JUMP_SIGMAS = 6
_MAX_RANGE_RATIO = 1.5

# A row: the highest derivative of position kept, the frequency of swing in rad/s, and the power of
# the white noise that drives that derivative, over the variance of a sighting.
_ORDER, _SWING, _AGILITY = np.array(
    [(0, 0, agility) for agility in (1e6, 0.1)]
    + [(1, 0, agility) for agility in (1e1, 1e3)]
    + [(2, swing, agility) for swing in (0, 1.5, 2.5, 3.5, 5, 7) for agility in (1e3, 3e4, 1e6)]
).T
_DERIVATIVES = np.arange(3)
_KEPT = _ORDER[:, None] >= _DERIVATIVES
_PRIOR = np.eye(3) * (_KEPT * [1, 1e4, 1e5])[:, None]
# Integrated white noise: entry (i, j) of its covariance is dt^p / (p i! j!), counting from the top.
_DEPTH = np.maximum(_ORDER[:, None] - _DERIVATIVES, 0)
_POWERS = _DEPTH[:, :, None] + _DEPTH[:, None] + 1
_SHARE = _KEPT / np.maximum(_DEPTH, 1)
_NOISE = _AGILITY[:, None, None] * _SHARE[:, :, None] * _SHARE[:, None] / _POWERS


class Track:
    """One target, in one frame."""

    def __init__(self, frame: str, time: float, point: Array) -> None:
        self.frame, self.time, self.point = frame, time, point
        self.sightings = 1
        self._states = np.zeros((len(_ORDER), 3, 3))  # filter, derivative, axis
        self._states[:, 0] = point
        self._covariances = _PRIOR
        self._errors = np.zeros(len(_ORDER))
        self._evidence = 0.0

    def absorb(self, time: float, point: Array, eye: Array) -> bool:
        """Takes a sighting made from `eye`, or returns False if it is of some other target."""
        elapsed = max(time - self.time, 0.0)
        if elapsed > MAX_GAP:
            return False
        step = _transitions(np.array(elapsed))
        states = step @ self._states
        surprises = point - states[:, 0]
        # Errors across the view are the ones that matter, and depth is the noisiest.
        ray = point - eye
        distance = max(math.hypot(*ray), 1e-6)
        along = surprises @ ray / distance
        errors = np.maximum((surprises**2).sum(1) - along**2, 0) / distance**2
        ratio = math.dist(self.point, eye) / distance
        if errors.min() > self._gate(elapsed) ** 2 or not (
            1 / _MAX_RANGE_RATIO < ratio < _MAX_RANGE_RATIO
        ):
            return False

        spread = step @ self._covariances @ step.swapaxes(1, 2) + _NOISE * elapsed**_POWERS
        gains = spread[:, :, :1] / (spread[:, :1, :1] + 1)
        self._states = states + gains * surprises[:, None]
        self._covariances = spread - gains * spread[:, :1]
        fading = math.exp(-elapsed / _MEMORY)
        self._errors = fading * self._errors + errors
        self._evidence = fading * self._evidence + 1
        self.time, self.point = self.time + elapsed, point
        self.sightings += 1
        return True

    @property
    def is_stream(self) -> bool:
        return self.sightings >= _MIN_SIGHTINGS

    def predict(self, times: Array) -> Array:
        """(N, 3). A few sightings are not yet a motion."""
        if not self.is_stream:
            return np.tile(self.point, (len(times), 1))
        errors = self._errors + 1e-18
        weights = (errors.min() / errors) ** (self._evidence / 2)
        steps = _transitions(np.minimum(times - self.time, _MAX_LOOKAHEAD))
        return np.einsum("f,nfd,fdx->nx", weights / weights.sum(), steps[..., 0, :], self._states)

    def _gate(self, elapsed: float) -> float:
        """The largest angle by which a sighting of this target may miss every prediction."""
        if not self.is_stream:
            return 2 * _MIN_JUMP + _MAX_SPEED * elapsed
        usual = math.sqrt(self._errors.min() / self._evidence)
        return max(_MIN_JUMP, _JUMP_SIGMAS * usual)


def _transitions(seconds: Array) -> Array:
    """(..., filters, 3, 3) on position, velocity and acceleration; jerk = -swing² velocity."""
    seconds = seconds[..., None]
    phase = _SWING * seconds
    sine = seconds * np.sinc(phase / np.pi)
    steps = np.zeros((*phase.shape, 3, 3))
    steps[..., 0, 0] = 1
    steps[..., 0, 1] = steps[..., 1, 2] = sine
    steps[..., 0, 2] = (seconds * np.sinc(phase / (2 * np.pi))) ** 2 / 2
    steps[..., 1, 1] = steps[..., 2, 2] = np.cos(phase)
    steps[..., 2, 1] = -(_SWING**2) * sine
    return steps
