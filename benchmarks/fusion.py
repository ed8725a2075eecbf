"""Fusion on one thread, beside the best of OctoMap, Bonxai and wavemap in C++."""

from functools import partial

from benchmarks.kitchen import load_kitchen
from benchmarks.table import Row
from benchmarks.timing import beside_peer, best_ms

# By resolution: the best peer, its time in yardsticks, and the speed-ups to reach.
TARGETS = {
    0.05: ("Bonxai", 0.056, 2, 4),
    0.02: ("wavemap", 0.33, 3, 6),
    0.01: ("wavemap", 1.16, 3, 6),
}


def run() -> list[Row]:
    kitchen, rows = load_kitchen(), []
    for resolution, target in TARGETS.items():
        ours = best_ms(partial(kitchen.fuse, resolution)) / len(kitchen.frames)
        rows.append({"voxel_cm": 100 * resolution, **beside_peer(ours, *target)})
    return rows
