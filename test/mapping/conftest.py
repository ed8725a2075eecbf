import numpy as np
import pytest

from active_perception_ros import Camera, VoxelMap
from active_perception_ros.sensing.pose import look_at


@pytest.fixture
def camera():
    return Camera.from_fov(64, 48, 60, max_range=3.0)


@pytest.fixture
def wall(camera):
    """An image of a wall at this depth."""
    return lambda depth: np.full((camera.height, camera.width), depth, np.float32)


@pytest.fixture
def frames(camera):
    """Six bumpy images with holes and gaps, from all round the origin."""
    random = np.random.default_rng(0)
    depths = random.uniform(0.8, 3.2, (6, 6, 8)).repeat(8, axis=1).repeat(8, axis=2)
    depths += random.normal(0, 0.01, depths.shape)
    depths[random.random(depths.shape) < 0.02] = 0
    poses = look_at(random.normal(0, 0.7, (6, 3)), random.normal(0, 0.1, (6, 3)))
    return list(zip(depths.astype(np.float32), poses, strict=True))


@pytest.fixture
def fuse(camera):
    def fuse(frames, resolution=0.1, camera=camera):
        voxels = VoxelMap(resolution)
        for depth, pose in frames:
            voxels.integrate(depth, camera, pose)
        return voxels

    return fuse


@pytest.fixture
def lattice():
    """The centres of the 10 cm voxels round everything in `frames`."""
    return (np.indices((80, 80, 80)).reshape(3, -1).T - 39.5) * 0.1
