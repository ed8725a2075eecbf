"""Where a base may stand: its whole height is clear, and there is floor under all of it."""

from typing import NamedTuple

import numpy as np
from numpy import uint8
from scipy.ndimage import grey_closing, grey_dilation, grey_erosion

from active_perception_ros.arrays import Array
from active_perception_ros.jit import kernel
from active_perception_ros.mapping.clearance import MARGIN, FreeSpace, Start
from active_perception_ros.mapping.codes import EVEN, MOST_FREE, MOST_OCCUPIED, UNKNOWN
from active_perception_ros.mapping.store import BLOCK, BLOCK_VOXELS, CONSTANT_SLOTS
from active_perception_ros.mapping.window import Window, block_along, code_at

# What a column of voxels holds.
_OBSTACLE, _UNSEEN, _FLOOR, _DROP = 1, 2, 4, 8


class Column(NamedTuple):
    """The space that a base takes up. Heights are in the map."""

    radius: float
    floor: float
    step: float  # what is lower than this above the floor is floor
    top: float


class Blindness(NamedTuple):
    """What the camera cannot see from the start, and so is taken to be free, or floor."""

    base: Array  # x and y
    eye: Array
    down: float  # the steepest slopes that it sees
    up: float
    reach: float


class Doubt(NamedTuple):
    """Unseen air and floor are obstacles in a box, and unseen floor perhaps everywhere."""

    box: Array
    all_floor: bool


class FloorSpace:
    """The map is flattened to one layer, in which the base is a disc. Nodes are x and y."""

    def __init__(
        self, window: Window, column: Column, doubt: Doubt, here: Array, blindness: Blindness
    ) -> None:
        self._window, self._column, self._blindness, self._doubt = (
            window,
            column,
            blindness,
            doubt,
        )
        resolution = window.resolution
        step = max(column.step, 1.25 * resolution) + 1e-6 * resolution
        heights = np.array(
            [column.floor - step, column.floor + step, column.top + MARGIN * resolution]
        )
        # The first layer of the floor, the first above it, and the one past the top.
        self._layers = np.ceil(heights / resolution - window.corner[2] - 0.5).astype(np.int64)
        flat = _flattened(window, self._codes())
        self._height = flat.to_points(np.full(3, 0.5))[2]
        layer = np.array([[[-np.inf, -np.inf, self._height], [np.inf, np.inf, self._height]]])
        start = Start(self._lifted(blindness.base), 1.0, 0.0)
        self._disc = FreeSpace(flat, column.radius, layer, self._lifted(here), start)

    def are_clear(self, starts: Array, ends: Array) -> Array:
        return self._disc.are_clear(self._lifted(starts), self._lifted(ends))

    def obstacles(self, start: Array, end: Array, most: int) -> Array:
        window, (_, lowest, past_top) = self._window, self._layers
        columns = window.to_voxels(
            self._disc.obstacles(self._lifted(start), self._lifted(end), most)
        )
        columns = columns[:: 1 + len(columns) * (past_top - lowest) // most]
        voxels = np.repeat(columns[:, None], past_top - lowest, axis=1)
        voxels[..., 2] = np.arange(lowest, past_top) + 0.5
        low, high, needs_floor = self._doubts(*columns[:, :2].T)
        is_unseen = (window.codes_at(window.to_points(voxels.reshape(-1, 3))) == UNKNOWN).reshape(
            voxels.shape[:2]
        )
        is_unseen &= (voxels[..., 2] >= low[:, None]) & (voxels[..., 2] <= high[:, None])
        # Where only the floor is in doubt, a look at the air just above it shows it.
        is_unseen[:, 0] |= needs_floor & ~is_unseen.any(axis=1)
        return window.to_points(voxels[is_unseen])

    def _codes(self) -> Array:
        """For each column of the window: occupied if it is unsafe, unknown if it may be."""
        window = self._window
        x, y = np.ix_(*(np.arange(blocks * BLOCK) + 0.5 for blocks in window.table.shape[:2]))
        low, high, needs_floor = self._doubts(x, y)
        holds = np.zeros(needs_floor.shape, uint8)
        _read_columns(
            window.table,
            window.pool,
            window.extremes,
            tuple(self._layers.tolist()),
            low,
            high,
            holds,
        )
        # Far off, pixels land on the floor more than a voxel apart.
        # A floor's last voxel may be mostly air, so a voxel is taken off its edge.
        has_floor = grey_erosion(grey_closing(holds & _FLOOR, 3), 3) > 0
        is_unsafe = (holds & _OBSTACLE > 0) | grey_dilation(holds & (_DROP | _FLOOR) == _DROP, 3)
        is_unseen = (holds & _UNSEEN > 0) | (needs_floor & ~has_floor)
        return np.where(
            is_unsafe, uint8(MOST_OCCUPIED), np.where(is_unseen, uint8(UNKNOWN), uint8(MOST_FREE))
        )

    def _doubts(self, x: Array, y: Array) -> tuple[Array, Array, Array]:
        """Between which heights, in voxels, columns must be seen, and whether their floor must."""
        window, blindness = self._window, self._blindness
        (x0, y0, z0), (x1, y1, z1) = window.to_voxels(self._doubt.box).clip(-1e9, 1e9)
        is_doubted = (x > x0 - 0.5) & (x < x1 + 0.5) & (y > y0 - 0.5) & (y < y1 + 0.5)
        eye = window.to_voxels(blindness.eye)
        away = np.hypot(x - eye[0], y - eye[1], dtype=np.float32)
        is_near = away <= blindness.reach / window.resolution
        lowest_seen = np.where(is_near, eye[2] - away * blindness.down + MARGIN, -np.inf)
        highest_seen = np.where(is_near, eye[2] + away * blindness.up - MARGIN, np.inf)
        low = np.where(is_doubted, np.maximum(lowest_seen, z0), np.inf)
        needs_floor = (is_doubted | self._doubt.all_floor) & (lowest_seen < self._layers[0])
        return low, np.minimum(highest_seen, z1), needs_floor

    def _lifted(self, nodes: Array) -> Array:
        return np.concatenate([nodes, np.full((*nodes.shape[:-1], 1), self._height)], axis=-1)


def _flattened(window: Window, codes: Array) -> Window:
    """A window whose first layer holds `codes`. Only that layer is meant to be read."""
    across, down = window.table.shape[:2]
    tiles = codes.reshape(across, BLOCK, down, BLOCK).swapaxes(1, 2)
    lowest, highest = tiles.min(axis=(2, 3)), tiles.max(axis=(2, 3))
    is_mixed = (lowest != highest) | (highest > EVEN)
    mixed = np.full((is_mixed.sum(), BLOCK, BLOCK, BLOCK), MOST_FREE, uint8)
    mixed[..., 0] = tiles[is_mixed]
    table = lowest.astype(np.uint32)
    table[is_mixed] = CONSTANT_SLOTS + np.arange(len(mixed))
    pool = np.concatenate([window.pool[:CONSTANT_SLOTS], mixed.reshape(-1, BLOCK_VOXELS)])
    extremes = np.concatenate(
        [
            window.extremes[:CONSTANT_SLOTS],
            np.c_[np.minimum(lowest, MOST_FREE)[is_mixed], highest[is_mixed]],
        ]
    )
    return Window(
        window.resolution,
        window.corner,
        table[..., None].copy(),
        pool,
        np.ascontiguousarray(extremes),
    )


@kernel
def _read_columns(
    table: Array,
    pool: Array,
    extremes: Array,
    layers: tuple[int, int, int],
    low: Array,
    high: Array,
    holds: Array,
) -> None:
    floor, lowest, past_top = layers
    for x in range(holds.shape[0]):
        for y in range(holds.shape[1]):
            found = _DROP if UNKNOWN < code_at(table, pool, x, y, floor - 1) <= EVEN else 0
            for z in range(floor, lowest):
                found |= _FLOOR if code_at(table, pool, x, y, z) > EVEN else 0
            slots = table[block_along(table, 0, x), block_along(table, 1, y)]
            for first in range(lowest & -BLOCK, past_top, BLOCK):
                slot = slots[block_along(table, 2, first)]
                if extremes[slot, 1] <= EVEN and (extremes[slot, 0] != UNKNOWN or found & _UNSEEN):
                    continue
                for z in range(max(first, lowest), min(first + BLOCK, past_top)):
                    code = code_at(table, pool, x, y, z)
                    found |= _OBSTACLE if code > EVEN else 0
                    found |= _UNSEEN * (code == UNKNOWN and low[x, y] <= z + 0.5 <= high[x, y])
            holds[x, y] = found
