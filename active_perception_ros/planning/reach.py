"""Which candidates the robot can get to, how, and why not the rest."""

import numpy as np
from numpy.random import Generator

from active_perception_ros.arrays import Array
from active_perception_ros.planning.progress import Progress
from active_perception_ros.planning.rig import Rig
from active_perception_ros.planning.surroundings import Surroundings
from active_perception_ros.planning.view import View
from active_perception_ros.robots.roadmap import Roadmap

# Generated views never run out, so a mover that refuses them all must be given up on.
_MOST_REJECTIONS = 30


class Reach:
    """Candidate i is node i + 1 of `roadmap`."""

    def __init__(
        self,
        rig: Rig,
        around: Surroundings,
        progress: Progress,
        poses: Array,
        waypoints: int,
        random: Generator,
    ) -> None:
        self._rig, self._progress = rig, progress
        positions = poses[:, :3, 3]
        self.roadmap = Roadmap(
            around.known, around.here, positions, around.waypoints(waypoints, random)
        )
        has_given_up = rig.views.may_wander and progress.rejections >= _MOST_REJECTIONS
        is_barred = progress.are_barred(poses, rig.views.bar_radius) | has_given_up
        never = {
            "outside the robot's limits": ~rig.robot.can_hold(poses),
            "outside the workspace": ~around.allows(positions),
            "near a rejected goal": is_barred,
            "too near a surface": ~around.hoped.are_clear(positions, positions),
        }
        not_yet = {
            "in unseen space": ~around.known.are_clear(positions, positions),
            "with no clear path": np.isinf(self.roadmap.lengths[1 : len(poses) + 1]),
        }
        faults = never | not_yet
        first_fault = np.argmax([*faults.values(), np.ones(len(poses), bool)], axis=0)
        self.is_reachable = first_fault == len(faults)
        self.needs_a_way = (first_fault >= len(never)) & ~self.is_reachable
        counts = np.bincount(first_fault, minlength=len(faults)).tolist()
        self.rejected = {
            cause: count for cause, count in zip(faults, counts, strict=False) if count
        }

    def travel(self, poses: Array, nodes: Array) -> tuple[Array, Array]:
        """The metres and seconds to poses at these nodes. The path in the end may be shorter."""
        lengths = self.roadmap.lengths[nodes]
        return lengths, self._rig.robot.travel_time(self._progress.here, poses, lengths)

    def view(self, pose: Array, node: int, gain: float, subject: Array) -> View:
        """`subject` is a point as far off as what the view is of."""
        parameters, robot = self._rig.parameters, self._rig.robot
        path = self.roadmap.path(node)
        length = np.linalg.norm(np.diff(path, axis=0), axis=1).sum()
        cost = robot.travel_time(self._progress.here, pose, length) + parameters.robot.view_time
        depth = max(float(np.linalg.norm(subject - pose[:3, 3])), parameters.position_tolerance)
        target = pose[:3, 3] + depth * pose[:3, 2]
        return View(
            pose.copy(),
            float(gain),
            float(cost),
            path if length > 0 else path[:0],
            target,
            robot.goal(pose),
        )
