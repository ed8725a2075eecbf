"""The work that is timed: 50 real frames of a kitchen at a range of 4 m, and 200 views of it."""

from dataclasses import replace
from functools import cache

from active_perception_ros import VoxelMap, score_views
from active_perception_ros.arrays import Array
from active_perception_ros.planning.views_file import read_views
from active_perception_ros.sensing.recording import Recording
from benchmarks.data import data_folder

MAX_RANGE = 4.0
RAYS = (80, 60)


class Kitchen:
    def __init__(self) -> None:
        folder = data_folder("depth/kitchen")
        recording = Recording.load(folder)
        self.camera = replace(recording.camera, max_range=MAX_RANGE)
        self.frames = [(recording.depth(frame), frame.pose) for frame in recording.frames]
        self.views = read_views(folder / "views.txt")

    def fuse(self, resolution: float) -> VoxelMap:
        voxels = VoxelMap(resolution)
        for depth, pose in self.frames:
            voxels.integrate(depth, self.camera, pose)
        return voxels

    def score(self, voxels: VoxelMap, gain: str) -> Array:
        return score_views(voxels, self.camera, self.views, gain, RAYS)


@cache
def load_kitchen() -> Kitchen:
    return Kitchen()
