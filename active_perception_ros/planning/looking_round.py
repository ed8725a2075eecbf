"""Views that are taken to see a way to somewhere, when the way there is unseen."""

from itertools import pairwise

import numpy as np
from numpy.random import Generator

from active_perception_ros.arrays import Array
from active_perception_ros.gain.sight import Sight
from active_perception_ros.gain.targets import Targets
from active_perception_ros.planning.aiming import (
    IMAGE_MARGIN,
    best_aims,
    towards_any,
    towards_the_middle,
)
from active_perception_ros.planning.progress import Progress
from active_perception_ros.planning.reach import Reach
from active_perception_ros.planning.rig import Rig
from active_perception_ros.planning.surroundings import Surroundings
from active_perception_ros.robots.interface import Stances
from active_perception_ros.robots.roadmap import Roadmap

_MOST_OBSTACLES = 200_000
_TARGETS = 256
_PLACES = 48
_AIMS = 5
# An image's holes come and go. What stays unseen in full view so many times will never show.
_TRIES = 4


def looks_for_a_way(
    rig: Rig,
    around: Surroundings,
    progress: Progress,
    reach: Reach,
    goals: Array,
    random: Generator,
) -> tuple[Reach, Array] | None:
    """Looks that show the way to the first of the `goals`, stances of `reach`, that looks can open.

    Returns how to get to them, and the share of the unseen way that each shows, or 0 if it cannot
    be got to. With fixed views, the robot only turns on the spot.
    """
    sight = Sight.past_surfaces(around.window, rig.camera)
    known = Stances.joined(reach.stances, reach.waypoints).only(
        np.isfinite(reach.roadmap.lengths[1:])
    )
    others = random.permutation(known.poses[:, :3, 3])[: _PLACES * rig.views.may_wander]
    places = np.vstack([around.here, others])
    waypoints = known.only(random.permutation(len(known.poses))[: 4 * _PLACES])
    more = around.robot.looks(waypoints.only(slice(None if rig.views.may_wander else 0)), random)
    for route in _hopeful_routes(goals, reach, around) if len(goals) else []:
        targets = _unseen_along(route, around, random)
        tries = np.count_nonzero(
            sight.from_poses(progress.taken, targets, IMAGE_MARGIN / 2), axis=0
        )
        was_tried = tries >= (1 if progress.blind_frames > 1 else _TRIES)
        if 2 * was_tried.sum() >= was_tried.size:
            continue
        targets = targets.only(~was_tried)
        visible = sight.from_positions(places, targets)
        starts = [towards_any(places, targets, visible, random) for _ in range(_AIMS)]
        starts.append(towards_the_middle(places, targets, visible))
        poses, seen = best_aims(around.robot, sight, places, targets, visible, starts)
        stances, is_possible = around.robot.stances(poses[seen.any(axis=1)])
        stances = Stances.joined(stances, more)
        is_possible = np.r_[is_possible, np.ones(len(more.poses), bool)]
        looks = Reach(rig, around, progress, stances, is_possible, waypoints)
        shares = (sight.from_poses(stances.poses, targets, IMAGE_MARGIN) > 0).mean(
            axis=1
        ) * looks.is_reachable
        if shares.any():
            return looks, shares
    return None


def _hopeful_routes(goals: Array, reach: Reach, around: Surroundings) -> list[Array]:
    here, ways_out, roadmap = around.stance.nodes[0], around.ways_out().nodes, reach.roadmap
    hoped = around.hoped_on_the_way
    gone = np.linalg.norm(roadmap.nodes[np.isfinite(roadmap.lengths)] - here, axis=1).max()
    if len(ways_out) and gone < np.linalg.norm(ways_out[0] - here) / 4:
        # It has yet to leave, which it can do only by one of these. The best seen comes first.
        routes = [np.array([here, way]) for way in ways_out[hoped.are_clear(here, ways_out)]]
        return sorted(
            routes, key=lambda ends: len(around.known.obstacles(ends[0], ends[1], _MOST_OBSTACLES))
        )
    hopeful = Roadmap(around.known, here, roadmap.nodes[:0], roadmap.nodes[1:], hoped)
    return [hopeful.route(goal + 1) for goal in goals if np.isfinite(hopeful.lengths[goal + 1])]


def _unseen_along(route: Array, around: Surroundings, random: Generator) -> Targets:
    points = np.vstack(
        [around.known.obstacles(start, end, _MOST_OBSTACLES) for start, end in pairwise(route)]
    )
    return Targets.at(points[random.choice(len(points), min(len(points), _TARGETS), replace=False)])
