"""The size of the kitchen map at 1 cm, by its own count and by the operating system's."""

import ctypes
import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.kitchen import load_kitchen
from benchmarks.table import Row, judged

PEERS_MB = {"wavemap_MB": 29, "Bonxai_MB": 71}
REQUIRED_MB, GOAL_MB = 29, 15


def run() -> list[Row]:
    # In a fresh process, so that what was measured before makes no difference.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        sizes = pool.submit(_megabytes).result()
    return [
        {"measure": name, "ours_MB": size, **PEERS_MB, **judged(size, REQUIRED_MB, GOAL_MB)}
        for name, size in sizes.items()
    ]


def _megabytes() -> dict[str, float]:
    kitchen = load_kitchen()
    kitchen.fuse(0.5)  # loads the kernels
    # Hand freed pages back, or the map would seem to grow into them for nothing.
    ctypes.CDLL(None).malloc_trim(0)
    before = _resident_bytes()
    voxels = kitchen.fuse(0.01)
    return {
        "nbytes": voxels.nbytes / 1e6,
        "resident growth, with fusion's buffers": (_resident_bytes() - before) / 1e6,
    }


def _resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
