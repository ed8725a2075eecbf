"""Fusion's one kernel: threads share out the image's strips, meet, and share out the chunks.

Even threads work down from the top of the view and odd ones up from the bottom, in both halves, so
that each mostly reads what its own core wrote.
"""

import numpy as np
from numpy import float32, uint16

from active_perception_ros.arrays import Array
from active_perception_ros.jit import claim, inline, kernel, wait_for
from active_perception_ros.mapping.frame import Frame
from active_perception_ros.mapping.readings import (
    DEPTH_STEPS,
    MAX_REACH,
    STRIP,
    Hits,
    Pixels,
    Readings,
    Scratch,
    forget_hits,
    hits_of,
    is_full,
    read_strip,
)
from active_perception_ros.mapping.store import CHUNK_SIDE, Blocks, has_room
from active_perception_ros.mapping.update import Job, update_chunk

BATCH = 4  # chunks claimed at a time

# Where threads' shared counters lie, a cache line apart. Those of `CALL` start again at each call.
_STRIPS, _STRIPS_READ, _BATCHES, OUTCOME, _JOINED, _LEFT, COUNTERS = range(0, 7 * 32, 32)
CALL = slice(_JOINED, COUNTERS)

UNFINISHED, FUSED, NO_READINGS, TOO_FAR, HITS_LOST = range(5)


@kernel
def fuse_frame(
    job: Job,
    pixels: Pixels,
    frame: Frame,
    readings: Readings,
    hits: Hits,
    blocks: Blocks,
    spare_end: int,
    worker: int,
    scratch: Scratch,
    workspace: Array,
    counters: Array,
) -> bool:
    """Leaves the frame `UNFINISHED` if the store is full; called again, it carries on.

    Returns, to worker 0, whether every other worker has been and gone.
    """
    workers, strips = len(hits.table), -(-len(pixels.depth) // STRIP)
    claim(counters, _JOINED)
    while True:
        strip = _claim_from_an_end(counters, _STRIPS, strips, worker)
        if strip < 0:
            break
        read_strip(strip * STRIP, pixels, frame, readings, hits_of(hits, worker), scratch)
        claim(counters, _STRIPS_READ)
    wait_for(counters, _STRIPS_READ, strips)

    farthest = float32(_largest(readings.tile_far) / DEPTH_STEPS)
    outcome = _fault(frame, hits, farthest)
    spans = (
        _chunk_span(frame, 0, farthest),
        _chunk_span(frame, 1, farthest),
        _chunk_span(frame, 2, farthest),
    )
    chunks = spans[0][1] * spans[1][1] * spans[2][1]
    batch = min(1 + chunks // 512, BATCH)
    while outcome == UNFINISHED and has_room(blocks, spare_end, BATCH * workers):
        start = _claim_from_an_end(counters, _BATCHES, -(-chunks // batch), worker) * batch
        if start < 0:
            outcome = FUSED
            break
        for index in range(start, min(start + batch, chunks)):
            x, y, z = _chunk_from_the_top(frame, spans, index)
            update_chunk(job, frame, readings, hits, blocks, workspace[0], x, y, z)
    if outcome != UNFINISHED:
        counters[OUTCOME] = outcome

    claim(counters, _LEFT)
    if worker > 0 or counters[_JOINED] < workers:
        return False
    wait_for(counters, _LEFT, workers)
    return True


@kernel
def forget_all_hits(hits: Hits) -> None:
    for worker in range(len(hits.table)):
        forget_hits(hits_of(hits, worker))


@inline
def _claim_from_an_end(counters: Array, first_counter: int, items: int, worker: int) -> int:
    """An item that no thread has had, or -1."""
    if claim(counters, first_counter) >= items:
        return -1
    if worker % 2 == 0:
        return claim(counters, first_counter + 8)
    return items - 1 - claim(counters, first_counter + 16)


@inline
def _chunk_from_the_top(
    frame: Frame, spans: tuple[tuple[int, int], ...], index: int
) -> tuple[int, int, int]:
    """Counts through the box in layers, along the axis that points most down the image."""
    x, y, z = abs(frame.down[0]), abs(frame.down[1]), abs(frame.down[2])
    axis = 0 if x >= max(y, z) else 1 if y >= z else 2
    (first, layers), second, third = spans[axis], spans[(axis + 1) % 3], spans[(axis + 2) % 3]
    layer = index // (second[1] * third[1])
    a = first + (layer if frame.down[axis] > 0 else layers - 1 - layer)
    b, c = second[0] + index // third[1] % second[1], third[0] + index % third[1]
    return (a, b, c) if axis == 0 else (c, a, b) if axis == 1 else (b, c, a)


@inline
def _largest(tiles: Array) -> uint16:
    largest = uint16(0)
    for row in tiles:
        for column in range(len(row)):
            largest = max(largest, row[column])
    return largest


@inline
def _fault(frame: Frame, hits: Hits, farthest: float32) -> int:
    """Why the frame cannot be fused, while the map is still untouched."""
    if farthest == 0:
        return NO_READINGS
    across = max(abs(frame.cx), abs(frame.width - frame.cx)) / frame.fx
    down = max(abs(frame.cy), abs(frame.height - frame.cy)) / frame.fy
    if min(farthest * np.sqrt(1 + across**2 + down**2), frame.max_range) > MAX_REACH:
        return TOO_FAR
    for worker in range(len(hits.table)):
        if is_full(hits_of(hits, worker)):
            return HITS_LOST
    return UNFINISHED


@inline
def _chunk_span(frame: Frame, axis: int, farthest: float32) -> tuple[int, int]:
    """Along one axis: the first chunk that the view can touch, and how many it can."""
    left, right = (
        -frame.cx / frame.fx * frame.right[axis],
        (frame.width - frame.cx) / frame.fx * frame.right[axis],
    )
    top, bottom = (
        -frame.cy / frame.fy * frame.down[axis],
        (frame.height - frame.cy) / frame.fy * frame.down[axis],
    )
    low = (frame.forward[axis] + min(left, right) + min(top, bottom)) * (farthest + 1)
    high = (frame.forward[axis] + max(left, right) + max(top, bottom)) * (farthest + 1)
    first = int(np.floor((frame.eye[axis] + max(min(low, 0), -frame.max_range) - 1) / CHUNK_SIDE))
    last = int(np.floor((frame.eye[axis] + min(max(high, 0), frame.max_range) + 1) / CHUNK_SIDE))
    return first, last - first + 1
