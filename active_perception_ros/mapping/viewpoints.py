"""Where a map was seen from, which tells a surface's two sides apart, and glass from air."""

from dataclasses import astuple, dataclass, field

import numpy as np

from active_perception_ros.arrays import Array
from active_perception_ros.sensing.camera import Camera
from active_perception_ros.sensing.pose import rigid_poses

MOST_CAMERAS = 16
MOST_POSES = 4096  # for each camera; past that, every other one is dropped

# A frame is remembered unless one is that lies within this many voxels, and about 15 degrees.
_APART = 16
_TURNED = 0.25


@dataclass(frozen=True)
class Viewpoints:
    poses: dict[Camera, Array] = field(default_factory=dict)

    def with_frame(self, camera: Camera, pose: Array, resolution: float) -> "Viewpoints":
        if _are_alike(self._of(camera), pose, resolution).any():
            return self
        return self._with(camera, np.concatenate([self._of(camera), [pose]]))

    def including(self, camera: Camera, poses: Array, resolution: float) -> "Viewpoints":
        """With exactly these poses, in place of those that stood for them."""
        others = self._of(camera)
        for pose in poses:
            others = others[~_are_alike(others, pose, resolution)]
        return self._with(camera, np.concatenate([others, poses]))

    def to_rows(self) -> Array:
        rows = [
            [*astuple(camera), *pose.flat] for camera, poses in self.poses.items() for pose in poses
        ]
        return np.array(rows, float).reshape(-1, 25)

    @classmethod
    def from_rows(cls, rows: Array) -> "Viewpoints":
        rows = rows[: MOST_CAMERAS * MOST_POSES]
        poses = rigid_poses(rows[:, 9:].reshape(-1, 4, 4))
        cameras = list(dict.fromkeys(map(tuple, rows[:, :9].tolist())))[:MOST_CAMERAS]
        return cls(
            {Camera(*fields): poses[(rows[:, :9] == fields).all(axis=1)] for fields in cameras}
        )

    def _of(self, camera: Camera) -> Array:
        return self.poses.get(camera, np.empty((0, 4, 4)))

    def _with(self, camera: Camera, poses: Array) -> "Viewpoints":
        others = [item for item in self.poses.items() if item[0] != camera][1 - MOST_CAMERAS :]
        return Viewpoints(
            dict([*others, (camera, poses[::2] if len(poses) > MOST_POSES else poses)])
        )


def _are_alike(poses: Array, pose: Array, resolution: float) -> Array:
    limits = [_TURNED, _TURNED, _TURNED, _APART * resolution]
    return np.asarray((abs(poses - pose) <= limits).all(axis=(1, 2)))
