"""The search, the choice among its best, and the runs that judge that choice.

A batch of trials depends only on the batches before it. So the result is the same on any number
of workers, and however often the search is killed and resumed.
"""

import json
import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field

import optuna
from optuna.trial import FrozenTrial, TrialState

from active_perception_ros.sim.tuning import space
from active_perception_ros.sim.tuning.cases import Case, Cases
from active_perception_ros.sim.tuning.outcome import Outcome, Setting, mean_cost, run_case
from active_perception_ros.sim.tuning.verdict import Attempt, Findings

BATCH = 4
FIRST_RUNS = 2
# A trial is dropped once its first runs cost this much more than the best setting's did...
HOPELESS_TRIAL = 1.3
# ...and a run once it has lasted this many times the best setting's longest.
HOPELESS_RUN = 2.0
# A setting that only just reaches the target here would miss it elsewhere. So it must also see
# this share of the rest, wherever the user's own setting does.
MARGIN = 0.4


@dataclass
class _Entry:
    trial: optuna.Trial
    setting: Setting
    outcomes: list[Outcome] = field(default_factory=list)
    dropped: str | None = None  # why


class Search:
    """`on_run` is called after every run, with a few words on how things stand."""

    def __init__(
        self,
        study: optuna.Study,
        pool: Executor,
        cases: Cases,
        target: float,
        on_run: Callable[[str], object] = lambda status: None,
    ) -> None:
        self._study, self._pool, self._cases = study, pool, cases
        self._target, self._on_run = target, on_run
        self._status = "the file as it is"
        [self._own] = self._remembered([{}], cases.search)

    def run(self, trials: int) -> Findings:
        while len(done := self._study.trials) < trials:
            first = len(done) - len(done) % BATCH
            best = self._best_of(done[:first])
            self._status = f"{len(done)} of {trials} trials done" + (
                f", best {mean_cost(best, self._target):.1f} s" if best else ""
            )
            entries = self._ask(done[:first])[len(done) - first : trials - first]
            self._race(entries, best)
            for entry in entries:
                self._study.add_trial(self._finished(entry))

        self._status = "choosing among the best"
        chosen = self._choose(done[:trials])
        self._status = "held-back runs"
        held_back = self._cases.held_back
        before, *after = self._remembered([{}, chosen] if chosen else [{}], held_back)
        return Findings(
            self._target,
            tuned_on=list(dict.fromkeys(case.mesh for case in self._cases.search)),
            own_cost=mean_cost(self._own, self._target),
            attempts=[
                Attempt(each.user_attrs["setting"], each.value, each.user_attrs["dropped"])
                for each in done[:trials]
            ],
            chosen=chosen,
            runs=[(case.mesh, case.seed) for case in held_back],
            before=before,
            after=after[0] if after else [],
        )

    def _ask(self, history: list[FrozenTrial]) -> list[_Entry]:
        # Without the liar, the trials of a batch would be all but the same.
        sampler = optuna.samplers.TPESampler(
            seed=len(history), n_startup_trials=2 * BATCH, multivariate=False, constant_liar=True
        )
        scratch = optuna.create_study(sampler=sampler)
        scratch.add_trials(history)
        for guess in space.first_guesses(self._target)[len(history) :]:
            scratch.enqueue_trial(guess)
        parameters = self._cases.search[0].venue.parameters
        trials = (scratch.ask() for _ in range(BATCH))
        return [_Entry(each, space.suggest(each, parameters, self._target)) for each in trials]

    def _race(self, entries: list[_Entry], best: list[Outcome]) -> None:
        """A few runs of each, and then the rest for those that are still in it."""
        cases, target = self._cases.search, self._target
        limit = HOPELESS_RUN * max((each.time[-1] for each in best), default=math.inf)
        for some in (cases[:FIRST_RUNS], cases[FIRST_RUNS:]):
            racing = [entry for entry in entries if not entry.dropped]
            results = self._run([entry.setting for entry in racing], some, limit)
            for entry, outcomes in zip(racing, results, strict=True):
                entry.outcomes += outcomes
                count = len(entry.outcomes)
                is_slow = any(each.time[-1] > limit for each in outcomes)
                if best and count < len(cases):
                    bar = HOPELESS_TRIAL * mean_cost(best[:count], target)
                    is_slow |= mean_cost(entry.outcomes, target) > bar
                entry.dropped = "too slow" if is_slow else self._fault(entry.outcomes)

    def _fault(self, outcomes: list[Outcome]) -> str | None:
        target = self._target
        for outcome, own in zip(outcomes, self._own, strict=False):
            if fault := outcome.fault(target):
                return fault
            if outcome.coverage[-1] < target + MARGIN * (1 - target) <= own.coverage[-1]:
                return "left no margin"
        return None

    def _finished(self, entry: _Entry) -> FrozenTrial:
        cost = mean_cost(entry.outcomes, self._target)
        # The sampler ranks pruned trials by their last step and then its value: slow but sound
        # ones first, and then the faulty by how much they missed.
        missed = 1 - min(each.coverage[-1] for each in entry.outcomes)
        rank = {1: cost} if entry.dropped == "too slow" else {0: missed}
        runs = [] if entry.dropped else entry.outcomes
        return optuna.trial.create_trial(
            state=TrialState.PRUNED if entry.dropped else TrialState.COMPLETE,
            value=None if entry.dropped else cost,
            params=entry.trial.params,
            distributions=entry.trial.distributions,
            intermediate_values=rank if entry.dropped else {},
            user_attrs={"setting": entry.setting, "dropped": entry.dropped, "runs": runs},
        )

    def _best_of(self, trials: list[FrozenTrial]) -> list[Outcome]:
        """The runs of the best sound setting, which may be the user's; none if none is sound."""
        if ranked := self._ranked(trials):
            return _outcomes(ranked[0].user_attrs["runs"])
        return [] if self._fault(self._own) else self._own

    def _ranked(self, trials: list[FrozenTrial]) -> list[FrozenTrial]:
        """The sound trials that beat the user's setting, the best first."""
        bar = math.inf if self._fault(self._own) else mean_cost(self._own, self._target)
        better = [each for each in trials if each.value is not None and each.value < bar]
        return sorted(better, key=lambda each: each.value or 0)

    def _choose(self, trials: list[FrozenTrial]) -> Setting:
        """The best of many is partly lucky, so the leaders run again from new starts."""
        # Settings that differ only in a rule that never acted have the same runs and value.
        leaders = list({each.value: each for each in self._ranked(trials)[::-1]}.values())[::-1]
        for first in range(0, len(leaders), BATCH):
            batch = leaders[first : first + BATCH]
            results = self._remembered([t.user_attrs["setting"] for t in batch], self._cases.final)
            costs = {
                index: (trial.value or 0) + mean_cost(outcomes, self._target)
                for index, (trial, outcomes) in enumerate(zip(batch, results, strict=True))
                if not any(each.fault(self._target) for each in outcomes)
            }
            if costs:
                return batch[min(costs, key=costs.__getitem__)].user_attrs["setting"]
        return {}

    def _remembered(self, settings: list[Setting], cases: list[Case]) -> list[list[Outcome]]:
        """Whole runs, which the study keeps."""
        keys = [f"runs from seed {cases[0].seed} of {json.dumps(each)}" for each in settings]
        known = self._study.user_attrs
        new = {key: each for key, each in zip(keys, settings, strict=True) if key not in known}
        for key, outcomes in zip(new, self._run(list(new.values()), cases), strict=True):
            self._study.set_user_attr(key, outcomes)
            known[key] = outcomes
        return [_outcomes(known[key]) for key in keys]

    def _run(
        self, settings: list[Setting], cases: list[Case], most_seconds: float = math.inf
    ) -> list[list[Outcome]]:
        rows = [
            [
                self._pool.submit(run_case, venue, meter, start, seed, setting, most_seconds)
                for _, venue, meter, start, seed in cases
            ]
            for setting in settings
        ]
        results: list[list[Outcome]] = [[] for _ in rows]
        for row, outcomes in zip(rows, results, strict=True):
            for job in row:
                outcomes.append(job.result())
                self._on_run(self._status)
        return results


def _outcomes(stored: Sequence[Sequence]) -> list[Outcome]:
    return [Outcome(*each) for each in stored]
