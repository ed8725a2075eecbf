"""Sparse storage for voxel codes.

Voxels sit in blocks of 8x8x8, and blocks in chunks of 4x4x4. A chunk is a row of slots, found by
binary search on its key. A slot indexes the pool. The first 256 slots are constant blocks, slot
`c` being all code `c`: uniform space takes no memory, and reading it needs no branch.
"""

from typing import NamedTuple

import numpy as np

from active_perception_ros.arrays import Array
from active_perception_ros.jit import claim, inline

BLOCK = 8
BLOCK_VOXELS = BLOCK**3
CHUNK = 4
CHUNK_BLOCKS = CHUNK**3
CHUNK_SIDE = CHUNK * BLOCK
CONSTANT_SLOTS = 256

# Keys have 21 bits an axis; the rest of that range is left for what a camera at the limit sees.
MAX_VOXELS_FROM_ANCHOR = 30_000_000
MAX_CHUNK = 1 << 20

_ROWS_USED, _SLOTS_TAKEN, _SLOTS_RETURNED = 0, 1, 2


class Blocks(NamedTuple):
    """The store, as kernels see it."""

    sorted_keys: Array
    sorted_rows: Array
    keys: Array  # of each row
    slots: Array  # (rows, CHUNK_BLOCKS)
    pool: Array  # (slots, BLOCK_VOXELS)
    extremes: Array  # (slots, 2): the lowest and highest code, which say what a block holds
    spare: Array  # a ring of unused slots
    counters: Array


@inline
def chunk_key(x: int, y: int, z: int) -> int:
    return (x + MAX_CHUNK) << 42 | (y + MAX_CHUNK) << 21 | (z + MAX_CHUNK)


@inline
def place_in_chunk(x: int, y: int, z: int) -> int:
    """Of the block with these coordinates."""
    return (x & 3) << 4 | (y & 3) << 2 | (z & 3)


@inline
def place_in_block(x: int, y: int, z: int) -> int:
    """Of the voxel with these coordinates."""
    return (x & 7) << 6 | (y & 7) << 3 | (z & 7)


@inline
def find_row(blocks: Blocks, key: int) -> int:
    """Row 0, which is all unknown, stands for every absent chunk."""
    low, high = 0, len(blocks.sorted_keys) - 1
    while low < high:
        middle = (low + high) >> 1
        if blocks.sorted_keys[middle] < key:
            low = middle + 1
        else:
            high = middle
    return blocks.sorted_rows[low] if blocks.sorted_keys[low] == key else 0


@inline
def add_row(blocks: Blocks, key: int) -> int:
    row = claim(blocks.counters, _ROWS_USED)
    blocks.keys[row] = key
    return row


@inline
def has_room(blocks: Blocks, spare_end: int, chunks: int) -> bool:
    """Whether this many more chunks fit, however they turn out."""
    return (blocks.counters[_ROWS_USED] + chunks <= len(blocks.keys)) & (
        blocks.counters[_SLOTS_TAKEN] + chunks * CHUNK_BLOCKS <= spare_end
    )


@inline
def write_block(blocks: Blocks, row: int, place: int, codes: Array) -> None:
    """Threads may write at once, each to chunks of its own."""
    lowest, highest = codes[0], codes[0]
    for voxel in range(BLOCK_VOXELS):
        lowest, highest = min(lowest, codes[voxel]), max(highest, codes[voxel])
    slot = blocks.slots[row, place]
    if lowest == highest:
        if slot >= CONSTANT_SLOTS:
            blocks.spare[claim(blocks.counters, _SLOTS_RETURNED) % len(blocks.spare)] = slot
        blocks.slots[row, place] = lowest
        return
    if slot < CONSTANT_SLOTS:
        slot = blocks.spare[claim(blocks.counters, _SLOTS_TAKEN) % len(blocks.spare)]
        blocks.slots[row, place] = slot
    stored = blocks.pool[slot]
    for voxel in range(BLOCK_VOXELS):
        stored[voxel] = codes[voxel]
    # Blocks of all threads share these cache lines, so they are left clean if they can be.
    if blocks.extremes[slot, 0] != lowest or blocks.extremes[slot, 1] != highest:
        blocks.extremes[slot, 0], blocks.extremes[slot, 1] = lowest, highest


class BlockStore:
    """Owns the arrays, and grows them between kernel calls."""

    def __init__(
        self, chunks: Array | None = None, slots: Array | None = None, mixed: Array | None = None
    ) -> None:
        """Empty, or holding what `contents` returned."""
        if chunks is None or slots is None or mixed is None:
            chunks, slots = np.empty((0, 3), np.int64), np.empty((0, CHUNK_BLOCKS), np.int32)
            mixed = np.empty((0, BLOCK_VOXELS), np.uint8)
        constant = np.arange(CONSTANT_SLOTS, dtype=np.uint8).repeat(BLOCK_VOXELS)
        pool = np.concatenate([constant.reshape(-1, BLOCK_VOXELS), mixed])
        keys = np.r_[-1, chunk_key(*chunks.T)]
        order = np.argsort(keys)
        self.blocks = Blocks(
            sorted_keys=keys[order],
            sorted_rows=order,
            keys=keys.copy(),
            slots=np.concatenate([np.zeros((1, CHUNK_BLOCKS), np.int32), slots]),
            pool=pool,
            extremes=np.stack([pool.min(axis=1), pool.max(axis=1)], axis=1).copy(),
            spare=np.zeros(len(pool), np.int32),
            counters=np.array([len(keys), 0, 0]),
        )

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.blocks)

    @property
    def is_empty(self) -> bool:
        return len(self.blocks.sorted_keys) == 1

    @property
    def spare_end(self) -> int:
        """Slots returned after this is read wait for the next kernel call, so none is shared."""
        return int(self.blocks.counters[_SLOTS_RETURNED])

    def chunks(self) -> tuple[Array, Array]:
        """The (N, 3) coordinates of the chunks in key order, and their rows."""
        keys = self.blocks.sorted_keys[1:, None]
        return (keys >> [42, 21, 0] & (2 * MAX_CHUNK - 1)) - MAX_CHUNK, self.blocks.sorted_rows[1:]

    def contents(self) -> tuple[Array, Array, Array]:
        """Chunks, their slots and the mixed blocks, in an order that threads have no say in."""
        chunks, rows = self.chunks()
        slots = self.blocks.slots[rows]
        is_mixed = slots >= CONSTANT_SLOTS
        mixed = self.blocks.pool[slots[is_mixed]]
        slots[is_mixed] = CONSTANT_SLOTS + np.arange(len(mixed))
        return chunks, slots, mixed

    def make_room(self, chunks: int) -> None:
        """Grow until `has_room`. Small steps waste little, and `resize` remaps, not copies."""
        blocks = self.blocks
        rows, taken, returned = blocks.counters.tolist()
        if rows + chunks > len(blocks.keys):
            _grow((blocks.keys, blocks.slots), rows + max(chunks, rows // 2, 256))
        if returned - taken < chunks * CHUNK_BLOCKS:
            unused = blocks.spare.take(np.arange(taken, returned), mode="wrap")
            before = len(blocks.pool)
            after = before + max(chunks * CHUNK_BLOCKS, before // 16, 1024)
            _grow((blocks.pool, blocks.extremes, blocks.spare), after)
            unused = np.r_[unused, before:after]
            blocks.spare[: len(unused)] = unused
            blocks.counters[[_SLOTS_TAKEN, _SLOTS_RETURNED]] = 0, len(unused)

    def index_new_rows(self) -> None:
        blocks = self.blocks
        indexed, used = len(blocks.sorted_keys), blocks.counters[_ROWS_USED]
        if used > indexed:
            rows = np.concatenate([blocks.sorted_rows, np.arange(indexed, used)])
            rows = rows[blocks.keys[rows].argsort(kind="stable")]  # linear when nearly sorted
            self.blocks = blocks._replace(sorted_keys=blocks.keys[rows], sorted_rows=rows)


def _grow(arrays: tuple[Array, ...], length: int) -> None:
    for array in arrays:
        array.resize((length, *array.shape[1:]), refcheck=False)
