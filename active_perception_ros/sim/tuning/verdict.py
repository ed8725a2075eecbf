"""Whether the search's choice is really better, judged on the held-back runs alone."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from active_perception_ros.sim.tuning.outcome import Outcome, Setting, mean_cost

# Less is not worth a change, however steady.
LEAST_SAVING = 0.03
# Failing in this share of the runs, and more than once, is a setting's habit and not bad luck.
HABITUAL_FAULTS = 0.25


class Attempt(NamedTuple):
    setting: Setting
    cost: float | None  # None if it was dropped
    dropped: str | None  # why


class Measure(NamedTuple):
    heading: str
    of: Callable[[Outcome, float], float]
    factor: float = 1.0  # for display


MEASURES = {
    "time_to_coverage_s": Measure("time to {target} (s)", Outcome.time_to),
    "time_to_stop_s": Measure("time to stop (s)", lambda run, _: run.time[-1]),
    "cost_s": Measure("cost (s)", Outcome.cost),
    "views": Measure("views", lambda run, _: len(run.time)),
    "coverage": Measure("seen (%)", lambda run, _: run.coverage[-1], 100),
}


@dataclass(frozen=True)
class Findings:
    target: float
    tuned_on: list[str]
    own_cost: float  # of the user's setting, on the runs that were tuned on
    attempts: list[Attempt]
    chosen: Setting  # empty if nothing beat the user's there
    runs: list[tuple[str, int]]  # the mesh and seed of each held-back run
    before: list[Outcome]
    after: list[Outcome]  # of `chosen`

    @property
    def saving(self) -> tuple[float, float] | None:
        """The share of the cost that is saved, and half of its 95% interval, from paired runs."""
        if not self.after or not (whole := mean_cost(self.before, self.target)):
            return None
        pairs = zip(self.before, self.after, strict=True)
        shares = np.array([a.cost(self.target) - b.cost(self.target) for a, b in pairs]) / whole
        error = shares.std(ddof=1) / np.sqrt(len(shares))
        return float(shares.mean()), float(stdtrit(len(shares) - 1, 0.975) * error)

    @property
    def is_better(self) -> bool:
        if not self.after or self.faults(self.after):
            return False
        mean, doubt = self.saving or (0, 0)
        is_mended = self.faults(self.before).total() >= max(2, HABITUAL_FAULTS * len(self.before))
        return is_mended or mean > max(doubt, LEAST_SAVING)

    @property
    def changes(self) -> Setting:
        return self.chosen if self.is_better else {}

    @property
    def is_sound(self) -> bool:
        """Whether the values that are written passed every held-back run."""
        return self.is_better or not self.faults(self.before)

    @property
    def sides(self) -> dict[str, list[Outcome]]:
        sides = {"before": self.before, "after" if self.is_better else "rejected": self.after}
        return {name: outcomes for name, outcomes in sides.items() if outcomes}

    def faults(self, outcomes: list[Outcome]) -> Counter[str]:
        return Counter(filter(None, (each.fault(self.target) for each in outcomes)))

    def verdict(self) -> str:
        own = self._faults_in_words(self.before)
        mean, doubt = self.saving or (0, 0)
        saving = f"{abs(mean):.0%} ± {doubt:.0%} {'less' if mean >= 0 else 'more'} (95% interval)"
        if self.is_better:
            mended = f" It passed every run, where your values {own}." if own else ""
            return f"Better: the tuned setting costs {saving}.{mended}"
        if fault := self._faults_in_words(self.after):
            why = f"the best setting {fault}"
        elif self.after:
            why = f"the best setting costs {saving}, which is no clear gain"
        else:
            dropped = Counter(each.dropped or "not confirmed faster" for each in self.attempts)
            why = f"of the trials, {', '.join(f'{n} {why}' for why, n in dropped.most_common())}"
        warning = f" But they {own}; `simulate` shows such a run in full." if own else ""
        return f"Found nothing better: {why}. Your values are kept.{warning}"

    def about(self) -> str:
        meshes = list(dict.fromkeys(mesh for mesh, _ in self.runs))
        held_back = "starts and seeds" if meshes == self.tuned_on else ", ".join(meshes)
        return (
            f"{len(self.attempts)} trials on {', '.join(self.tuned_on)}. Mean ± standard deviation "
            f"over {len(self.runs)} runs on held-back {held_back}. "
            "Cost is the mean of the two times."
        )

    def figures(self, outcomes: list[Outcome]) -> dict[str, Any]:
        figures: dict[str, Any] = {"faults": dict(self.faults(outcomes))}
        for name, measure in MEASURES.items():
            values = np.array([measure.of(each, self.target) for each in outcomes], float)
            figures[name] = {"mean": values.mean(), "std": values.std(ddof=1)}
            figures[name] |= {"min": values.min(), "max": values.max()}
        return figures

    def rows(self) -> list[dict[str, str]]:
        rows = []
        for side, outcomes in self.sides.items():
            figures, count = self.figures(outcomes), len(outcomes)
            row = {"": side, "passed": f"{count - self.faults(outcomes).total()}/{count}"}
            for name, (heading, _, factor) in MEASURES.items():
                row[heading.format(target=f"{100 * self.target:g}%")] = " ± ".join(
                    f"{factor * figures[name][each]:.1f}" for each in ("mean", "std")
                )
            rows.append(row | {"contacts": str(sum(each.contacts for each in outcomes))})
        return rows

    def _faults_in_words(self, outcomes: list[Outcome]) -> str:
        faults = " and ".join(f"{fault} in {n}" for fault, n in self.faults(outcomes).items())
        return faults and f"{faults} of {len(outcomes)} held-back runs"


def in_words(value: object) -> str:
    return "unset" if value is None else str(value)
