"""Where the robot may go: the map as it stands, and what may be assumed of the rest."""

import math
from functools import cached_property

import numpy as np
from numpy.random import Generator

from active_perception_ros.arrays import Array
from active_perception_ros.mapping.clearance import MARGIN, FreeSpace, Start
from active_perception_ros.mapping.voxel_map import VoxelMap
from active_perception_ros.planning.parameters import Parameters
from active_perception_ros.planning.progress import Progress
from active_perception_ros.sensing.camera import Camera
from active_perception_ros.sensing.pose import upright_pose, yaw_and_pitch

_EVERYWHERE = np.array([[-np.inf] * 3, [np.inf] * 3])
_WAYS_OUT = 12


def start_of(parameters: Parameters, camera: Camera, position: Array) -> Start:
    """A level camera sees least far up and down at the sides of its image."""
    left, right, top, bottom = camera.edges
    slope = max(min(-top, bottom), 0.05) / math.hypot(1, max(-left, right))
    derived = (parameters.robot.radius + MARGIN * parameters.resolution) / slope
    given = parameters.robot.start_clearance
    return Start(position, slope, derived if given is None else given)


class Surroundings:
    """A snapshot of the map round `points`, which must include wherever the robot might go."""

    def __init__(
        self,
        voxels: VoxelMap,
        parameters: Parameters,
        camera: Camera,
        progress: Progress,
        points: Array,
        room: float,
    ) -> None:
        """`room` is how far beyond `points` a path may swing."""
        self._parameters, self._progress = parameters, progress
        self.here = progress.here[:3, 3]
        self.start = start_of(parameters, camera, progress.start[:3, 3])
        self.region = np.array([parameters.region.min, parameters.region.max])
        workspace = parameters.workspace
        self._workspace = np.array([workspace.min, workspace.max]) if workspace.min else _EVERYWHERE
        points = np.vstack([points, self.here])
        self._box = np.array([points.min(axis=0) - room, points.max(axis=0) + room])
        beyond = parameters.robot.radius + 2 * MARGIN * voxels.resolution
        self.window = voxels.snapshot(
            self._box[0] - beyond,
            self._box[1] + beyond,
            free_codes=not parameters.gain.is_new_surface,
        )

    @cached_property
    def hoped(self) -> FreeSpace:
        """Unseen space outside the region is free, except under a floor or a table top."""
        doubted = [self.region]
        if (support := self._support_height()) is not None:
            doubted.append(np.array([_EVERYWHERE[0], [np.inf, np.inf, support]]))
        return self._space(np.array(doubted))

    @cached_property
    def known(self) -> FreeSpace:
        """What `robot.unknown_space` allows."""
        avoids = self._parameters.robot.unknown_space == "avoid"
        return self._space(_EVERYWHERE[None]) if avoids else self.hoped

    def covers(self, positions: Array) -> Array:
        """Whether the snapshot can answer for a robot at each."""
        return ((positions >= self._box[0]) & (positions <= self._box[1])).all(axis=1)

    def allows(self, positions: Array) -> Array:
        low, high = self._workspace
        return self.covers(positions) & ((positions >= low) & (positions <= high)).all(axis=1)

    def ways_out(self) -> Array:
        """Points on the robot's level, just past where its camera can see all of its height."""
        yaw, _ = yaw_and_pitch(self._progress.here[:3, 2])
        headings = upright_pose(self.here, yaw + np.arange(_WAYS_OUT) * math.tau / _WAYS_OUT, 0)[
            :, :3, 2
        ]
        distance = self.known.clearance * (1.5 + 1 / self.start.slope)
        points = np.vstack([self.here + headings * distance, self.here + headings * distance * 2])
        return points[self.allows(points)]

    def waypoints(self, count: int, random: Generator) -> Array:
        """Random points, and those likeliest to be clear: down the middle of the views taken."""
        taken = self._progress.taken[-32:]
        depths = np.linalg.norm(np.ptp(self._box, axis=0)) * np.array([0, 0.05, 0.1, 0.2, 0.3])
        ahead = taken[:, None, :3, 3] + depths[:, None] * taken[:, None, :3, 2]
        low, high = self._box.clip(*self._workspace)
        scattered = random.uniform(low, high, (count, 3))
        points = np.vstack([self.ways_out(), ahead.reshape(-1, 3), scattered])
        return points[self.allows(points)]

    def _space(self, doubted: Array) -> FreeSpace:
        return FreeSpace(self.window, self._parameters.robot.radius, doubted, self.here, self.start)

    def _support_height(self) -> float | None:
        """The top of a level surface that runs out of the region, below its centre.

        Such a surface goes on through the shadows and past the edges of the images.
        """
        window = self.window
        first, end = window.voxel_box(*self.region)
        occupied = window.occupied
        beside = ((occupied[:, :2] < first[:2] - 2) | (occupied[:, :2] > end[:2] + 1)).any(axis=1)
        highest = (first[2] + end[2]) / 2
        layers = np.bincount(occupied[beside, 2], minlength=1)
        # A wall puts the same few voxels in every layer.
        above = np.r_[layers, np.zeros(4)][4:]
        is_level = (layers - 3 * above > (end - first)[:2].prod() / 16) & (
            np.arange(len(layers)) < highest
        )
        if not is_level.any():
            return None
        return float(window.to_points(np.flatnonzero(is_level)[-1] + 1)[2])
