"""What is left to see in the region."""

import numpy as np
from numpy.random import Generator

from active_perception_ros.arrays import Array
from active_perception_ros.gain.sight import FULLY, Sight
from active_perception_ros.gain.solidity import Solidity
from active_perception_ros.gain.targets import Targets, sample_targets, seen_area
from active_perception_ros.mapping.window import Window
from active_perception_ros.sensing.camera import Camera

TARGETS = 1024
# Late in a scan most samples are thrown away, so more are drawn.
_SAMPLES = 4 * TARGETS
_TRIED = 1.0


class Survey:
    """Targets stand for the unseen surface, less what the views `taken` should have revealed.

    Those views had their chance. What is still unseen is glass, black or too near, or is not there,
    and only a better look at it is worth anything.
    """

    def __init__(
        self, window: Window, region: Array, camera: Camera, taken: Array, random: Generator
    ) -> None:
        self.voxel_box = window.voxel_box(*region)
        self.solidity = Solidity(window, *self.voxel_box)
        self.sight = Sight.past_guesses(self.solidity, camera)
        self.seen_area = seen_area(self.solidity)

        targets = sample_targets(self.solidity, _SAMPLES, random)
        tried = np.zeros(len(targets.points), np.uint8)
        for views in np.array_split(taken, -(-len(taken) // 4)):
            open_ = np.flatnonzero(tried < FULLY)
            looks = self.sight.from_poses(views, targets.only(open_))
            tried[open_] = np.maximum(tried[open_], looks.max(axis=0))
        self.tried_area = targets.area * tried.sum() / FULLY
        left = np.flatnonzero(tried < FULLY * _TRIED)
        kept = left[np.linspace(0, len(left) - 1, min(len(left), TARGETS)).astype(int)]
        self.targets: Targets = targets.only(kept)._replace(
            area=targets.area * len(left) / max(len(kept), 1)
        )
        self._tried = tried[kept]

    def fresh(self, seen: Array) -> Array:
        """How much better than before each view sees each target."""
        return np.maximum(seen, self._tried) - self._tried

    def area(self, seen: Array) -> Array:
        """Square metres, for each row of a matrix of what is seen."""
        return seen.sum(axis=-1, dtype=np.uint32) * (self.targets.area / FULLY)

    def coverage(self, seen: Array) -> float:
        """The share seen so far, of the surface that is seen already or by any of these views."""
        left = float(self.area(seen.max(axis=0, initial=0)))
        return self.seen_area / (self.seen_area + left) if self.seen_area else 0.0
