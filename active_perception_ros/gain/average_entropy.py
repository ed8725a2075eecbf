"""The mean entropy of the voxels that the rays cross (Kriegel et al. 2015)."""

import numpy as np
from numpy import float32, uint32

from active_perception_ros.arrays import Array
from active_perception_ros.gain.base import Gain, Ray, Step
from active_perception_ros.gain.grids import Detail
from active_perception_ros.jit import inline
from active_perception_ros.mapping.codes import ENTROPY

_ENTROPY = ENTROPY.astype(float32)


@inline
def visit(ray: Ray, step: Step, context: int) -> Ray:
    """`carried` counts the voxels."""
    count = float32(step.count)
    return Ray(ray.earned + count * _ENTROPY[uint32(step.code)], ray.visible, ray.carried + count)


class AverageEntropy(Gain):
    visit = staticmethod(visit)
    detail = Detail.FREE_CODES

    def total(self, earned: Array, carried: Array) -> Array:
        return earned / np.maximum(carried, 1)
