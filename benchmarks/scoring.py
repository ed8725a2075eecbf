"""View scoring on one thread, beside tight C++ loops on Bonxai's cached accessor."""

from functools import partial

from benchmarks.kitchen import load_kitchen
from benchmarks.table import Row
from benchmarks.timing import beside_peer, best_ms

# By gain and resolution: the peer, its time in yardsticks, and the speed-ups to reach.
TARGETS = {
    ("occlusion_aware", 0.05): ("Bonxai", 0.0245, 2, 4),
    ("occlusion_aware", 0.02): ("Bonxai", 0.028, 2, 4),
    ("unknown_count", 0.05): ("Bonxai", 0.037, 3, 6),
    ("unknown_count", 0.02): ("Bonxai", 0.116, 4, 10),
}


def run() -> list[Row]:
    kitchen, rows = load_kitchen(), []
    for (gain, resolution), target in TARGETS.items():
        ours = best_ms(partial(kitchen.score, kitchen.fuse(resolution), gain)) / len(kitchen.views)
        rows.append({"gain": gain, "voxel_cm": 100 * resolution, **beside_peer(ours, *target)})
    return rows
