"""A voxel's belief in one byte: 0 if never observed, else its log-odds in whole steps."""

import math

import numpy as np
from scipy.special import entr, expit

# This step puts the usual 0.4, 0.7, 0.12 and 0.97 within 0.0004 of a whole number of steps.
LOG_ODDS_STEP = math.log(0.6 / 0.4) / 11

UNKNOWN = 0
MOST_FREE = 1  # p = 0.12
EVEN = 55  # p = 0.5, but observed; any code above it is occupied
MOST_OCCUPIED = 149  # p = 0.97

PROBABILITY = expit((np.arange(256) - EVEN) * LOG_ODDS_STEP)
PROBABILITY[UNKNOWN] = 0.5
ENTROPY = (entr(PROBABILITY) + entr(1 - PROBABILITY)) / math.log(2)


def steps_for(probability: float) -> int:
    """How far one observation with this probability moves a code."""
    return round(math.log(probability / (1 - probability)) / LOG_ODDS_STEP)
