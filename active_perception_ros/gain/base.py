"""What a gain is: a rule for one step of one ray."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy import float32, int32

from active_perception_ros.arrays import Array
from active_perception_ros.gain.grids import NO_BLOCKERS, Detail, blocker_grid, map_grid
from active_perception_ros.gain.walk import (
    LANES,
    PACKET,
    Box,
    Grid,
    advance,
    enter,
    make_box,
    stop_at_blockers,
)
from active_perception_ros.jit import claim, inline, kernel
from active_perception_ros.mapping.codes import EVEN
from active_perception_ros.mapping.window import Window
from active_perception_ros.parallel import share_out, thread_count
from active_perception_ros.sensing.camera import Camera

_TILE = 8
_EVERYWHERE = make_box(np.full(3, -(2.0**30)), np.full(3, 2.0**30))


class Step(NamedTuple):
    """`count` voxels in a row that share a `code`. A step of 0 free voxels must earn nothing."""

    code: int32
    count: int32  # type: ignore[assignment]  # hides tuple.count, which no one needs here
    voxel: tuple[int32, int32, int32]  # the first of them, from the window's corner
    distance: float32  # in voxels, from the camera to where the step ends
    spread: float32  # the solid angle that the ray stands for


class Ray(NamedTuple):
    """A ray starts as (0, 1, 0). It ends after an occupied voxel, or once `visible` is 0."""

    earned: float32
    visible: float32
    carried: float32


class Gain:
    """Scores views of one window of the map.

    `region` is a box of the window's voxels. Those outside it can block a ray, but are not visited.
    """

    visit: ClassVar["staticmethod[[Ray, Step, Any], Ray]"]  # an `@inline` function
    detail: ClassVar[Detail] = Detail.NONE

    def __init__(
        self,
        window: Window,
        region: tuple[Array, Array] | None,
        camera: Camera,
        rays: tuple[int, int],
    ) -> None:
        self.window, self.region, self.camera, self.rays = window, region, camera, rays

    def context(self) -> Any:
        """Passed to every `visit`: numbers, arrays, or a tuple of them."""
        return 0

    def total(self, earned: Array, carried: Array) -> Array:
        """Each view's score, from the sums over its rays."""
        return earned

    def score(self, poses: Array) -> Array:
        window, region, camera = self.window, self.region, self.camera
        grid, context = map_grid(window, self.detail), self.context()
        box, blockers = (
            (make_box(*region), blocker_grid(window, *region))
            if region
            else (_EVERYWHERE, NO_BLOCKERS)
        )
        views = poses[:, :3].copy()
        views[:, :, 3] = window.to_voxels(poses[:, :3, 3])
        views, fan = views.astype(float32), _fan(camera, self.rays)
        length = float32(camera.max_range / window.resolution)
        sums, counter = np.zeros((len(poses), 2)), np.zeros(1, np.int64)
        score_views = _scoring_kernel(type(self).visit)
        share_out(
            lambda _: score_views(
                grid, box, blockers, context, fan, length, views, np.zeros(1, PACKET), sums, counter
            ),
            min(thread_count(), len(poses)),
        )
        return self.total(sums[:, 0], sums[:, 1])


@lru_cache(maxsize=8)
def _fan(camera: Camera, rays: tuple[int, int]) -> Array:
    """(packets, 4, LANES) unit directions and solid angles; lanes with no ray have no angle.

    A packet is a square tile of the image, as neighbours end at about the same time.
    """
    across, down = rays
    left, right, top, bottom = camera.edges
    directions = camera.rays(across, down)
    lengths = np.linalg.norm(directions, axis=2, keepdims=True)
    spread = (right - left) * (bottom - top) / (across * down) / lengths**3
    rows, columns = np.indices((down, across)).reshape(2, -1)
    fan = np.dstack([directions / lengths, spread]).reshape(-1, 4)[
        np.lexsort((rows, columns, rows // _TILE))
    ]
    fan = np.pad(fan, [(0, -len(fan) % LANES), (0, 0)])
    return np.ascontiguousarray(fan.reshape(-1, LANES, 4).transpose(0, 2, 1), float32)


@cache
def _scoring_kernel(visit: Callable[[Ray, Step, Any], Ray]) -> Callable[..., None]:
    """Each gain gets its own copy of the walk, with `visit` compiled into it."""

    def score_views(
        grid: Grid,
        box: Box,
        blockers: Grid,
        context: Any,
        fan: Array,
        length: float32,
        views: Array,
        packets: Array,
        sums: Array,
        counter: Array,
    ) -> None:
        rays = packets[0]
        while True:
            index = claim(counter, 0)
            if index >= len(views):
                return
            view, earned, carried = views[index], 0.0, 0.0
            eye = view[0, 3], view[1, 3], view[2, 3]
            for tile in fan:
                _aim(rays, view, tile, length)
                stop_at_blockers(rays, eye, box, blockers)
                enter(rays, eye, box)
                while advance(rays, grid):
                    for lane in range(LANES):
                        _keep(rays, lane, visit(_ray(rays, lane), _step(rays, lane, tile), context))
                for lane in range(LANES):
                    earned, carried = earned + rays["earned"][lane], carried + rays["carried"][lane]
            sums[index, 0], sums[index, 1] = earned, carried

    return kernel(score_views, built_on=visit)


@inline
def _aim(rays: Array, view: Array, tile: Array, length: float32) -> None:
    for axis in range(3):
        right, down, forward = view[axis, 0], view[axis, 1], view[axis, 2]
        for lane in range(LANES):
            rays["direction"][axis, lane] = (
                right * tile[0, lane] + down * tile[1, lane] + forward * tile[2, lane]
            )
    for lane in range(LANES):
        rays["length"][lane] = length if tile[3, lane] > 0 else float32(0)
        rays["earned"][lane], rays["visible"][lane], rays["carried"][lane] = 0, 1, 0


@inline
def _ray(rays: Array, lane: int) -> Ray:
    return Ray(rays["earned"][lane], rays["visible"][lane], rays["carried"][lane])


@inline
def _step(rays: Array, lane: int, tile: Array) -> Step:
    voxel = rays["voxel"][0, lane], rays["voxel"][1, lane], rays["voxel"][2, lane]
    return Step(
        rays["code"][lane], rays["count"][lane], voxel, rays["distance"][lane], tile[3, lane]
    )


@inline
def _keep(rays: Array, lane: int, ray: Ray) -> None:
    rays["earned"][lane], rays["visible"][lane], rays["carried"][lane] = ray
    rays["alive"][lane] &= (rays["code"][lane] <= EVEN) & (ray.visible > 0)
