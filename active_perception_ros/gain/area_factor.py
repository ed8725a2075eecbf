"""Best when a fifth of the image is seen surface, and the rest hidden (Vasquez-Gomez et al. 2014).

The map does not record why a voxel is unknown, so a ray's first unknown voxel counts as hidden.
It needs a region, then: without one, a camera that stands in an unknown voxel scores 0.
"""

import numpy as np
from numpy import float32

from active_perception_ros.arrays import Array
from active_perception_ros.gain.base import Gain, Ray, Step
from active_perception_ros.jit import inline
from active_perception_ros.mapping.codes import EVEN, UNKNOWN

_SURFACE_SHARE, _HIDDEN_SHARE = 0.2, 0.8


@inline
def visit(ray: Ray, step: Step, context: int) -> Ray:
    """`earned` marks a ray that first meets surface, and `carried` one that first meets unknown."""
    is_surface, is_hidden = float32(step.code > EVEN), float32(step.code == UNKNOWN)
    return Ray(ray.earned + is_surface, ray.visible - is_hidden, ray.carried + is_hidden)


class AreaFactor(Gain):
    visit = staticmethod(visit)

    def total(self, earned: Array, carried: Array) -> Array:
        rays = self.rays[0] * self.rays[1]
        return _peak(earned / rays, _SURFACE_SHARE) + _peak(carried / rays, _HIDDEN_SHARE)


def _peak(share: Array, best: float) -> Array:
    nearness = np.where(share <= best, share / best, (1 - share) / (1 - best))
    return 3 * nearness**2 - 2 * nearness**3
