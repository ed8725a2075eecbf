"""What a second thread gives. It takes two idle cores to show."""

from functools import partial

from benchmarks import fusion, scoring
from benchmarks.kitchen import load_kitchen
from benchmarks.table import Row, judged
from benchmarks.timing import best_ms

REQUIRED, GOAL = 1.7, 1.9


def run() -> list[Row]:
    kitchen = load_kitchen()
    jobs = [
        ("fusion", resolution, partial(kitchen.fuse, resolution), len(kitchen.frames))
        for resolution in fusion.TARGETS
    ] + [
        (
            gain,
            resolution,
            partial(kitchen.score, kitchen.fuse(resolution), gain),
            len(kitchen.views),
        )
        for gain, resolution in scoring.TARGETS
    ]
    rows = []
    for name, resolution, work, count in jobs:
        one, two = (best_ms(work, threads) / count for threads in (1, 2))
        times = {"one_thread_ms": one, "two_threads_ms": two, "times_faster": one / two}
        rows.append(
            {
                "work": name,
                "voxel_cm": 100 * resolution,
                **times,
                **judged(one / two, REQUIRED, GOAL),
            }
        )
    return rows
