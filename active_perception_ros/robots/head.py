"""A camera that only pans and tilts."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from active_perception_ros.arrays import Array
from active_perception_ros.errors import InputError
from active_perception_ros.kinematics.aiming import Head, turning_axis
from active_perception_ros.kinematics.model import RobotModel
from active_perception_ros.mapping.window import Window
from active_perception_ros.robots.interface import Motion, Robot, Stances, State
from active_perception_ros.sensing.camera import Camera

FAR = 1e4  # metres to a point that stands for a direction
_GRID_STEP = np.radians(3)


class Neck:
    """The head's two joints, as the planner uses them, on a fixed stand or on a base."""

    def __init__(self, parameters: Any, model: RobotModel | None) -> None:
        if model is None:
            raise InputError("a head needs the robot's URDF: set robot.description")
        names = parameters.head
        self.head = Head(model, names.pan_joint, names.tilt_joint, names.optical_frame)
        self.moved_by = model.chain(names.optical_frame)
        self._rates = np.minimum(self.head.velocity, parameters.robot.turn_rate)

    def angles(self, joints: Mapping[str, float]) -> Array:
        return np.array([joints.get(name, 0.0) for name in self.head.names])

    def named(self, angles: Array) -> dict[str, float]:
        return dict(zip(self.head.names, angles.tolist(), strict=True))

    def root(self, state: State) -> Array:
        """The pose of the URDF's root link in the map."""
        return state.pose @ np.linalg.inv(self.head.pose(self.angles(state.joints), state.joints))

    def seconds(self, starts: Array, ends: Array) -> Array:
        return (abs(starts[:, None] - ends) / self._rates).max(axis=2)

    def sweep(self, joint: int, step: float) -> Array:
        """Angles from one limit of a joint to the other."""
        low, high = self.head.lower[joint], self.head.upper[joint]
        low, high = (low, high) if np.isfinite(high - low) else (-np.pi, np.pi)
        return np.linspace(low, high, 2 + int((high - low) / step))

    def grid(self, pans: Array, tilts: Array, joints: Mapping[str, float]) -> Array:
        """The camera's poses in the root link, for every pair of these angles."""
        at_zero = {**joints, **self.named(np.zeros(2))}
        turns = [
            turning_axis(self.head.model, name, at_zero).motions(angles)
            for name, angles in zip(self.head.names, (pans, tilts), strict=True)
        ]
        is_pan_first = self.moved_by.index(self.head.names[0]) < self.moved_by.index(
            self.head.names[1]
        )
        inner, outer = turns if is_pan_first else turns[::-1]
        return (inner[:, None] @ (outer @ self.head.pose(np.zeros(2), joints))).reshape(-1, 4, 4)


class PanTiltHead(Robot):
    """It has one node, where it stands, and is taken to be free to turn within its limits."""

    travels = False

    def __init__(self, parameters: Any, camera: Camera, model: RobotModel | None) -> None:
        super().__init__(parameters, camera, model)
        self._neck = Neck(parameters, model)
        self.joint_names = list(self._neck.head.names)

    def stance(self) -> Stances:
        return Stances(
            self.here.pose[None], np.zeros((1, 1)), self._neck.angles(self.here.joints)[None]
        )

    def place(self, positions: Array) -> Array:
        return np.broadcast_to(self.here.pose[:3, 3], positions.shape)

    def aim(self, positions: Array, directions: Array) -> Array:
        grid, axes = self._grid
        poses = grid[
            axes.query(directions / (np.linalg.norm(directions, axis=1, keepdims=True) + 1e-30))[1]
        ]
        poses[:, :3, 3] = positions
        return poses

    def stances(self, poses: Array) -> tuple[Stances, Array]:
        return self._towards(poses[:, :3, 3] + FAR * poses[:, :3, 2]), np.ones(len(poses), bool)

    def glance(self, target: Array) -> Stances:
        return self._towards(target[None])

    def space(self, window: Window, doubted: Array) -> "_OpenSpace":
        return _OpenSpace()

    def travel_time(self, starts: Stances, ends: Stances, lengths: Array) -> Array:
        return self._neck.seconds(starts.rest, ends.rest)

    def motion(self, route: Array, end: Stances) -> Motion:
        return Motion(np.empty((0, 3)), self.root, self._neck.named(end.rest[0]))

    @cached_property
    def root(self) -> Array:
        return self._neck.root(self.here)

    @cached_property
    def _grid(self) -> tuple[Array, KDTree]:
        """Poses all over its range, and a tree of their directions."""
        neck = self._neck
        poses = self.root @ neck.grid(
            neck.sweep(0, _GRID_STEP), neck.sweep(1, _GRID_STEP), self.here.joints
        )
        return poses, KDTree(poses[:, :3, 2])

    def _towards(self, points: Array) -> Stances:
        in_root = (points - self.root[:3, 3]) @ self.root[:3, :3]
        now = self._neck.angles(self.here.joints)
        angles, poses, _ = self._neck.head.angles_towards(in_root, self.here.joints, now)
        return Stances(self.root @ poses, np.zeros((len(points), 1)), angles)


class _OpenSpace:
    def are_clear(self, starts: Array, ends: Array) -> Array:
        return np.ones(np.broadcast(starts, ends).size, bool)

    def obstacles(self, start: Array, end: Array, most: int) -> Array:
        return np.empty((0, 3))
