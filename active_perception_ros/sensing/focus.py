"""What a set of frames is looking at, for when nobody has named a region."""

from collections.abc import Iterable

import numpy as np

from active_perception_ros.arrays import Array
from active_perception_ros.errors import InputError
from active_perception_ros.sensing.camera import Camera

_NO_READING = (0, 65535)
_SOME_PIXELS = np.s_[4::8, 4::8]
_STRAY_PERCENT = 5
_MARGIN = 0.05


def box_in_focus(frames: Iterable[tuple[Array, Camera, Array]]) -> tuple[Array, Array]:
    """The corners of a box round nearly all that (depth, camera, pose) frames show."""
    clouds = []
    for depth, camera, pose in frames:
        units = camera.depth_scale if depth.dtype == np.uint16 else 1.0
        metres = np.nan_to_num(depth[_SOME_PIXELS] / units, nan=-1, posinf=-1, neginf=-1)
        points = camera.pixel_rays()[_SOME_PIXELS] * metres[..., None]
        valid = (
            ~np.isin(depth[_SOME_PIXELS], _NO_READING)
            & (points[..., 2] >= camera.min_range)
            & (np.linalg.norm(points, axis=-1) <= camera.max_range)
        )
        clouds.append(points[valid] @ pose[:3, :3].T + pose[:3, 3])
    if len(cloud := np.vstack(clouds)) < 10:
        raise InputError(
            f"the frames show nothing from {camera.min_range:g} to {camera.max_range:g} m away; "
            f"check depth_scale ({camera.depth_scale:g} units a metre) and sensor.max_range"
        )
    low, high = np.percentile(cloud, [_STRAY_PERCENT, 100 - _STRAY_PERCENT], axis=0)
    margin = _MARGIN * (high - low).max()
    return low - margin, high + margin
