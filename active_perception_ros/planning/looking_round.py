"""Views that are taken to see a way to somewhere, when the way there is unseen."""

from itertools import pairwise

import numpy as np
from numpy.random import Generator

from active_perception_ros.arrays import Array
from active_perception_ros.gain.sight import Sight
from active_perception_ros.gain.targets import Targets
from active_perception_ros.planning.aiming import IMAGE_MARGIN, best_aims
from active_perception_ros.planning.progress import Progress
from active_perception_ros.planning.rig import Rig
from active_perception_ros.planning.surroundings import Surroundings
from active_perception_ros.robots.roadmap import Roadmap

_MOST_OBSTACLES = 200_000
_TARGETS = 256
_PLACES = 48


def looks_for_a_way(
    rig: Rig,
    around: Surroundings,
    progress: Progress,
    roadmap: Roadmap,
    goals: Array,
    random: Generator,
) -> tuple[Array, Array, Array]:
    """Poses that show the way to the first of the `goals`, which are nodes, that looks can open.

    Returns their nodes in `roadmap`, the poses, and the share of the unseen way that each shows.
    With fixed views, the robot only turns on the spot.
    """
    sight = Sight.past_surfaces(around.window, rig.camera)
    others = np.flatnonzero(np.isfinite(roadmap.lengths))[1:]
    places = np.r_[0, random.permutation(others)[: _PLACES * rig.views.may_wander]]
    for route in _hopeful_routes(goals, roadmap, around) if len(goals) else []:
        targets = _unseen_along(route, around, random)
        # What stayed unseen in full view will not show at a second try.
        was_tried = sight.from_poses(progress.taken, targets, IMAGE_MARGIN / 2).any(axis=0)
        if 2 * was_tried.sum() >= was_tried.size:
            continue
        visible = sight.from_positions(roadmap.nodes[places], targets) * ~was_tried
        poses, seen = best_aims(
            rig.robot, sight, roadmap.nodes[places], targets, visible, random, tries=6
        )
        is_useful = seen.any(axis=1) & ~progress.are_barred(poses, rig.views.bar_radius)
        if is_useful.any():
            return places[is_useful], poses[is_useful], (seen[is_useful] > 0).mean(axis=1)
    return np.empty(0, int), np.empty((0, 4, 4)), np.empty(0)


def _hopeful_routes(goals: Array, roadmap: Roadmap, surroundings: Surroundings) -> list[Array]:
    here = surroundings.here
    gaps = np.linalg.norm(roadmap.nodes[np.isfinite(roadmap.lengths)] - here, axis=1)
    if gaps.max() < surroundings.known.clearance:
        # It has yet to leave, which it can do only on the level.
        ways_out = surroundings.ways_out()
        ways_out = ways_out[surroundings.hoped.are_clear(here, ways_out)]
        return [np.array([here, way_out]) for way_out in ways_out]
    hopeful = Roadmap(
        surroundings.known, here, np.empty((0, 3)), roadmap.nodes[1:], surroundings.hoped
    )
    return [hopeful.route(goal) for goal in goals if np.isfinite(hopeful.lengths[goal])]


def _unseen_along(route: Array, surroundings: Surroundings, random: Generator) -> Targets:
    points = np.vstack(
        [
            surroundings.known.obstacles(start, end, _MOST_OBSTACLES)
            for start, end in pairwise(route)
        ]
    )
    points = points[random.choice(len(points), min(len(points), _TARGETS), replace=False)]
    return Targets.at(points)
