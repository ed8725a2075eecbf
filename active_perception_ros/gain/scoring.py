"""Scores views against a whole map."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from active_perception_ros.arrays import Array
from active_perception_ros.errors import InputError
from active_perception_ros.mapping.voxel_map import MAX_COORDINATE, VoxelMap
from active_perception_ros.registry import GAINS
from active_perception_ros.sensing.camera import Camera
from active_perception_ros.sensing.pose import rigid_poses

MAX_RAYS = 1 << 22
MAX_RAY_LENGTH = 100_000  # voxels

# Views further apart than this many voxels get windows of their own.
_WINDOW_SPAN = 1024


def score_views(
    voxels: VoxelMap,
    camera: Camera,
    poses: ArrayLike,
    gain: str = "occlusion_aware",
    rays: tuple[int, int] = (80, 60),
) -> Array:
    """The gain of each of the (N, 4, 4) `poses`, with `rays` (across, down) over the image."""
    kind, poses, rays = GAINS.load(gain), rigid_poses(poses), checked_rays(rays)
    if camera.max_range > MAX_RAY_LENGTH * voxels.resolution:
        raise InputError(
            f"max_range is over {MAX_RAY_LENGTH} voxels: shorten it, or use a coarser map"
        )
    positions, scores = poses[:, :3, 3], np.zeros(len(poses))
    if (abs(positions) > MAX_COORDINATE).any():
        raise InputError(f"a pose is over {MAX_COORDINATE:g} m from the origin")
    for group in _neighbourhoods(
        positions, np.arange(len(poses)), _WINDOW_SPAN * voxels.resolution
    ):
        low, high = positions[group].min(axis=0), positions[group].max(axis=0)
        with voxels.reading(low - camera.max_range, high + camera.max_range) as window:
            scores[group] = kind(window, None, camera, rays).score(poses[group])
    return scores


def checked_rays(rays: tuple[int, int]) -> tuple[int, int]:
    if np.shape(rays) != (2,) or not all(
        isinstance(count, Integral) and count > 0 for count in rays
    ):
        raise InputError(f"rays must be two positive whole numbers, across and down, not {rays!r}")
    across, down = map(int, rays)
    if across * down > MAX_RAYS:
        raise InputError(f"rays asks for {across * down} a view, and the limit is {MAX_RAYS}")
    return across, down


def _neighbourhoods(positions: Array, group: Array, span: float) -> list[Array]:
    """`group`, halved until no part is wider than `span`."""
    if len(group) == 0:
        return []
    widths = np.ptp(positions[group], axis=0)
    if widths.max() <= span:
        return [group]
    along = positions[group, widths.argmax()]
    is_low = along <= along.min() + widths.max() / 2
    halves = group[is_low], group[~is_low]
    return [part for half in halves for part in _neighbourhoods(positions, half, span)]
