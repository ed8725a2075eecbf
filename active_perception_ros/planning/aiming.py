"""Turns positions into views, by finding where the camera should point."""

import numpy as np
from numpy.random import Generator

from active_perception_ros.arrays import Array
from active_perception_ros.gain.sight import Sight
from active_perception_ros.gain.targets import Targets
from active_perception_ros.robots.interface import Robot

# The edge of the image is not counted on: the robot arrives a little off.
IMAGE_MARGIN = 0.03


def towards_the_middle(positions: Array, targets: Targets, visible: Array) -> Array:
    """Directions to the middle of all that is `visible` from each position."""
    weights, middle = visible.astype(np.float32), targets.points.mean(axis=0)
    sums = np.einsum("vt,tk->vk", weights, (targets.points - middle).astype(np.float32))
    return middle + sums / (weights.sum(axis=1, keepdims=True) + 1e-9) - positions


def towards_any(positions: Array, targets: Targets, visible: Array, random: Generator) -> Array:
    """Directions to one target, at random, of those `visible` from each position."""
    draws = random.integers(1, 1 << 16, visible.shape, np.uint16)
    return targets.points[(draws * (visible > 0)).argmax(axis=1)] - positions


def best_aims(
    robot: Robot,
    sight: Sight,
    positions: Array,
    targets: Targets,
    visible: Array,
    starts: list[Array],
) -> tuple[Array, Array]:
    """The best pose at each position, and its part of what is `visible` from there.

    Mean shift climbs from each of the directions in `starts`.
    """
    best_poses, best_seen = np.empty((len(positions), 4, 4)), np.zeros_like(visible)
    best_sums = np.full(len(positions), -1)
    for directions in starts:
        for _ in range(3):
            poses = robot.aim(positions, directions)
            seen, mean_directions = sight.framed(poses, targets, visible, IMAGE_MARGIN)
            sums = seen.sum(axis=1, dtype=np.uint32)
            directions = np.where(sums[:, None] > 0, mean_directions, directions)
        better = sums > best_sums
        best_poses[better], best_seen[better], best_sums[better] = (
            poses[better],
            seen[better],
            sums[better],
        )
    return best_poses, best_seen
