"""How well views are chosen. Run `python -m benchmarks.view_choice [PART ...]` for the tables."""

import sys
from collections.abc import Iterable
from typing import TextIO

from active_perception_ros.cli.output import markdown_table
from active_perception_ros.errors import InputError
from active_perception_ros.sim.comparison.runner import worker_pool
from active_perception_ros.warmup import compile_kernels
from benchmarks.choice import dome, ring, robustness, sphere, timing
from benchmarks.table import Row, judged

PARTS = {"ring": ring, "dome": dome, "sphere": sphere, "robustness": robustness, "timing": timing}


def run() -> list[Row]:
    """The figures that have a target. The tables behind them go to stderr."""
    return _measure(PARTS, sys.stderr)


def _measure(parts: Iterable[str], tables_to: TextIO) -> list[Row]:
    compile_kernels()
    figures = []
    with worker_pool() as pool:
        for part in parts:
            findings = PARTS[part].measure(pool)
            figures += findings.figures
            for caption, table in findings.tables.items():
                print(f"**{caption}**\n\n{markdown_table(table)}\n", file=tables_to, flush=True)
    return [
        {"figure": name, "measured": round(float(value), 2)} | judged(value, required, goal)
        for name, value, required, goal in figures
    ]


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(PARTS):
        sys.exit(f"unknown part {min(unknown)!r}; choose from {', '.join(PARTS)}")
    try:
        if rows := _measure(sys.argv[1:] or PARTS, sys.stdout):
            print(markdown_table(rows))
    except InputError as error:
        sys.exit(str(error))
