"""What a part gives back."""

from typing import NamedTuple

import numpy as np

from active_perception_ros.arrays import Array
from active_perception_ros.sim.comparison.trial import Trial
from benchmarks.table import Row


class Figure(NamedTuple):
    """Lower is better."""

    name: str
    value: float
    required: float
    goal: float


class Findings(NamedTuple):
    figures: list[Figure]
    tables: dict[str, list[Row]]  # by caption


def estimate_errors(trials: list[Trial]) -> Array:
    """In points, how far estimated coverage is from true, at each view once that is past 80%."""
    errors = [(trial.estimated_coverage - trial.coverage)[trial.coverage > 0.8] for trial in trials]
    return 100 * abs(np.concatenate(errors))
