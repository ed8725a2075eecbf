"""Turns positions into views, by finding where the camera should point."""

import numpy as np
from numpy.random import Generator

from active_perception_ros.arrays import Array
from active_perception_ros.gain.sight import Sight
from active_perception_ros.gain.targets import Targets
from active_perception_ros.robots.base import Robot

# The edge of the image is not counted on: the robot arrives a little off.
IMAGE_MARGIN = 0.03


def best_aims(
    robot: Robot,
    sight: Sight,
    positions: Array,
    targets: Targets,
    visible: Array,
    random: Generator,
    tries: int = 2,
) -> tuple[Array, Array]:
    """The best pose at each position, and its part of what is `visible` from there.

    Mean shift climbs from the middle of all that is visible, and from `tries` targets at random.
    """
    weights = visible.astype(np.float32)
    middle = targets.points.mean(axis=0)
    offsets = (targets.points - middle).astype(np.float32)
    starts = [
        middle
        + np.einsum("vt,tk->vk", weights, offsets) / (weights.sum(axis=1, keepdims=True) + 1e-9)
    ]
    starts += [
        targets.points[(weights * random.random(len(offsets), np.float32)).argmax(axis=1)]
        for _ in range(tries)
    ]

    best_poses, best_seen = np.empty((len(positions), 4, 4)), np.zeros_like(visible)
    best_sums = np.full(len(positions), -1)
    for start in starts:
        directions = start - positions
        for _ in range(3):
            poses = robot.aim(positions, directions)
            seen, mean_directions = sight.framed(poses, targets, visible, IMAGE_MARGIN)
            sums = seen.sum(axis=1, dtype=np.uint32)
            directions = np.where(sums[:, None] > 0, mean_directions, directions)
        is_better = sums > best_sums
        best_poses[is_better], best_seen[is_better], best_sums[is_better] = (
            poses[is_better],
            seen[is_better],
            sums[is_better],
        )
    return best_poses, best_seen
