"""A whole route that sees what is left in the least expected time. Only its first view is taken."""

from typing import NamedTuple

import numpy as np
from numpy import float32, uint8, uint32

from active_perception_ros.arrays import Array
from active_perception_ros.jit import claim, inline, kernel
from active_perception_ros.parallel import share_out, thread_count
from active_perception_ros.planning.strategies.base import Options, Strategy

_LONGEST = 14
_MOST_OPTIONS = 256
_CHAINS = 4
_MOVES = 3000
_NEIGHBOURS = 12
_CLEARLY_BETTER = 0.03
_ENOUGH = 0.01
_POWER = 1.0
_TAIL = 1.0
_HEAT = 0.03
_CAP = 0.3
_FLOOR = 0.0


class Problem(NamedTuple):
    seen: Array
    times: Array  # (views + 1, views); the last row is from here
    neighbours: Array
    may_lead: Array
    total: float
    enough: float
    tail: float


class Tour(Strategy):
    def plan(self, options: Options) -> list[int]:
        weight = self.parameters.planner.cost_weight
        if weight == 0 or not options.seen.any():
            return [int(options.gains.argmax())]
        sums = options.seen.sum(axis=1, dtype=uint32)
        kept = np.union1d(np.argsort(-sums.astype(int))[:_MOST_OPTIONS], options.planned).astype(
            int
        )
        poses, seen = options.poses[kept], options.seen[kept]
        positions = poses[:, :3, 3]
        between = options.robot.travel_time(
            poses[:, None], poses, np.linalg.norm(positions[:, None] - positions, axis=2)
        )
        times = weight * np.vstack([between, options.travel[kept]]) + max(
            self.parameters.robot.view_time, 0.02 * weight * between.mean(), 1e-9
        )
        total = float(seen.max(axis=0).sum())
        may_lead = sums[kept] * options.area >= min(options.min_area, sums.max() * options.area)
        problem = Problem(
            seen,
            times,
            np.ascontiguousarray(np.argsort(between, axis=1)[:, :_NEIGHBOURS]),
            may_lead,
            total,
            min(_ENOUGH * (options.seen_area / options.area + total), total * _CAP),
            _TAIL * float(times[:-1].mean()),
        )
        tours = np.zeros((_CHAINS, 3, _LONGEST + 2), np.int64)
        tours[:, 0, :2] = 1, sums[kept].argmax()
        planned = np.searchsorted(kept, options.planned)[:_LONGEST]
        has_plan = len(planned) > 0 and may_lead[planned[0]]
        if has_plan:
            tours[0, 0, : len(planned) + 1] = len(planned), *planned
        before = tours[0, 0].copy()
        draws = options.random.random((_CHAINS, _MOVES, 4), float32)
        costs, counter = np.zeros((_CHAINS, 2)), np.zeros(1, np.int64)
        share_out(
            lambda _: _anneal(
                problem, draws, tours, costs, np.zeros(seen.shape[1], uint8), counter
            ),
            min(thread_count(), _CHAINS),
        )
        best = tours[costs[:, 1].argmin(), 2]
        if has_plan and costs[:, 1].min() > costs[0, 0] * (1 - _CLEARLY_BETTER):
            best = before
        return kept[best[1 : best[0] + 1]].tolist()


@kernel
def _anneal(
    problem: Problem, draws: Array, tours: Array, costs: Array, covered: Array, counter: Array
) -> None:
    while True:
        chain = claim(counter, 0)
        if chain >= len(tours):
            return
        current, trial, best = tours[chain, 0], tours[chain, 1], tours[chain, 2]
        costs[chain, 0] = costs[chain, 1] = cost = _cost(problem, current, covered)
        _copy(current, best)
        for move, draw in enumerate(draws[chain]):
            _copy(current, trial)
            _mutate(problem, trial, draw)
            if not problem.may_lead[trial[1]]:
                continue
            tried = _cost(problem, trial, covered)
            heat = _HEAT * costs[chain, 1] * (1 - move / draws.shape[1]) ** 2
            if tried < cost - heat * np.log(draw[3] + 1e-9):
                cost = tried
                _copy(trial, current)
                if cost < costs[chain, 1]:
                    costs[chain, 1] = cost
                    _copy(trial, best)


@inline
def _copy(source: Array, target: Array) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@inline
def _cost(problem: Problem, tour: Array, covered: Array) -> float:
    covered[:] = 0
    cost, left, last = 0.0, problem.total, len(problem.seen)
    for view in tour[1 : tour[0] + 1]:
        cost += problem.times[last, view] * (_FLOOR + _unfinished(problem, left))
        row, total = problem.seen[view], uint32(0)
        for target in range(len(covered)):
            covered[target] = max(covered[target], row[target])
            total = uint32(total + covered[target])
        left, last = problem.total - total, view
    return cost + problem.tail * _unfinished(problem, left) * (
        1 + T_LOG * np.log(1 + left / problem.enough)
    )


T_LOG = 1.0


@inline
def _unfinished(problem: Problem, left: float) -> float:
    ratio = (left / problem.enough) ** _POWER
    return ratio / (1 + ratio)


@inline
def _mutate(problem: Problem, tour: Array, draw: Array) -> None:
    length = tour[0]
    kind = int(draw[0] * 8)
    place = 1 + int(draw[1] * length)
    anywhere = int(draw[2] * len(problem.seen))
    nearby = problem.neighbours[tour[place], int(draw[2] * problem.neighbours.shape[1])]
    if kind < 2 and length < _LONGEST:
        place = 1 + int(draw[1] * (length + 1))
        for index in range(length, place - 1, -1):
            tour[index + 1] = tour[index]
        tour[0], tour[place] = length + 1, anywhere if kind == 0 else nearby
    elif kind == 2 and length > 1:
        for index in range(place, length):
            tour[index] = tour[index + 1]
        tour[0] = length - 1
    elif kind == 3:
        other = 1 + int(draw[2] * length)
        low, high = min(place, other), max(place, other)
        for step in range((high - low + 1) // 2):
            tour[low + step], tour[high - step] = tour[high - step], tour[low + step]
    else:
        tour[place] = anywhere if kind == 4 else nearby
