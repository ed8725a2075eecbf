"""The unknown voxels close behind a seen surface, in metres short of a reach (Isler et al. 2016).

Unknown space beside a seen surface is its shadow, so distance is to the nearest occupied voxel.
"""

import numpy as np
from numpy import float32, uint8

from active_perception_ros.arrays import Array
from active_perception_ros.gain.base import Gain, Ray, Step
from active_perception_ros.gain.grids import Detail
from active_perception_ros.jit import inline
from active_perception_ros.mapping.codes import EVEN, UNKNOWN

REACH = 10  # voxels; the paper's 10 cm at its 1 cm

_SHORT_OF_REACH = (REACH - np.sqrt(np.arange(REACH**2 + 1))).astype(float32)


@inline
def visit(ray: Ray, step: Step, context: tuple[Array, Array]) -> Ray:
    squares, first = context
    x, y, z = step.voxel[0] - first[0], step.voxel[1] - first[1], step.voxel[2] - first[2]
    across, down, deep = squares.shape
    if step.code == UNKNOWN and 0 <= x < across and 0 <= y < down and 0 <= z < deep:
        return Ray(ray.earned + _SHORT_OF_REACH[squares[x, y, z]], ray.visible, ray.carried)
    return ray


class ProximityCount(Gain):
    visit = staticmethod(visit)
    detail = Detail.UNKNOWN_PLACES

    def context(self) -> tuple[Array, Array]:
        """Squared distances to the surface, up to the reach, in a box; and its first voxel."""
        first, end = self.region or self.window.surface_bounds() or np.zeros((2, 3), int)
        first, end = first - REACH, end + REACH
        squares = (self.window.dense(first, end) <= EVEN) * uint8(REACH**2)
        for axis in range(3):
            after = np.moveaxis(squares, axis, 0)
            before = after.copy(order="K")
            for shift in range(1, REACH):
                np.minimum(after[shift:], before[:-shift] + uint8(shift**2), out=after[shift:])
                np.minimum(after[:-shift], before[shift:] + uint8(shift**2), out=after[:-shift])
        return squares, first

    def total(self, earned: Array, carried: Array) -> Array:
        return earned * self.window.resolution
