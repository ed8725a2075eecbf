"""The planner: frames go in, views come out."""

import math
from dataclasses import replace
from pathlib import Path
from threading import Lock

import numpy as np
from numpy.typing import ArrayLike

from active_perception_ros.arrays import Array
from active_perception_ros.errors import InputError
from active_perception_ros.mapping.voxel_map import VoxelMap
from active_perception_ros.planning.deliberation import Deliberation
from active_perception_ros.planning.parameters import Parameters
from active_perception_ros.planning.progress import Progress, are_near
from active_perception_ros.planning.rig import Rig
from active_perception_ros.planning.surroundings import Surroundings, start_of
from active_perception_ros.planning.view import Decision, Stop, StopReason, View
from active_perception_ros.planning.views_file import read_views
from active_perception_ros.sensing.camera import Camera
from active_perception_ros.sensing.pose import rigid_pose

# A view is rejected once this many decisions in a row have not made the robot move.
_MOST_STALLS = 3


class Planner:
    """`observe` may run in one thread while `next_view` runs in another."""

    def __init__(
        self, parameters: Parameters, camera: Camera, voxels: VoxelMap | None = None
    ) -> None:
        """Goes on with `voxels`, or else with `map.file` if that exists."""
        self.parameters = parameters
        self.map = voxels or _open_map(parameters)
        self.decision: Decision | None = None
        self._fixed_poses = read_views(parameters.views.file) if parameters.views.file else None
        self._progress: Progress | None = None
        self._stop: Stop | None = None
        self._last_frame = np.eye(4)
        self._decided_at = self._last_frame, self._last_frame  # the robot's pose, and the frame's
        self._lock = Lock()
        self.camera = camera

    @classmethod
    def from_file(cls, path: str | Path, camera: Camera) -> "Planner":
        return cls(Parameters.from_file(path), camera)

    def observe(self, depth: Array, pose: ArrayLike) -> None:
        """Fuse a frame. One that was taken at the pending view completes it."""
        pose = rigid_pose(pose)
        has_readings = self.map.integrate(depth, self.camera, pose)
        with self._lock:
            progress = replace(self._progress or Progress.at(pose), here=pose)
            if progress.pending and (view := self.pending) and self.has_arrived(view, pose):
                progress = progress.arrived(progress.pending, view, has_readings)
                progress = progress.with_frame(view.pose, self.parameters)
            self._progress, self._last_frame = progress, pose

    def next_view(self, elapsed: float | None = None, pose: ArrayLike | None = None) -> View | None:
        """The view to take next, or None once the planner has stopped.

        `elapsed` is the caller's clock, for `stop.max_time`; without it, the views' costs are added
        up. `pose` is where the camera is, if it has moved since the last frame.
        """
        if self._stop:
            return None
        with self._lock:
            progress = self._progress = self._settled(pose)
        decision = self._decide(progress, elapsed)
        if isinstance(decision.outcome, Stop):
            self._stop = decision.outcome
            return None
        with self._lock:
            tour = decision.tour if len(decision.tour) else progress.tour
            self._progress = replace(self._begun(), pending=decision, tour=tour)
            self._decided_at = progress.here, self._last_frame
        return decision.outcome

    def advise(self, pose: ArrayLike | None = None) -> View | None:
        """What `next_view` would answer, without committing to it."""
        outcome = self._decide(self._settled(pose), None).outcome
        return outcome if isinstance(outcome, View) else None

    def reject(self, view: View) -> None:
        """The robot could not get there: bar the view and its neighbourhood for a while."""
        with self._lock:
            progress = self._begun()
            if view is self.pending:
                progress = progress.abandoned(view)
            self._progress = progress.barring(view, self._rig.views.bar_radius)

    def resume(self) -> None:
        """Go on after a stop, with fresh budgets and the same map."""
        with self._lock:
            self._stop = None
            if old := self._progress:
                self._progress = Progress(old.start, old.here, old.taken)

    def has_arrived(self, view: View, pose: Array) -> bool:
        return bool(are_near(view.pose, pose, self.parameters))

    def path_is_clear(self, view: View, position: Array) -> bool:
        """Whether the part of the path that lies ahead of `position` is still safe."""
        path = view.path
        if len(path) == 0:
            return True
        progress = self._begun()
        origin = progress.here.copy()
        origin[:3, 3] = path[0]
        space = Surroundings(
            self.map, self.parameters, self.camera, replace(progress, here=origin), path, 0
        ).known
        starts, legs = path[:-1], np.diff(path, axis=0)
        shares = np.einsum("ij,ij->i", position - starts, legs) / np.einsum("ij,ij->i", legs, legs)
        leg = np.linalg.norm(starts + shares.clip(0, 1)[:, None] * legs - position, axis=1).argmin()
        return bool(space.are_clear(starts[leg:], path[leg + 1 :]).all())

    @property
    def camera(self) -> Camera:
        """With the `sensor.*` parameters applied. Set it when the calibration changes."""
        return self._rig.camera

    @camera.setter
    def camera(self, camera: Camera) -> None:
        self._rig = Rig(self.parameters, camera, self._fixed_poses)

    @property
    def start_clearance(self) -> float:
        return start_of(self.parameters, self.camera, np.zeros(3)).reach

    @property
    def pending(self) -> View | None:
        """The view that was given, until a frame is taken at it or it is rejected."""
        decision = self._progress and self._progress.pending
        return decision.outcome if decision and isinstance(decision.outcome, View) else None

    @property
    def stop_reason(self) -> StopReason | None:
        return self._stop.reason if self._stop else None

    @property
    def stop_detail(self) -> str:
        return self._stop.detail if self._stop else ""

    @property
    def coverage(self) -> float | None:
        """The share of the visible surface seen, as estimated at the last decision."""
        return self.decision.coverage if self.decision else None

    @property
    def views_taken(self) -> int:
        return self._progress.views if self._progress else 0

    @property
    def distance(self) -> float:
        return self._progress.distance if self._progress else 0.0

    def _begun(self) -> Progress:
        if self._progress is None:
            raise InputError("the planner does not know where the robot is: call observe() first")
        return self._progress

    def _settled(self, pose: ArrayLike | None) -> Progress:
        """The progress to decide on: the last frame is remembered, a pending view given up."""
        progress = self._begun().with_frame(self._last_frame, self.parameters)
        if pose is not None:
            progress = replace(progress, here=rigid_pose(pose))
        if (view := self.pending) is None or progress.pending is None:
            return progress
        was_at, frame_then = self._decided_at
        if self._last_frame is not frame_then:
            has_stalled = are_near(was_at, progress.here, self.parameters)
            progress = replace(
                progress.attempted(progress.pending),
                stalls=(progress.stalls + 1) * bool(has_stalled),
            )
        if progress.stalls >= _MOST_STALLS:
            progress = progress.barring(view, self._rig.views.bar_radius)
        return progress.abandoned(view)

    def _decide(self, progress: Progress, elapsed: float | None) -> Decision:
        seconds = progress.seconds if elapsed is None else elapsed
        self.decision = Deliberation(self._rig, self.map, progress, seconds).decide()
        return self.decision


def _open_map(parameters: Parameters) -> VoxelMap:
    settings = parameters.map
    if not (settings.file and Path(settings.file).exists()):
        return VoxelMap(parameters.resolution, settings.hit_probability, settings.miss_probability)
    voxels = VoxelMap.load(settings.file)
    if not math.isclose(voxels.resolution, parameters.resolution):
        raise InputError(
            f"{settings.file} has a resolution of {voxels.resolution:g} m, "
            f"not {parameters.resolution:g}: set map.resolution to match, or name another map.file"
        )
    voxels.hit, voxels.miss = settings.hit_probability, settings.miss_probability
    return voxels
