"""The parts of `benchmarks.view_choice`. Each has `measure(pool) -> Findings`."""
