"""What robots that travel have in common: blind cones at the start, and places worth passing."""

import math

import numpy as np
from numpy.random import Generator

from active_perception_ros.arrays import Array
from active_perception_ros.sensing.camera import Camera
from active_perception_ros.sensing.pose import upright_pose, yaw_and_pitch

_WAYS_OUT = 12
_LEAST_SLOPE = 0.05


def sight_slopes(camera: Camera, pose: Array) -> tuple[float, float]:
    """How steeply down and up a camera at this pose sees, all across its image."""
    # Whichever edges are lowest and highest, as a camera may be mounted on its side.
    corners = camera.corner_rays()
    edges = np.linspace(corners, np.roll(corners, 1, axis=0), 3) @ pose[:3, :3].T
    _, pitches = yaw_and_pitch(edges)
    down, up = math.tan(-pitches.max(axis=0).min()), math.tan(pitches.min(axis=0).max())
    return max(down, _LEAST_SLOPE), max(up, _LEAST_SLOPE)


def level_ring(here: Array, start: Array, distance: float) -> Array:
    """Points on the level round a camera's pose, then again twice as far.

    They begin where the camera first looked, so that they stay put while it looks round.
    """
    yaw, _ = yaw_and_pitch(start[:3, 2])
    headings = upright_pose(0, yaw + np.arange(_WAYS_OUT) * math.tau / _WAYS_OUT, 0)[:, :3, 2]
    return here[:3, 3] + distance * np.vstack([headings, 2 * headings])


def likely_places(box: Array, taken: Array, count: int, random: Generator) -> Array:
    """Random points, and those likeliest to be clear: down the middle of the views taken."""
    depths = np.linalg.norm(box[1] - box[0]) * np.array([0, 0.05, 0.1, 0.2, 0.3])
    ahead = taken[-32:, None, :3, 3] + depths[:, None] * taken[-32:, None, :3, 2]
    return np.vstack([ahead.reshape(-1, 3), random.uniform(box[0], box[1], (count, 3))])
