"""Prepares codes for the walk: above all, which blocks a ray may cross in one step."""

from enum import Flag, auto

import numpy as np
from numpy import uint8, uint32

from active_perception_ros.arrays import Array
from active_perception_ros.gain.walk import Grid
from active_perception_ros.mapping.codes import EVEN, MOST_FREE, UNKNOWN
from active_perception_ros.mapping.store import BLOCK, BLOCK_VOXELS
from active_perception_ros.mapping.window import Window

NO_BLOCKERS = Grid(np.zeros((0, 0, 0), uint32), np.zeros((0, 0), uint8))


class Detail(Flag):
    """What a gain needs to know of the voxels that it crosses. The less, the faster."""

    NONE = 0
    FREE_CODES = auto()  # else one free voxel is as good as another
    UNKNOWN_PLACES = auto()  # else a run of unknown voxels may come as one step


def map_grid(window: Window, detail: Detail) -> Grid:
    lowest, highest = window.extremes.take(window.table, axis=0).transpose(3, 0, 1, 2)
    slots = window.table
    is_free = window.free_blocks()
    if Detail.FREE_CODES in detail:
        is_free &= lowest == highest
    else:
        slots = np.where(is_free, uint32(MOST_FREE), slots)
    jumps = is_free if Detail.UNKNOWN_PLACES in detail else is_free | (highest == UNKNOWN)
    return Grid(slots << uint32(1) | jumps, window.pool)


def blocker_grid(window: Window, low: Array, high: Array) -> Grid:
    """For rays on their way to a box of voxels: only what is occupied outside it matters."""
    if ((window.occupied >= low) & (window.occupied < high)).all():
        return NO_BLOCKERS
    has_surface = (window.extremes[:, 1] > EVEN)[window.table]
    return Grid(
        np.where(has_surface, window.table << uint32(1), uint32(MOST_FREE << 1 | 1)), window.pool
    )


def dense_grid(codes: Array) -> Grid:
    """Blocks of zeros are crossed in one step."""
    codes = np.pad(codes, [(0, -length % BLOCK) for length in codes.shape])
    across, down, deep = shape = tuple(length // BLOCK for length in codes.shape)
    # Moving eight bytes at a time makes the transpose eight times quicker.
    rows = codes.view(np.uint64).reshape(across, BLOCK, down, BLOCK, deep).transpose(0, 2, 4, 1, 3)
    rows = np.ascontiguousarray(rows).reshape(-1, BLOCK_VOXELS // BLOCK)
    table = np.arange(len(rows), dtype=uint32) << uint32(1) | ~rows.any(axis=1)
    return Grid(table.reshape(shape), rows.view(uint8))
