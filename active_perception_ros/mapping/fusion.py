"""Fuses one depth image into the store."""

import math

import numpy as np
from numpy import float32

from active_perception_ros.arrays import Array
from active_perception_ros.errors import InputError
from active_perception_ros.jit import kernel
from active_perception_ros.mapping.frame import (
    Frame,
    footprint,
    make_frame,
    pixel_span,
    to_camera,
    touches_image,
)
from active_perception_ros.mapping.readings import (
    DEPTH_STEPS,
    MAX_REACH,
    forget_hits,
    make_hits,
    make_readings,
    make_scratch,
    read_strips,
)
from active_perception_ros.mapping.store import CHUNK_SIDE, BlockStore
from active_perception_ros.mapping.update import WORKSPACE, Job, batch_size, update_chunks
from active_perception_ros.parallel import share_out
from active_perception_ros.sensing.camera import Camera


def checked_depth(depth: Array, camera: Camera) -> Array:
    """`depth` as contiguous native float32 or uint16."""
    if not isinstance(depth, np.ndarray):
        raise InputError(f"depth must be a numpy array, not {type(depth).__name__}")
    if depth.ndim != 2:
        raise InputError(
            f"depth must have shape (height, width), not {depth.shape}: is it a colour image?"
        )
    if depth.shape != (camera.height, camera.width):
        raise InputError(
            f"the depth image is {depth.shape[1]}x{depth.shape[0]} (shape {depth.shape}), "
            f"but the camera is {camera.width}x{camera.height}"
        )
    if depth.dtype.kind != "f" and depth.dtype.type is not np.uint16:
        raise InputError(f"depth must have dtype float (metres) or uint16, not {depth.dtype}")
    # A masked pixel is no reading. Read-only input would compile every kernel a second time.
    dtype = float32 if depth.dtype.kind == "f" else np.uint16
    return np.require(np.ma.filled(depth, 0), dtype, ["C", "A", "W", "E"])


class Fuser:
    """The buffers for images of one size, kept from frame to frame."""

    def __init__(self, height: int, width: int, workers: int) -> None:
        self.layout = (height, width, workers)
        self._readings = make_readings(height, width)
        self._hits = make_hits(workers, height * width)
        self._scratch = [make_scratch(width) for _ in range(workers)]
        self._workspaces = [np.zeros(1, WORKSPACE) for _ in range(workers)]

    def fuse(
        self,
        store: BlockStore,
        depth: Array,
        camera: Camera,
        rotation: Array,
        eye: Array,
        resolution: float,
        steps: tuple[int, int],
    ) -> bool:
        """Whether there was any reading. `eye` is in voxels; `steps` are a hit's and a miss's."""
        x, y, z = (math.floor(along / CHUNK_SIDE) for along in eye.tolist())
        corner = x, y, z
        eye = eye - np.multiply(corner, CHUNK_SIDE)
        frame = make_frame(camera, rotation, eye, resolution)
        self._read(depth, camera, frame, resolution)
        farthest = int(self._readings.tile_far.max()) / DEPTH_STEPS
        if farthest == 0:
            return False
        rays = camera.corner_rays() * (farthest + 1)
        if frame.max_range > MAX_REACH and np.linalg.norm(rays, axis=1).max() > MAX_REACH:
            raise InputError(
                f"this frame reaches over {MAX_REACH} voxels: lower max_range to "
                f"{MAX_REACH * resolution:g} m, or use a coarser resolution than {resolution:g} m"
            )
        reach = (rays @ rotation.T).clip(-frame.max_range, frame.max_range).T.tolist()
        first, size = zip(*map(_chunk_span, eye.tolist(), reach), strict=True)
        self._update(store, Job(corner, first, size, *steps), frame)
        return True

    def _read(self, depth: Array, camera: Camera, frame: Frame, resolution: float) -> None:
        unit, void = (1.0, -1.0) if depth.dtype == float32 else (1 / camera.depth_scale, 0xFFFF)
        scale, least = float32(unit / resolution), float32(max(camera.min_range / unit, 1e-30))
        counter = np.zeros(1, np.int64)
        forget_hits(self._hits)
        share_out(
            lambda worker: read_strips(
                depth,
                scale,
                least,
                float32(void),
                frame,
                self._readings,
                self._hits,
                worker,
                self._scratch[worker],
                counter,
            ),
            len(self._scratch),
        )

    def _update(self, store: BlockStore, job: Job, frame: Frame) -> None:
        workers, batch = len(self._workspaces), batch_size(job.size)
        counter = np.zeros(1, np.int64)

        def work(worker: int) -> None:
            update_chunks(
                job,
                frame,
                self._readings,
                self._hits,
                store.blocks,
                spare_end,
                self._workspaces[worker],
                counter,
            )

        try:
            while counter[0] * batch < math.prod(job.size):
                store.make_room(batch * workers)
                spare_end = store.spare_end
                share_out(work, workers)
        finally:
            store.index_new_rows()


def _chunk_span(eye: float, offsets: list[float]) -> tuple[int, int]:
    """Along one axis: the first chunk that a view can touch, and how many it can."""
    first = math.floor((eye + min(0, *offsets) - 1) / CHUNK_SIDE)
    last = math.floor((eye + max(0, *offsets) + 1) / CHUNK_SIDE)
    return first, last - first + 1


def without_blinded_pixels(
    depth: Array, camera: Camera, rotation: Array, near: Array, resolution: float
) -> Array:
    """`depth` with no reading wherever it claims to see past the range through a `near` voxel.

    A surface inside the minimum range can read as +inf too. `near` holds the occupied voxels
    there, as offsets from the camera in voxels.
    """
    covered = np.zeros(depth.shape, np.bool_)
    frame = make_frame(camera, rotation, np.zeros(3), resolution)
    _cover(frame, near, camera.min_range / resolution, covered)
    unit = 1.0 if depth.dtype == float32 else 1 / camera.depth_scale
    too_far = (
        np.linalg.norm(camera.pixel_rays()[covered], axis=1) * depth[covered] * unit
        > camera.max_range
    )
    depth = depth.copy()
    depth[covered] = np.where(too_far, 0, depth[covered])
    return depth


@kernel
def _cover(frame: Frame, centres: Array, min_depth: float, covered: Array) -> None:
    for centre in centres:
        area = footprint(frame, to_camera(frame, centre[0], centre[1], centre[2]), 0.5)
        if area.near < min_depth and touches_image(frame, area):
            left, right = pixel_span(area.left, area.right, frame.width)
            top, bottom = pixel_span(area.top, area.bottom, frame.height)
            covered[top : bottom + 1, left : right + 1] = True
