"""The area of surface, in square metres, that a view can expect to be the first to see.

A ray finds new surface where the chance of still being in air drops, and none where it meets seen
surface from free space. Each find counts for the ray's cross-section there, so a close-up gains
nothing by sending many rays through one voxel. The planner estimates the same quantity from the
other end, by `targets`, as it must also know which views overlap.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32

from active_perception_ros.arrays import Array
from active_perception_ros.gain.base import Gain, Ray, Step
from active_perception_ros.gain.grids import Detail
from active_perception_ros.gain.solidity import AIR, Solidity
from active_perception_ros.jit import inline
from active_perception_ros.mapping.codes import EVEN, UNKNOWN

# Far from everything seen, half of the rays meet something within this share of the range.
_HALF_WAY = 0.5


class Context(NamedTuple):
    depths: Array
    first: tuple[int, int, int]
    size: int
    half_way: float32  # in voxels


@inline
def visit(ray: Ray, step: Step, context: Context) -> Ray:
    """`carried` is 1 while the ray is in unseen space."""
    air = ray.visible
    if step.code == UNKNOWN:
        air = min(air, _air(step, context))
    elif step.code > EVEN and ray.carried:
        air = float32(0)
    found = (ray.visible - air) * step.spread * step.distance**2
    return Ray(ray.earned + found, air, float32(step.code == UNKNOWN))


@inline
def _air(step: Step, context: Context) -> float32:
    x = (step.voxel[0] - context.first[0]) // context.size
    y = (step.voxel[1] - context.first[1]) // context.size
    z = (step.voxel[2] - context.first[2]) // context.size
    across, down, deep = context.depths.shape
    if 0 <= x < across and 0 <= y < down and 0 <= z < deep:
        return AIR[context.depths[x, y, z]]
    return context.half_way / (context.half_way + step.distance)


class NewSurface(Gain):
    visit = staticmethod(visit)
    detail = Detail.UNKNOWN_PLACES

    def context(self) -> Context:
        solidity = Solidity(self.window, *(self.region or self._round_the_surfaces()))
        half_way = _HALF_WAY * self.camera.max_range / self.window.resolution
        return Context(
            solidity.depths, tuple(solidity.first.tolist()), solidity.size, float32(half_way)
        )

    def total(self, earned: Array, carried: Array) -> Array:
        return earned * self.window.resolution**2

    def _round_the_surfaces(self) -> tuple[Array, Array]:
        occupied = self.window.occupied
        if len(occupied) == 0:
            return np.zeros(3, int), np.ones(3, int)
        margin = 2 + np.ptp(occupied, axis=0).max() // 4
        return occupied.min(axis=0) - margin, occupied.max(axis=0) + 1 + margin
