"""The second half of fusion: each block in view is updated once, by projecting it into the image.

A voxel that a pixel hit moves towards occupied. Any other moves towards free if its centre is in
the image, in range, and nearer than every valid reading in a cell of about half its apparent size.
"""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np
from numba.cpython.unsafe import numbers
from numpy import float32, int16, int32, uint8, uint16, uint32, uint64

from active_perception_ros.arrays import Array
from active_perception_ros.jit import inline
from active_perception_ros.mapping.codes import EVEN, MOST_FREE, MOST_OCCUPIED, UNKNOWN
from active_perception_ros.mapping.frame import (
    NEAREST_DEPTH,
    Footprint,
    Frame,
    Vector,
    between,
    dot,
    footprint,
    inside_image,
    pixel_span,
    to_camera,
    touches_image,
)
from active_perception_ros.mapping.readings import (
    DEPTH_STEPS,
    LEVELS,
    NO_READING,
    TILE,
    Hits,
    Readings,
    block_key,
    hits_of,
    level_of,
    table_place,
)
from active_perception_ros.mapping.store import (
    BLOCK,
    BLOCK_VOXELS,
    CHUNK,
    CHUNK_BLOCKS,
    CHUNK_SIDE,
    Blocks,
    add_row,
    chunk_key,
    find_row,
    write_block,
)

_trailing_zeros = cast(Callable[[uint64], uint64], numbers.trailing_zeros)

_UNSEEN, _PARTLY_SEEN, _SEEN_THROUGH = 0, 1, 2
_KEEP, _MISS, _MISS_PAST_EDGE, _HIT = 0, 1, 2, 3

# The side of the cell that a voxel is tested against is at most this share of its own.
_CELL_SHARE = 0.7

# One record, not separate arrays: the compiler then knows that they do not overlap.
WORKSPACE = np.dtype(
    [
        ("cell", uint32, BLOCK_VOXELS),
        ("depth", uint16, BLOCK_VOXELS),
        ("clear_to", uint16, BLOCK_VOXELS),
        ("verdict", uint8, BLOCK_VOXELS),
        ("codes", uint8, BLOCK_VOXELS),
    ]
)


class Job(NamedTuple):
    corner: tuple[int, int, int]  # the chunk that the frame's coordinates start from
    hit_steps: int
    miss_steps: int


@inline
def update_chunk(
    job: Job,
    frame: Frame,
    readings: Readings,
    hits: Hits,
    blocks: Blocks,
    work: Array,
    x: int,
    y: int,
    z: int,
) -> None:
    """Of the chunk at x, y, z from the job's corner. `work` is a record of `WORKSPACE`."""
    if not _sight(frame, readings, x * CHUNK_SIDE, y * CHUNK_SIDE, z * CHUNK_SIDE, CHUNK_SIDE):
        return
    key = chunk_key(job.corner[0] + x, job.corner[1] + y, job.corner[2] + z)
    row = find_row(blocks, key)
    for place in range(CHUNK_BLOCKS):
        i = (x * CHUNK + (place >> 4)) * BLOCK
        j = (y * CHUNK + (place >> 2 & 3)) * BLOCK
        k = (z * CHUNK + (place & 3)) * BLOCK
        sight = _sight(frame, readings, i, j, k, BLOCK)
        if sight == _UNSEEN:
            continue
        slot = blocks.slots[row, place]
        is_hit = sight == _PARTLY_SEEN and _is_hit(hits, block_key(i, j, k))
        if slot == MOST_FREE and not is_hit:
            continue
        first_centre = to_camera(frame, i + 0.5, j + 0.5, k + 0.5)
        if sight == _SEEN_THROUGH:
            work["verdict"][:] = _MISS
        else:
            _find_misses(frame, readings, first_centre, work)
        if is_hit:
            _mark_hits(hits, block_key(i, j, k), work)
        if sight == _PARTLY_SEEN:
            _spare_surfaces(frame, readings, first_centre, blocks, slot, work)
        if _apply_verdicts(job, blocks.pool[slot], work):
            row = row or add_row(blocks, key)
            write_block(blocks, row, place, work["codes"])


@inline
def _sight(frame: Frame, readings: Readings, x: int, y: int, z: int, side: int) -> int:
    """What the frame says of a whole cube, from the tiles alone."""
    half = side / 2
    centre = to_camera(frame, x + half, y + half, z + half)
    # Slightly oversize, so that rounding never culls a block that holds a hit.
    area = footprint(frame, centre, half + 0.01)
    distance, radius = np.sqrt(dot(centre, centre)), 1.74 * half
    if not touches_image(frame, area) or distance - radius > frame.max_range:
        return _UNSEEN
    left, right = pixel_span(area.left, area.right, frame.width)
    top, bottom = pixel_span(area.top, area.bottom, frame.height)
    nearest, farthest = uint16(NO_READING), uint16(0)
    for v in range(uint64(top // TILE), uint64(bottom // TILE + 1)):
        for u in range(uint64(left // TILE), uint64(right // TILE + 1)):
            nearest = min(nearest, readings.tile_near[v, u])
            farthest = max(farthest, readings.tile_far[v, u])
    if farthest + 1 < area.near * DEPTH_STEPS:
        return _UNSEEN
    if (
        nearest > area.far * DEPTH_STEPS
        and distance + radius < frame.max_range
        and inside_image(frame, area)
    ):
        return _SEEN_THROUGH
    return _PARTLY_SEEN


@inline
def _voxel_centre(frame: Frame, first: Vector, voxel: int) -> Vector:
    step = (float32(int32(voxel >> 6)), float32(int32(voxel >> 3 & 7)), float32(int32(voxel & 7)))
    return (
        first[0] + dot(frame.right, step),
        first[1] + dot(frame.down, step),
        first[2] + dot(frame.forward, step),
    )


@inline
def _find_misses(frame: Frame, readings: Readings, first: Vector, work: Array) -> None:
    """Three loops, so that the two that do the arithmetic vectorise."""
    middle = first[2] + float32(3.5) * (frame.forward[0] + frame.forward[1] + frame.forward[2])
    cell_limit = _CELL_SHARE * min(frame.fx, frame.fy) / max(middle, 1)
    level = 0
    while level < LEVELS - 1 and 2 << level <= cell_limit:
        level += 1
    shrink = float32(1 / (1 << level))
    stride = int32(readings.nearest.shape[1])
    for voxel in range(BLOCK_VOXELS):
        centre = _voxel_centre(frame, first, voxel)
        visible = (centre[2] > NEAREST_DEPTH) & (dot(centre, centre) <= frame.max_range**2)
        z = centre[2] if visible else float32(NO_READING / DEPTH_STEPS)
        inverse = float32(1) / z
        u, v = centre[0] * inverse * frame.fx + frame.cx, centre[1] * inverse * frame.fy + frame.cy
        inside = (u >= 0) & (u < frame.width) & (v >= 0) & (v < frame.height)
        column = int32(between(u, float32(0), frame.width - float32(1)) * shrink)
        row = int32(between(v, float32(0), frame.height - float32(1)) * shrink)
        work["cell"][voxel] = row * stride + column
        work["depth"][voxel] = int32(z * float32(DEPTH_STEPS))
        work["verdict"][voxel] = _MISS if inside else _MISS_PAST_EDGE
    cells = readings.nearest[level_of(readings, level)]
    for voxel in range(BLOCK_VOXELS):
        work["clear_to"][voxel] = cells[work["cell"][voxel]]
    for voxel in range(BLOCK_VOXELS):
        clear_to = work["clear_to"][voxel]
        passed = (clear_to != NO_READING) & (clear_to > work["depth"][voxel])
        work["verdict"][voxel] = work["verdict"][voxel] if passed else uint8(_KEEP)


@inline
def _is_hit(hits: Hits, block: int32) -> bool:
    found = False
    for worker in range(len(hits.table)):
        own = hits_of(hits, worker)
        found |= own.table[table_place(own, block)] != 0
    return found


@inline
def _mark_hits(hits: Hits, block: int32, work: Array) -> None:
    for worker in range(len(hits.table)):
        own = hits_of(hits, worker)
        mask = own.masks[own.table[table_place(own, block)]]
        for word in range(BLOCK):
            bits = mask[word]
            while bits:
                work["verdict"][uint64(word << 6) + _trailing_zeros(bits)] = _HIT
                bits &= bits - uint64(1)


@inline
def _spare_surfaces(
    frame: Frame, readings: Readings, first: Vector, blocks: Blocks, slot: int, work: Array
) -> None:
    """An occupied voxel is missed only if the whole of it is seen through.

    Rays skim the top of a far floor's voxels, and would otherwise wear it away.
    """
    if blocks.extremes[slot, 1] <= EVEN:
        return
    codes = blocks.pool[slot]
    for layer in range(0, BLOCK_VOXELS, 64):
        doubted = uint64(0)
        for bit in range(64):
            verdict = work["verdict"][uint64(layer + bit)]
            missed = (verdict == _MISS) | (verdict == _MISS_PAST_EDGE)
            doubted |= uint64(missed & (codes[uint64(layer + bit)] > EVEN)) << uint64(bit)
        while doubted:
            voxel = layer + int(_trailing_zeros(doubted))
            doubted &= doubted - uint64(1)
            centre = _voxel_centre(frame, first, voxel)
            gone = _is_gone(frame, readings.nearest, centre[2], footprint(frame, centre, 0.5))
            work["verdict"][voxel] = _MISS if gone else _KEEP


@inline
def _is_gone(frame: Frame, depths: Array, depth: float32, area: Footprint) -> bool:
    if not touches_image(frame, area):
        return False
    # At the image's edge, the window slides inwards and keeps its size.
    across, down = area.right - area.left, area.bottom - area.top
    half = float32(0.5)
    left, right = pixel_span(
        min(area.left, frame.width - across) - half, max(area.right, across) + half, frame.width
    )
    top, bottom = pixel_span(
        min(area.top, frame.height - down) - half, max(area.bottom, down) + half, frame.height
    )
    nearest, farthest = uint16(NO_READING), uint16(0)
    for v in range(uint64(top), uint64(bottom + 1)):
        for u in range(uint64(left), uint64(right + 1)):
            nearest = min(nearest, depths[v, u])
            farthest = max(farthest, uint16(depths[v, u] + 1))  # a hole wraps round to 0
        if nearest <= depth * DEPTH_STEPS:
            return False
    if inside_image(frame, area):
        return True
    # The part out of view may hold the continuation of the surface seen behind it.
    return nearest > (depth + 2) * DEPTH_STEPS + 2 * (farthest - nearest)


@inline
def _apply_verdicts(job: Job, codes: Array, work: Array) -> bool:
    """Whether any code changed."""
    hit_steps, miss_steps = int16(job.hit_steps), int16(job.miss_steps)
    changed = uint8(0)
    for voxel in range(BLOCK_VOXELS):
        code, verdict = codes[voxel], work["verdict"][voxel]
        steps = hit_steps if verdict == _HIT else miss_steps
        moved = int16((int16(EVEN) if code == UNKNOWN else int16(code)) + steps)
        moved = min(max(moved, int16(MOST_FREE)), int16(MOST_OCCUPIED))
        result = uint8(moved) if (verdict == _HIT) | (verdict == _MISS) else code
        work["codes"][voxel] = result
        changed = uint8(changed | result ^ code)
    return changed != 0
