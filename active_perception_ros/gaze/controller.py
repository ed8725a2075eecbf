"""Targets and joint positions in, head trajectories out. It has no ROS and no clock."""

import math
from collections.abc import Mapping
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from active_perception_ros.arrays import Array, finite_array
from active_perception_ros.errors import InputError
from active_perception_ros.gaze.body import Body
from active_perception_ros.gaze.drive import Drive
from active_perception_ros.gaze.fixation import Fixation
from active_perception_ros.gaze.parameters import GazeParameters
from active_perception_ros.gaze.track import MAX_GAP, Track
from active_perception_ros.gaze.trajectory import Limits, State, Trajectory
from active_perception_ros.gaze.trend import Trend
from active_perception_ros.kinematics.model import RobotModel
from active_perception_ros.sensing.pose import rigid_pose

MAX_MISS = math.radians(0.1)
MAX_AGE = 1.0
MAX_JOINT_SILENCE = 2.0
_FARTHEST = 1e9
_UNLIMITED_SPEED = 1.0  # for a joint to which the URDF gives no velocity limit
# The aim and its rate come from two moments within the first stretch of a trajectory.
_AHEAD = np.array([0.0, 0.07])
_STILL = 1e-3  # rad/s
_MAX_SWEEP = 0.5  # between those moments; more is a change of side
# Keeps a noisy target that is behind the head from swinging it between its stops.
_RELUCTANCE = 0.005


class Source(IntEnum):
    """Who asks. The first that has a target is obeyed."""

    USER = 0
    PLANNER = 1
    PLANNER_FALLBACK = 2


class GazeController:
    """Times are seconds on any one clock. Call `update` at a steady rate and after each target."""

    def __init__(self, model: RobotModel, parameters: GazeParameters) -> None:
        self.model, self._settings = model, parameters.target
        self._fixation = Fixation(model, parameters)
        self.names = self._fixation.names
        lower, upper, velocity = model.limits(self.names)
        cap = parameters.head.max_velocity
        velocity = (
            np.minimum(velocity, cap) if cap else np.nan_to_num(velocity, posinf=_UNLIMITED_SPEED)
        )
        self.drive = Drive(Limits(lower, upper, velocity, parameters.head.max_acceleration))
        self._body = Body(model, self.names)
        # `idle`, `waiting`, `fixating`, `tracking`, `out_of_reach` or `lost`.
        self.state = "idle"
        self.source: Source | None = None
        self.miss = 0.0  # radians by which the joints' limits keep the camera off the target
        self._tracks: dict[Source, Track] = {}
        self._heard = -math.inf
        self._reached = math.inf
        self._aimed: tuple[Track, Array] | None = None
        self._is_asked = False

    @property
    def frames(self) -> set[str]:
        """The frames that the targets are kept in."""
        return {track.frame for track in self._tracks.values()}

    @property
    def assumed_joints(self) -> list[str]:
        """Joints that the present aim depends on, but whose positions have never come."""
        if self.source not in self._tracks:
            return []
        frame = self._tracks[self.source].frame
        between = set(self.model.chain(self._fixation.neck.optical_frame))
        if frame in self.model.urdf.links:
            between ^= set(self.model.chain(frame))
        return sorted(between - self._body.joints.keys())

    def has_target(self, source: Source) -> bool:
        return source in self._tracks

    def observe_joints(self, time: float, positions: Mapping[str, float]) -> None:
        self._body.observe_joints(time, positions)

    def observe_root(self, frame: str, time: float, pose: ArrayLike, link: str = "") -> None:
        """The pose of `link`, by default the root, in a frame outside the robot, such as `odom`."""
        root_in_link = self._body.root_in(link or self.model.root, time)
        self._body.frames.setdefault(frame, Trend()).add(time, rigid_pose(pose) @ root_in_link)

    def look_at(
        self,
        point: ArrayLike,
        frame: str,
        now: float,
        stamp: float | None = None,
        joints: Mapping[str, float] | None = None,
        source: Source = Source.USER,
        fixed_frame: str | None = None,
    ) -> None:
        """A point seen at `stamp`, when the joints were at `joints`; by default, now.

        It moves with its frame. If the head moves that frame, it is pinned in `fixed_frame`
        instead, by default the root link, since chasing it would never end.
        """
        point = finite_array(point, (3,), "the target")
        if abs(point).max() > _FARTHEST:
            raise InputError(f"the target is more than {_FARTHEST:g} m away")
        self._body.require(frame)
        time = stamp if stamp is not None and now - MAX_AGE < stamp < now else now
        if frame in self.model.urdf.links and set(self.model.chain(frame)) & set(self.names):
            seen_from = self.model.pose(frame, self._body.joints if joints is None else joints)
            frame = fixed_frame or self.model.root
            point = (self._body.root_in(frame, time) @ seen_from)[:3] @ (*point, 1)

        if source != Source.USER or not self._continues_track(frame, time, point):
            self._tracks[source] = Track(frame, time, point)
        if source == Source.USER:
            self._heard = now
        self._is_asked |= source == min(self._tracks)

    def release(self, source: Source) -> None:
        """Forgets a target. If that leaves none, the next update stops the head."""
        self._tracks.pop(source, None)

    def repeat(self) -> None:
        """Makes the next update give a trajectory, as for a controller that has just started."""
        self._is_asked = True

    def update(self, now: float) -> Trajectory | None:
        """A trajectory that starts now and replaces the last, or None if the last still serves."""
        self._expire(now)
        was_aiming, self.source = self.source is not None, min(self._tracks, default=None)
        is_blind = now - self._body.motion.newest > MAX_JOINT_SILENCE
        if is_blind or not self._body.joints.keys() >= set(self.names):
            self.state = "waiting"
            return None
        measured = np.array([self._body.joints[name] for name in self.names])
        measured = self.drive.unwrapped(now, measured)
        if self.source is None:
            self.state, self.miss = "lost" if self.state == "lost" else "idle", 0.0
            return self.drive.stop(now, measured) if was_aiming else None

        track = self._tracks[self.source]
        is_new = self._aimed is None or self._aimed[0] is not track
        aim = self._aim(track, now, measured)
        trajectory = self.drive.steer(now, aim, measured, self._is_asked or is_new)
        self._is_asked = False
        if is_new:
            self._reached = self.drive.arrival
        is_tracking = self._is_live(track, now)
        self.state = "tracking" if is_tracking else "fixating"
        if self.miss > MAX_MISS:
            self.state = "out_of_reach"
        return trajectory

    def _continues_track(self, frame: str, time: float, point: Array) -> bool:
        track = self._tracks.get(Source.USER)
        if track is None or track.frame != frame:
            return False
        camera = self.model.pose(self._fixation.neck.optical_frame, self._body.joints)
        return track.absorb(time, point, self._body.root_in(frame, time)[:3] @ camera[:, 3])

    def _expire(self, now: float) -> None:
        """A stream that falls silent is lost. A lone target is held until another is waiting."""
        track = self._tracks.get(Source.USER)
        if track is None or now - self._heard < self._settings.timeout:
            return
        if track.is_stream:
            # The head finishes its turn to where the target was last seen.
            self.release(Source.USER)
            self.state, self.source = "lost", None
        elif len(self._tracks) > 1 and now - self._reached > self._settings.timeout:
            self.release(Source.USER)

    def _is_live(self, track: Track, now: float) -> bool:
        return track.is_stream and now - self._heard < MAX_GAP

    def _aim(self, track: Track, now: float, measured: Array) -> State:
        times = now + self._settings.lead + _AHEAD
        is_predicted = self._settings.predict and self._is_live(track, now)
        points = track.predict(times) if is_predicted else np.array([track.point] * len(times))
        points = self._body.apparent(track.frame, points, now, times)
        near, reluctance = measured, 0.0
        if self._aimed and self._aimed[0] is track:
            near, reluctance = self._aimed[1], _RELUCTANCE
        (soon, later), misses = self._fixation.angles(points, self._body.joints, near, reluctance)
        self._aimed, self.miss = (track, soon), float(misses[0])
        rate = (later - soon) / (_AHEAD[1] - _AHEAD[0])
        if abs(rate).max() < _STILL or abs(later - soon).max() > _MAX_SWEEP:
            rate = 0 * rate
        return State(soon, rate)
