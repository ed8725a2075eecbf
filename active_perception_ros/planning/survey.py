"""What is left to see in the region."""

import numpy as np
from numpy.random import Generator

from active_perception_ros.arrays import Array
from active_perception_ros.gain.forecast import corrections, first_guess
from active_perception_ros.gain.sight import FULLY, Sight
from active_perception_ros.gain.solidity import Solidity
from active_perception_ros.gain.targets import spread_over
from active_perception_ros.mapping.viewpoints import Viewpoints
from active_perception_ros.mapping.window import Window
from active_perception_ros.sensing.camera import Camera

TARGETS = 1024


class Survey:
    """`targets` are samples of the unseen surface. Each stands for the same area."""

    def __init__(
        self,
        window: Window,
        region: Array,
        camera: Camera,
        viewpoints: Viewpoints,
        travels: bool,
        random: Generator,
    ) -> None:
        self.voxel_box = window.voxel_box(*region)
        self.solidity = Solidity(window, *self.voxel_box)
        # A camera inside the region scans a room, unless it is among objects with air all round.
        positions = np.vstack([poses[:, :3, 3] for poses in viewpoints.poses.values()])
        is_inside = ((positions > region[0]) & (positions < region[1])).all(axis=1).mean() > 0.5
        if is_inside and (not travels or self.solidity.open_area < self.solidity.seen_area / 8):
            self.solidity.is_room = True
        self.sight = Sight.past_guesses(self.solidity, camera)
        self.seen_area = self.solidity.seen_area
        self.viewpoints = sum(map(len, viewpoints.poses.values()))

        guess = first_guess(self.solidity, self.sight, viewpoints, 2 * TARGETS, random)
        # The corrections are fitted on objects that are seen from all round, in three dimensions.
        applies = guess.is_mapped | (travels and not self.solidity.is_room)
        factors = np.where(
            applies & (self.solidity.dimensions == 3), corrections(guess.features), 1
        )
        kept, area = spread_over(guess.targets.areas * factors, TARGETS, random)
        self.targets = guess.targets.only(kept)
        self.unit_area = area / FULLY
        self._tried = guess.tried[kept]

    def fresh(self, seen: Array) -> Array:
        return improvement(seen, self._tried)

    def area(self, seen: Array) -> Array:
        """Square metres, for each row of a matrix of what is seen."""
        return seen.sum(axis=-1, dtype=np.uint32) * self.unit_area

    def coverage(self, seen: Array) -> float:
        """The share seen so far, of the surface that is seen already or by any of these views."""
        left = float(self.area(seen.max(axis=0, initial=0)))
        return float(self.seen_area / (self.seen_area + left)) if self.seen_area else 0.0


def improvement(seen: Array, tried: Array) -> Array:
    """How much of the way from the best look so far to a perfect one each view goes."""
    scale = (FULLY * 256 // (FULLY - tried.astype(int))).astype(np.uint16)
    return ((np.maximum(seen, tried) - tried) * scale >> 8).astype(np.uint8)
