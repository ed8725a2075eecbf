"""Chooses views and their order together, by simulated annealing.

A route's cost is the time that it is expected to take: each leg counts by the chance that the scan
is still unfinished before it, and what the route leaves unseen counts as further legs. So a view
earns its place by its marginal gain against the detour that it adds.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, uint32
from numpy.random import Generator

from active_perception_ros.arrays import Array
from active_perception_ros.jit import claim, inline, kernel
from active_perception_ros.parallel import share_out, thread_count

_LONGEST = 16
_CHAINS_PER_START = 2
_MOVES = 4000
_NEIGHBOURS = 12
_HEAT = 0.03  # at first, as a share of the best cost

_ADD_ANY, _ADD_NEAR, _DROP, _REVERSE, _SWAP_ANY, _SWAP_NEAR = range(6)
_KINDS = 8  # the rest are `_SWAP_NEAR` too


class Problem(NamedTuple):
    seen: Array  # (views, targets) uint8
    times: (
        Array  # (views + 1, views) seconds to go to a view and take it; the last row is from here
    )
    may_lead: Array
    left: float  # the sum of what all the views together see
    enough: float  # with this much left, the scan is as likely finished as not
    further_leg: float  # seconds


def best_route(problem: Problem, starts: list[Array], random: Generator) -> Array:
    """The views of the best route found from any of `starts`."""
    routes = np.array([_packed(start) for start in starts * _CHAINS_PER_START])
    neighbours = np.ascontiguousarray(problem.times[:-1].argsort(axis=1)[:, :_NEIGHBOURS])
    draws = random.random((len(routes), _MOVES, 4), float32)
    counter = np.zeros(1, np.int64)

    def work(_: int) -> None:
        scratch, covered = np.zeros((2, _LONGEST + 1), np.int64), np.zeros_like(problem.seen[0])
        _anneal(problem, neighbours, draws, routes, scratch, covered, counter)

    share_out(work, min(thread_count(), len(routes)))
    return min(
        (route[1 : route[0] + 1] for route in routes), key=lambda views: cost_of(problem, views)
    )


def cost_of(problem: Problem, views: Array) -> float:
    return _cost(problem, _packed(views), np.zeros_like(problem.seen[0]))


def _packed(views: Array) -> Array:
    """A route as kernels keep it: its length, then its views, in a row of fixed size."""
    views = views[:_LONGEST]
    return np.array([len(views), *views, *[0] * (_LONGEST - len(views))], np.int64)


@kernel
def _anneal(
    problem: Problem,
    neighbours: Array,
    draws: Array,
    routes: Array,
    scratch: Array,
    covered: Array,
    counter: Array,
) -> None:
    """Replaces each of `routes` by the best that its chain meets."""
    current, trial = scratch[0], scratch[1]
    while True:
        chain = claim(counter, 0)
        if chain >= len(routes):
            return
        _copy(routes[chain], current)
        least = cost = _cost(problem, current, covered)
        for move, draw in enumerate(draws[chain]):
            _copy(current, trial)
            _mutate(trial, neighbours, draw)
            if not problem.may_lead[trial[1]]:
                continue
            tried = _cost(problem, trial, covered)
            heat = _HEAT * least * (1 - move / _MOVES) ** 2
            if tried < cost - heat * np.log(draw[3] + 1e-9):
                cost = tried
                _copy(trial, current)
            if cost < least:
                least = cost
                _copy(current, routes[chain])


@kernel
def _cost(problem: Problem, route: Array, covered: Array) -> float:
    covered[:] = 0
    cost, left, last = 0.0, problem.left, len(problem.seen)
    for view in route[1 : route[0] + 1]:
        cost += problem.times[last, view] * _unfinished(problem, left)
        row, total = problem.seen[view], uint32(0)
        for target in range(len(covered)):
            covered[target] = max(covered[target], row[target])
            total = uint32(total + covered[target])
        left, last = problem.left - total, view
    further_legs = _unfinished(problem, left) * (1 + np.log(1 + left / problem.enough))
    return cost + further_legs * problem.further_leg


@inline
def _unfinished(problem: Problem, left: float) -> float:
    return left / (left + problem.enough)


@inline
def _mutate(route: Array, neighbours: Array, draw: Array) -> None:
    length, kind = route[0], int(draw[0] * _KINDS)
    place = 1 + int(draw[1] * length)
    view = neighbours[route[place], int(draw[2] * neighbours.shape[1])]
    if kind in (_ADD_ANY, _SWAP_ANY):
        view = int(draw[2] * len(neighbours))
    if kind in (_ADD_ANY, _ADD_NEAR) and length < _LONGEST:
        place = 1 + int(draw[1] * (length + 1))
        for index in range(length, place - 1, -1):
            route[index + 1] = route[index]
        route[0], route[place] = length + 1, view
    elif kind == _DROP and length > 1:
        for index in range(place, length):
            route[index] = route[index + 1]
        route[0] = length - 1
    elif kind == _REVERSE:
        other = 1 + int(draw[2] * length)
        low, high = min(place, other), max(place, other)
        for step in range((high - low + 1) // 2):
            route[low + step], route[high - step] = route[high - step], route[low + step]
    else:
        route[place] = view


@inline
def _copy(source: Array, target: Array) -> None:
    for index in range(len(source)):
        target[index] = source[index]
