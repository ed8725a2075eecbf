import numpy as np
import pytest

from active_perception_ros.planning.strategies.base import Options
from active_perception_ros.planning.strategies.tour import Tour
from active_perception_ros.registry import GAINS, STRATEGIES
from active_perception_ros.sensing.pose import turn_between

GREEDY = {"planner.strategy": "greedy"}


def places_in(poses, run):
    return [int(abs(poses - step.pose).sum(axis=(1, 2)).argmin()) for step in run.steps]


@pytest.mark.parametrize("strategy", STRATEGIES.names())
def test_every_strategy_completes_safely_and_repeats_no_fixed_view(scan, ring, strategy):
    poses, views = ring
    run = scan(views | {"planner.strategy": strategy}, start=poses[0])
    assert run.stop_reason == "complete"
    assert run.clearance >= 0.06
    assert len(set(places_in(poses, run))) == len(run.steps) > 2


@pytest.mark.parametrize("gain", GAINS.names())
def test_with_travel_free_the_highest_gain_comes_first(begun, ring, gain):
    poses, views = ring
    settings = {"gain.type": gain, "gain.rays": [20, 15], "planner.cost_weight": 0}
    planner = begun(views | GREEDY | settings, poses[0])
    assert planner.next_view().gain == planner.decision.gains.max() > 0


@pytest.mark.parametrize("weight", [0, 0.02, 0.5, 5])
@pytest.mark.parametrize("utility", ["linear", "normalised", "rate"])
def test_greedy_takes_the_best_utility(begun, ring, tmp_path, utility, weight):
    poses, views = ring
    # These are all a straight line away.
    file = tmp_path / "views.txt"
    file.write_text("\n".join(file.read_text().splitlines()[:4]))
    settings = {"planner.utility": utility, "planner.cost_weight": weight, "robot.speed": 0.5}
    planner = begun(views | GREEDY | settings, poses[0])
    view, options, gains = planner.next_view(), planner.decision.poses, planner.decision.gains
    lengths = np.linalg.norm(options[:, :3, 3] - poses[0, :3, 3], axis=1)
    costs = np.maximum(lengths / 0.5, turn_between(poses[0], options) / (np.pi / 2))
    utilities = {
        "linear": gains - weight * costs,
        "normalised": gains / gains.sum() - weight * costs / costs.sum(),
        "rate": gains / (weight * costs + 0.5),
    }
    best = utilities[utility].argmax()
    assert len(options) == 3
    assert view.pose == pytest.approx(options[best])
    assert view.cost == pytest.approx(costs[best] + 0.5)


def test_sweep_goes_through_the_file_in_order(scan, ring):
    poses, views = ring
    run = scan(views | {"planner.strategy": "sweep", "stop.max_views": 4}, start=poses[9])
    assert places_in(poses, run) == [9, 10, 11, 0, 1]


def test_spread_goes_farthest_from_all_that_were_taken(scan, ring):
    poses, views = ring
    settings = {"planner.strategy": "spread", "stop.max_views": 3, "stop.min_gain": 0}
    places = places_in(poses, scan(views | settings, start=poses[0]))
    assert places in ([0, 6, 3, 9], [0, 6, 9, 3])


def test_random_follows_its_seed(scan, ring):
    poses, views = ring
    settings = views | {"planner.strategy": "random", "stop.max_views": 3}
    first, again, other = (
        places_in(poses, scan(settings | {"planner.seed": seed}, start=poses[0]))
        for seed in (1, 1, 2)
    )
    assert first == again != other


@pytest.mark.parametrize(("is_watching", "first"), [(False, 0), (True, 1)])
def test_a_tour_stops_for_a_lesser_view_unless_it_sees_in_passing(make_planner, is_watching, first):
    """The lesser lies half way to the greater, and they show different things."""
    places, seen = np.array([5.0, 10.0]), np.zeros((2, 100), np.uint8)
    seen[0, :25], seen[1, 25:] = 200, 200
    options = Options(
        poses=np.tile(np.eye(4), (2, 1, 1)),
        gains=np.array([1.0, 3.0]),
        travel=places,
        order=places,
        seen=seen,
        area=1 / 5000,
        seen_area=1.0,
        is_worthwhile=np.ones(2, bool),
        planned=[],
        taken=np.eye(4)[None],
        between=lambda some: abs(places[some, None] - places[some]),
        random=np.random.default_rng(0),
        watches_on_the_way=is_watching,
    )
    assert Tour(make_planner().parameters).plan(options)[0] == first
