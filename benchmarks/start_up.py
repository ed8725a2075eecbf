"""The planner node's start, against its targets."""

from benchmarks.node_start import measure
from benchmarks.table import Row, judged

REQUIRED_SECONDS, GOAL_SECONDS = 3, 1.5


def run() -> list[Row]:
    seconds = measure()
    return [{"ours_s": seconds, **judged(seconds, REQUIRED_SECONDS, GOAL_SECONDS)}]
