"""Rows of results, their verdicts, and how they are printed."""

from typing import Any

Row = dict[str, Any]


def judged(value: float, required: float, goal: float) -> Row:
    """The columns that end a row. Better is whichever way `goal` lies from `required`."""
    better = 1 if goal > required else -1
    verdict = "MISSED"
    if better * value >= better * required:
        verdict = "goal met" if better * value >= better * goal else "met"
    return {"required": required, "goal": goal, "verdict": verdict}


def format_table(rows: list[Row]) -> str:
    names = list(dict.fromkeys(name for row in rows for name in row))
    lines = [
        [name.replace("_", " ") for name in names],
        *([_text(row.get(name)) for name in names] for row in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def _text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return "" if value is None else str(value)
