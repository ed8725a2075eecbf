"""Closed forms for a run of equal voxels, for the gains that weigh entropy by visibility."""

import numpy as np
from numpy import float32, uint32

from active_perception_ros.gain.base import Step
from active_perception_ros.gain.walk import LONGEST_RUN
from active_perception_ros.jit import inline
from active_perception_ros.mapping.codes import ENTROPY, PROBABILITY

_passed = (1 - PROBABILITY) ** np.arange(LONGEST_RUN + 1)[:, None]
_RUNS = np.dstack([ENTROPY * (1 - _passed) / PROBABILITY, _passed]).astype(float32).reshape(-1, 2)


@inline
def entropy_and_visibility(step: Step) -> tuple[float32, float32]:
    """The sum of V H over the step for a ray that arrives with V = 1, and V when it leaves."""
    run = uint32(step.count << 8 | step.code)
    return _RUNS[run, 0], _RUNS[run, 1]


@inline
def faded(visible: float32, earned: float32) -> float32:
    """`visible`, or 0 once all that the ray could still earn is under 0.5% of what it has."""
    return visible if visible > float32(1e-3) * earned else float32(0)
