"""Describes each target's neighbourhood in a few numbers, all between 0 and 1."""

import numpy as np
from numpy import float32

from active_perception_ros.arrays import Array
from active_perception_ros.gain.cells import SURFACE, UNSEEN, cell_at
from active_perception_ros.gain.solidity import AIR, Solidity
from active_perception_ros.gain.targets import Targets
from active_perception_ros.jit import inline, kernel

_SPACINGS = (1, 2, 4)
_LOOK_AHEAD = 24
FEATURES = 2 + 4 * len(_SPACINGS) + 2 * 3


def describe(solidity: Solidity, targets: Targets) -> Array:
    features = np.zeros((len(targets.points), FEATURES), float32)
    _describe(
        solidity.kinds,
        solidity.depths,
        solidity.to_cells(targets.points),
        targets.normals,
        targets.limits,
        features,
    )
    return features


@kernel
def _describe(
    kinds: Array, depths: Array, cells: Array, normals: Array, limits: Array, features: Array
) -> None:
    """The contour, what cubes of three sizes hold, and how near each kind lies behind and ahead."""
    for target, row in enumerate(features):
        point, normal, limit = cells[target], normals[target], limits[target]
        row[0], row[1] = AIR[limit - 1], AIR[_along(depths, point, normal, 0.0)]
        x, y, z = int(point[0] - normal[0]), int(point[1] - normal[1]), int(point[2] - normal[2])
        for index, spacing in enumerate(_SPACINGS):
            surface = unseen = solid = air = 0.0
            for i in range(-spacing, spacing + 1, spacing):
                for j in range(-spacing, spacing + 1, spacing):
                    for k in range(-spacing, spacing + 1, spacing):
                        kind, depth = (
                            cell_at(kinds, x + i, y + j, z + k),
                            cell_at(depths, x + i, y + j, z + k),
                        )
                        surface, unseen = surface + (kind == SURFACE), unseen + (kind == UNSEEN)
                        solid, air = solid + (depth >= limit), air + AIR[depth]
            at = 2 + 4 * index
            row[at], row[at + 1], row[at + 2], row[at + 3] = (
                surface / 27,
                unseen / 27,
                solid / 27,
                air / 27,
            )
        for index, way in enumerate((-1.0, 1.0)):
            at = 2 + 4 * len(_SPACINGS) + 3 * index
            for step in range(_LOOK_AHEAD, 0, -1):
                kind = _along(kinds, point, normal, way * (step + 0.5))
                row[at + kind] = 1 / np.sqrt(step)


@inline
def _along(cells: Array, point: Array, normal: Array, distance: float) -> int:
    return cell_at(
        cells,
        int(point[0] + distance * normal[0]),
        int(point[1] + distance * normal[1]),
        int(point[2] + distance * normal[2]),
    )
