"""The search's judgement, in invented worlds whose right answer is known."""

from concurrent.futures import Executor, Future
from types import SimpleNamespace

import numpy as np
import optuna
import pytest
from scipy.stats import ttest_rel

from active_perception_ros.errors import InputError
from active_perception_ros.planning.parameters import Parameters
from active_perception_ros.sim.tuning.cases import Case, Cases
from active_perception_ros.sim.tuning.outcome import Outcome
from active_perception_ros.sim.tuning.report import write_report
from active_perception_ros.sim.tuning.search import Search
from active_perception_ros.sim.tuning.study import open_study
from active_perception_ros.sim.tuning.verdict import Attempt, Findings

OWN = Parameters.from_dict({"region.min": [0, 0, 0], "region.max": [1, 1, 1]})
EVERY = [Case("cup", SimpleNamespace(parameters=OWN), None, None, seed) for seed in range(16)]
CASES = Cases(EVERY[:4], EVERY[4:8], EVERY[8:])
MARKUP = '<img src=x onerror="document.title=1">$title'


def run(reach, stop, coverage=1.0, contacts=0, state="complete"):
    return Outcome(state, contacts, [0.0, reach, stop], [0.3, coverage, coverage])


class World(Executor):
    def __init__(self, law):
        self.law, self.runs = law, []

    def submit(self, _, venue, meter, start, seed, setting, most_seconds):
        self.runs.append((seed, setting))
        job = Future()
        job.set_result(self.law(setting, seed))
        return job


def search(world, trials=12, study=None):
    return Search(study or optuna.create_study(), world, CASES, 0.95).run(trials)


def is_greedy(setting):
    return setting.get("planner.strategy") == "greedy"


def findings(before, after, mesh="cup"):
    runs = [(mesh, seed) for seed in range(len(before))]
    attempts = [Attempt({}, 9.0, None), Attempt({"stop.patience": 1}, None, "too slow")]
    return Findings(0.95, [mesh], 10.0, attempts, {"stop.patience": 2}, runs, before, after)


@pytest.mark.parametrize("seed_at_fault", [0, 3, 5])
@pytest.mark.parametrize(
    "fault", [{"coverage": 0.94}, {"contacts": 1}, {"state": "blocked"}, {"state": "cut_short"}]
)
def test_the_fastest_setting_loses_by_one_bad_run(fault, seed_at_fault):
    def law(setting, seed):
        if is_greedy(setting):
            return run(1, 2, **(fault if seed == seed_at_fault else {}))
        return run(5, 6) if "stop.patience" in setting else run(5, 20)

    assert search(World(law), trials=4).changes == {"stop.patience": 3}


def test_a_fault_in_a_held_back_run_keeps_the_users_values():
    def law(setting, seed):
        return run(1, 2, contacts=seed == 15) if is_greedy(setting) else run(5, 20)

    found = search(World(law), trials=4)

    assert is_greedy(found.chosen) and found.changes == {}
    assert "touched the mesh in 1 of 8 held-back runs. Your values are kept" in found.verdict()


def test_reaching_the_coverage_first_does_not_make_up_for_a_late_stop():
    found = search(World(lambda setting, _: run(4, 12) if is_greedy(setting) else run(5, 10)), 4)

    assert found.changes == {} and found.verdict().startswith("Found nothing better")


def test_trials_share_their_runs_and_hopeless_ones_get_only_two():
    world = World(lambda setting, _: run(9, 15) if is_greedy(setting) else run(5, 10))

    found = search(world, trials=40)

    def seeds(wanted):
        return {seed for seed, setting in world.runs if setting and is_greedy(setting) == wanted}

    assert (seeds(True), seeds(False)) == ({0, 1}, {0, 1, 2, 3})
    assert {name for each in found.attempts for name in each.setting} == {
        *("planner.strategy", "planner.utility", "planner.cost_weight", "gain.type"),
        *("stop.min_gain", "stop.patience", "stop.coverage"),
    }
    for each in found.attempts:
        OWN.updated(each.setting)


def test_a_search_that_is_resumed_mid_batch_ends_as_if_never_stopped(tmp_path):
    def law(setting, seed):
        return run(5, 10 + seed + abs(np.log(setting.get("planner.cost_weight", 1) / 3)))

    folder = tmp_path / "what? 100%"
    with open_study(folder, {"meshes": "a"}) as study:
        search(World(law), 10, study)
        with pytest.raises(InputError, match="another tune is at work"), open_study(folder, {}):
            pass
    stored = (folder / "study.sqlite3").read_bytes()
    refusal = pytest.raises(InputError, match="differs in its meshes; choose another --out")
    with refusal, open_study(folder, {"meshes": "b"}):
        pass
    assert (folder / "study.sqlite3").read_bytes() == stored

    with open_study(folder, {"meshes": "a"}) as study:
        assert search(World(law), 16, study) == search(World(law), 16)
        assert search(idle := World(law), 16, study).changes == search(World(law), 16).changes
    assert idle.runs == []


def test_another_file_in_the_studys_place_is_left_alone(tmp_path):
    (tmp_path / "study.sqlite3").write_text("mine")

    with pytest.raises(InputError, match="not a study"), open_study(tmp_path, {}):
        pass
    assert (tmp_path / "study.sqlite3").read_text() == "mine"


def test_a_saving_counts_only_if_a_paired_t_test_agrees():
    random, verdicts = np.random.default_rng(0), set()
    for _ in range(50):
        before = random.uniform(20, 40, 12)
        after = before - random.normal(2.5, 4, 12)
        test = ttest_rel(before, after)

        found = findings([run(t, t) for t in before], [run(t, t) for t in after])

        assert found.is_better == (test.pvalue < 0.05 and test.statistic > 0)
        verdicts.add(found.is_better)
    assert verdicts == {True, False}


@pytest.mark.parametrize(("short", "is_better"), [(1, False), (2, True)])
def test_a_slower_setting_wins_only_over_one_that_often_fails(short, is_better):
    before = [run(3, 3, 0.9 if index < short else 1.0) for index in range(8)]

    found = findings(before, [run(5, 6)] * 8)

    assert found.is_better == found.is_sound == is_better
    assert f"stopped short in {short} of 8" in found.verdict()


def test_the_page_shows_both_sides_and_keeps_users_text_as_text(open_page, tmp_path):
    found = findings([run(4, 19), run(6, 21)], [run(4, 5), run(6, 7)], MARKUP)
    write_report(found, OWN.to_dict(), tmp_path / "report.html", MARKUP)

    page = open_page(tmp_path / "report.html", "#curves .legend", "#history .point")

    before, after = (page.locator("#figures tr").nth(n).locator("td") for n in (1, 2))
    assert before.all_inner_texts()[:4] == ["before", "2/2", "5.0 ± 1.4", "20.0 ± 1.4"]
    assert after.all_inner_texts()[:4] == ["after", "2/2", "5.0 ± 1.4", "6.0 ± 1.4"]
    assert page.locator("#changes td").all_inner_texts() == ["stop.patience", "unset", "2"]
    assert page.title() == MARKUP and page.locator("img").count() == 0
