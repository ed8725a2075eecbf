"""One decision: survey what is left, propose views, find ways to them, and choose or stop."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from active_perception_ros.arrays import Array
from active_perception_ros.gain.sight import Sight
from active_perception_ros.gain.targets import Targets
from active_perception_ros.mapping.codes import UNKNOWN
from active_perception_ros.mapping.voxel_map import VoxelMap
from active_perception_ros.planning import stopping
from active_perception_ros.planning.candidates import FixedViews, GeneratedViews
from active_perception_ros.planning.looking_round import looks_for_a_way
from active_perception_ros.planning.parameters import Parameters
from active_perception_ros.planning.progress import Progress
from active_perception_ros.planning.strategies.base import Options, Strategy
from active_perception_ros.planning.surroundings import Surroundings
from active_perception_ros.planning.survey import Survey
from active_perception_ros.planning.view import Decision, Stop, View
from active_perception_ros.registry import GAINS
from active_perception_ros.robots.base import Robot
from active_perception_ros.robots.roadmap import Roadmap
from active_perception_ros.sensing.camera import Camera

_WAYPOINTS, _WAYPOINTS_WHEN_STUCK = 64, 3000
# The robot looks for a way when the best view in reach promises less than this share of the best.
_SETTLE_FOR = 0.25
_MOST_LOOKS_ROUND = 24
_MOST_REJECTIONS = 30


class Setup(NamedTuple):
    """What stays the same from one decision to the next."""

    parameters: Parameters
    camera: Camera
    robot: Robot
    views: FixedViews | GeneratedViews
    strategy: Strategy


class Deliberation:
    """Has no side effects, and the same inputs give the same `decide()`."""

    def __init__(self, setup: Setup, voxels: VoxelMap, progress: Progress, seconds: float) -> None:
        self._setup, self._progress, self._seconds = setup, progress, seconds
        parameters, camera, _, views, _ = setup
        self._random = np.random.default_rng(
            [parameters.planner.seed, progress.views, len(progress.bars)]
        )
        room = 5 * parameters.robot.radius + np.ptp(views.extent, axis=0).max() / 8
        self._around = Surroundings(voxels, parameters, camera, progress, views.extent, room)
        viewpoints = voxels.viewpoints.including(camera, progress.taken, voxels.resolution)
        self._survey = Survey(
            self._around.window, self._around.region, camera, viewpoints, self._random
        )
        self._candidates = views.propose(self._survey, self._around, progress, self._random)
        self._areas = self._survey.area(self._candidates.seen)
        self._least = stopping.least_worthwhile(parameters.stop, self._survey)
        self._is_worthwhile = (self._areas >= self._least) & (
            (self._areas > 0) | (parameters.stop.min_gain == 0)
        )
        self._find_ways(_WAYPOINTS)

    def decide(self) -> Decision:
        rules = self._setup.parameters.stop
        is_wanted = self._is_worthwhile & self._is_plausible
        if rules.coverage and self._coverage >= rules.coverage:
            return self._decision(
                Stop(
                    "complete",
                    f"The estimated coverage reached stop.coverage ({rules.coverage:g}).",
                )
            )
        if not is_wanted.any():
            if self._progress.poor_views + 1 < rules.patience and self._is_reachable.any():
                return replace(self._choose(self._is_reachable), is_poor=True)
            return self._decision(stopping.nothing_worth_seeing(self._survey, self._least))

        best = self._areas[is_wanted].max()
        if not (is_wanted & self._is_reachable).any():
            self._find_ways(_WAYPOINTS_WHEN_STUCK)
        in_reach = self._areas[is_wanted & self._is_reachable].max(initial=-1)
        if in_reach < _SETTLE_FOR * best and (look := self._look_round(is_wanted, in_reach)):
            return look
        if in_reach < 0:
            return self._decision(stopping.out_of_reach(best, self._rejected))
        # Fixed views run out; generated ones would not, unless each must show something.
        return self._choose(self._is_reachable & (is_wanted | (not self._setup.views.may_wander)))

    def _find_ways(self, waypoints: int) -> None:
        poses, around, views = self._candidates.poses, self._around, self._setup.views
        positions = poses[:, :3, 3]
        self._roadmap = Roadmap(
            around.known, around.here, positions, around.waypoints(waypoints, self._random)
        )
        self._lengths = self._roadmap.lengths[1 : len(poses) + 1]
        has_given_up = views.may_wander and self._progress.rejections >= _MOST_REJECTIONS
        faults = {
            "outside the robot's limits": ~self._setup.robot.can_hold(poses),
            "outside the workspace": ~around.allows(positions),
            "near a rejected goal": self._progress.are_barred(poses, views.bar_radius)
            | has_given_up,
            "too near a surface or unseen part of the region": ~around.hoped.are_clear(
                positions, positions
            ),
            "in unseen space": ~around.known.are_clear(positions, positions),
            "with no clear path": np.isinf(self._lengths),
        }
        first_fault = np.argmax([*faults.values(), np.ones(len(poses), bool)], axis=0)
        self._is_reachable = first_fault == len(faults)
        self._needs_a_way = (first_fault >= len(faults) - 2) & ~self._is_reachable
        counts = np.bincount(first_fault, minlength=len(faults)).tolist()
        self._rejected = {
            cause: count for cause, count in zip(faults, counts, strict=False) if count
        }

    @cached_property
    def _is_plausible(self) -> Array:
        """A generated view in unseen space behind seen surface is probably in the floor or a wall.

        What shows only from such places, like the base of an object, is not left to be seen.
        """
        positions, window = self._candidates.poses[:, :3, 3], self._around.window
        is_plausible = (
            self._is_reachable | (not self._setup.views.may_wander) | (self._survey.seen_area == 0)
        )
        is_plausible |= window.codes_at(positions) != UNKNOWN
        doubtful = positions[~is_plausible]
        if len(doubtful):
            camera = replace(self._setup.camera, min_range=0, max_range=1e9)
            targets = Targets.at(doubtful)
            in_sight = Sight.past_surfaces(window, camera).from_positions(
                self._progress.taken[:, :3, 3], targets
            )
            is_plausible[~is_plausible] = in_sight.any(axis=0)
        return is_plausible

    @cached_property
    def _coverage(self) -> float:
        return self._survey.coverage(self._candidates.seen[self._is_plausible])

    def _choose(self, is_eligible: Array) -> Decision:
        parameters, camera, robot, _, strategy = self._setup
        candidates, progress, survey = self._candidates, self._progress, self._survey
        chosen = np.flatnonzero(is_eligible)
        travel, fits, stop = self._moves(candidates.poses[chosen], chosen + 1)
        if not (fits & (self._is_worthwhile[chosen] | ~self._is_worthwhile[chosen].any())).any():
            return self._decision(stop)
        chosen, travel = chosen[fits], travel[fits]
        poses, gains = candidates.poses[chosen], self._areas[chosen]
        if parameters.gain.type not in (None, "new_surface"):
            gain = GAINS.load(parameters.gain.type)(
                self._around.window, survey.voxel_box, camera, parameters.gain.rays
            )
            gains = gain.score(poses)
        planned = [
            int(abs(poses - pose).sum(axis=(1, 2)).argmin())
            for pose in progress.tour
            if (poses[:, :3, 3] == pose[:3, 3]).all(axis=1).any()
        ]
        plan = strategy.plan(
            Options(
                poses,
                gains,
                travel,
                candidates.order[chosen],
                candidates.seen[chosen],
                survey.unit_area,
                survey.seen_area,
                self._least,
                planned,
                progress.taken,
                robot,
                self._random,
            )
        )
        first = plan[0]
        view = self._view(
            poses[first], chosen[first] + 1, gains[first], candidates.seen[chosen[first]] > 0
        )
        return replace(self._decision(view), poses=poses, gains=gains, tour=poses[plan])

    def _look_round(self, is_wanted: Array, in_reach: float) -> Decision | None:
        parameters, camera, robot, views, _ = self._setup
        goals = np.flatnonzero(
            is_wanted & self._needs_a_way & (self._areas * _SETTLE_FOR > in_reach)
        )
        if (
            parameters.robot.unknown_space != "avoid"
            or len(goals) == 0
            or self._progress.looks_round >= _MOST_LOOKS_ROUND
        ):
            return None
        goals = goals[np.argsort(-self._areas[goals])[:8]] + 1
        nodes, poses, shares = looks_for_a_way(
            goals,
            self._roadmap,
            self._around,
            self._progress,
            robot,
            camera,
            views.may_wander,
            self._random,
        )
        is_useful = (shares > 0) & ~self._progress.are_barred(poses, views.bar_radius)
        if not is_useful.any():
            return None
        nodes, poses, shares = nodes[is_useful], poses[is_useful], shares[is_useful]
        travel, fits, stop = self._moves(poses, nodes)
        if not fits.any():
            return self._decision(stop)
        best = np.argmax(fits * shares**2 / (travel + parameters.robot.view_time + 1e-9))
        return replace(
            self._decision(self._view(poses[best], nodes[best], 0.0)), is_look_round=True
        )

    def _moves(self, poses: Array, nodes: Array) -> tuple[Array, Array, Stop]:
        """The travel time to each pose, and `within_budget` of them."""
        parameters, lengths = self._setup.parameters, self._roadmap.lengths[nodes]
        travel = self._setup.robot.travel_time(self._progress.here, poses, lengths)
        costs = travel + parameters.robot.view_time
        return travel, *stopping.within_budget(
            parameters.stop, self._progress, self._seconds, lengths, costs
        )

    def _view(self, pose: Array, node: int, gain: float, is_seen: Array | None = None) -> View:
        parameters, robot = self._setup.parameters, self._setup.robot
        path = self._roadmap.path(node)
        length = np.linalg.norm(np.diff(path, axis=0), axis=1).sum()
        cost = robot.travel_time(self._progress.here, pose, length) + parameters.robot.view_time
        points = (
            self._survey.targets.points[is_seen]
            if is_seen is not None and is_seen.any()
            else self._around.region
        )
        depth = np.linalg.norm(points.mean(axis=0) - pose[:3, 3])
        target = pose[:3, 3] + max(depth, parameters.position_tolerance) * pose[:3, 2]
        return View(
            pose.copy(),
            float(gain),
            float(cost),
            path if length > 0 else path[:0],
            target,
            robot.goal(pose),
        )

    def _decision(self, outcome: View | Stop) -> Decision:
        reachable = self._is_reachable
        return Decision(
            outcome,
            self._coverage,
            self._candidates.poses[reachable],
            self._areas[reachable],
            self._rejected,
        )
