"""How likely each unseen cell is to be inside something.

Going into unseen space from free space, the chance of meeting a surface in each cell is inversely
proportional to the distance from seen surface, because surfaces continue. That law has no length
in it, so it holds at any resolution. A cell's *depth* is the least sum of those chances on any way
in, and it is air with probability exp(-depth). Each contour of depth is thus one guess at the
hidden shape. Sealed cavities, and the insides of seen objects, are beyond every contour.
"""

from functools import cached_property

import numpy as np
from numpy import float32, uint8

from active_perception_ros.arrays import Array
from active_perception_ros.gain.cells import (
    BEYOND,
    FREE,
    SURFACE,
    UNSEEN,
    cheapest_ways,
    pooled,
    without_free_margins,
)
from active_perception_ros.mapping.window import Window

MOST_CELLS = 104**3
DEPTH_STEPS = 64  # stored steps to a depth of 1

AIR = np.exp(-np.arange(256) / DEPTH_STEPS).astype(float32)
AIR[BEYOND] = 0

# The chance in a cell, times its distance in cells from seen surface, for each dimension of that.
_CONTINUATION = 0.75
# Past this share of the box's longest side, the distance makes no more difference.
_FARTHEST = 0.25


class Solidity:
    """Of a box of the window's voxels. Outside it is air, or solid if it `is_room`.

    Cell i of `kinds` and `depths` starts at voxel `first + i * size`. A box one voxel thick is a
    2D problem, and has no air above or below.
    """

    def __init__(self, window: Window, first: Array, end: Array) -> None:
        is_thick = end - first > 1
        self.window, self.dimensions = window, max(int(is_thick.sum()), 1)
        self.box = without_free_margins(window, first, end)
        kinds, first, self.size = pooled(window, *self.box, MOST_CELLS)
        self.kinds = np.pad(kinds, np.c_[is_thick, is_thick].astype(int), constant_values=FREE)
        self.first = first - is_thick * self.size
        self._inner = tuple(slice(1, -1) if thick else slice(None) for thick in is_thick)
        self.is_room = False  # may be set until `depths` is first read
        self.cell_side = self.size * window.resolution
        # A staircase of faces has 3/2 the area of the surface that it stands for, on average.
        self.face_area = self.cell_side**2 * 2 / 3

    @property
    def open_area(self) -> float:
        """Of the box's faces, where free space runs out through them."""
        inner = self.kinds[self._inner]
        faces = (np.moveaxis(inner, axis, 0)[[0, -1]] for axis in range(3))
        return sum(np.count_nonzero(face == FREE) for face in faces) * self.cell_side**2

    @cached_property
    def depths(self) -> Array:
        farthest = max(2, round(_FARTHEST * max(self.kinds.shape)))
        is_surface, is_free = self.kinds == SURFACE, self.kinds == FREE
        one = np.ones_like(self.kinds)
        to_surface = cheapest_ways(~is_surface * uint8(BEYOND), one, farthest)
        chances = (
            DEPTH_STEPS
            * _CONTINUATION
            * (self.dimensions - 1 or 1)
            / np.arange(256).clip(1, farthest)
        )
        chances[0] = BEYOND
        costs = chances.clip(1, BEYOND).round().astype(uint8).take(to_surface)
        if self.is_room:
            is_outside = np.ones_like(is_free)
            is_outside[self._inner] = False
            is_free[is_outside], costs[is_outside] = False, BEYOND
        return cheapest_ways(~is_free * uint8(BEYOND), costs, BEYOND)

    @property
    def seen_area(self) -> float:
        """Of the faces between free space and seen surface."""
        turned = (
            np.moveaxis(self.kinds[self._inner] if self.is_room else self.kinds, axis, 0)
            for axis in range(3)
        )
        return self.face_area * sum(
            np.count_nonzero(kinds[1:] ^ kinds[:-1] == FREE ^ SURFACE) for kinds in turned
        )

    @property
    def unseen_share(self) -> float:
        return np.count_nonzero(self.kinds == UNSEEN) / self.kinds.size

    def to_cells(self, points: Array) -> Array:
        return (self.window.to_voxels(points) - self.first) / self.size

    def to_points(self, cells: Array) -> Array:
        return self.window.to_points(cells * self.size + self.first)
