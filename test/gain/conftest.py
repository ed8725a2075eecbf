import math

import numpy as np
import pytest

from active_perception_ros import VoxelMap
from active_perception_ros.mapping.store import BLOCK, CONSTANT_SLOTS
from active_perception_ros.mapping.window import Window


@pytest.fixture(scope="session")
def window_of():
    """A window of 1 m voxels, in which voxel (0, 0, 0) of the map has the first of `codes`."""

    def window_of(codes):
        codes = np.pad(codes, [(BLOCK, BLOCK + -length % BLOCK) for length in codes.shape])
        x, y, z = shape = [length // BLOCK for length in codes.shape]
        blocks = codes.reshape(x, BLOCK, y, BLOCK, z, BLOCK).transpose(0, 2, 4, 1, 3, 5)
        constants = np.arange(CONSTANT_SLOTS).repeat(BLOCK**3)
        pool = np.r_[constants, blocks.ravel()].astype(np.uint8).reshape(-1, BLOCK**3)
        table = np.arange(CONSTANT_SLOTS, len(pool), dtype=np.uint32).reshape(shape)
        extremes = np.c_[pool.min(axis=1), pool.max(axis=1)]
        return Window(1.0, np.full(3, -BLOCK), table, pool, extremes)

    return window_of


@pytest.fixture(scope="session")
def traverse():
    """Every voxel on a line, with the distance at which it is left (Amanatides and Woo 1987)."""

    def traverse(eye, direction, length):
        eye, direction = eye.tolist(), (direction / np.linalg.norm(direction)).tolist()
        voxel = [math.floor(along) for along in eye]
        while True:
            exits = [
                (voxel[axis] + (slope > 0) - eye[axis]) / slope if slope else math.inf
                for axis, slope in enumerate(direction)
            ]
            yield tuple(voxel), min(*exits, length)
            if min(exits) >= length:
                return
            axis = exits.index(min(exits))
            voxel[axis] += 1 if direction[axis] > 0 else -1

    return traverse


@pytest.fixture(scope="session")
def map_of_ball():
    """A map of a ball at the origin, from these poses."""

    def map_of_ball(radius, camera, poses, resolution):
        voxels, rays = VoxelMap(resolution), camera.pixel_rays()
        for pose in poses:
            centre = -pose[:3, 3] @ pose[:3, :3]
            square, along = (rays**2).sum(axis=2), rays @ centre
            reach = along**2 - square * (centre @ centre - radius**2)
            depth = np.where(reach > 0, (along - np.sqrt(abs(reach))) / square, np.inf)
            voxels.integrate(depth, camera, pose)
        return voxels

    return map_of_ball
