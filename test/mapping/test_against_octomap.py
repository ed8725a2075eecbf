from dataclasses import replace

import numpy as np
import pytest

from active_perception_ros import VoxelMap
from active_perception_ros.sensing.recording import Recording

pyoctomap = pytest.importorskip("pyoctomap")

FREE, OCCUPIED = 0, 1


@pytest.mark.parametrize(
    ("name", "resolution", "stride"),
    [("kitchen", 0.05, 10), ("kitchen", 0.02, 25), ("cabinet", 0.05, 10)],
)
def test_real_frames_give_octomaps_map(data, name, resolution, stride):
    recording = Recording.load(data / "depth" / name)
    camera = replace(recording.camera, max_range=4.0)
    ours, theirs = VoxelMap(resolution), pyoctomap.OcTree(resolution)
    for frame in recording.frames[::stride]:
        depth, eye = recording.depth(frame), frame.pose[:3, 3].copy()
        ours.integrate(depth, camera, frame.pose)
        valid = (depth > 0) & (depth < 65535)
        points = camera.pixel_rays()[valid] * depth[valid, None] / camera.depth_scale
        theirs.insertPointCloud(points @ frame.pose[:3, :3].T + eye, eye, 4.0, discretize=True)

    samples = np.random.default_rng(0).uniform(*ours.bounds(), (400_000, 3))
    centres = (np.floor(samples / resolution) + 0.5) * resolution
    labels, found = theirs.getLabels(centres), ours.probability(centres)
    assert (labels == OCCUPIED).sum() > 200
    assert (found[labels == OCCUPIED] > 0.5).mean() >= 0.90
    # OctoMap frees every voxel that a ray grazes.
    assert (found[labels == FREE] < 0.5).mean() >= 0.70
    assert (labels[found < 0.5] == FREE).mean() >= 0.98
