"""The angles of a neck, and of its eyes if it has any, that fixate a point."""

from collections.abc import Mapping

import numpy as np

from active_perception_ros.arrays import Array
from active_perception_ros.errors import InputError
from active_perception_ros.gaze.parameters import EyeParameters, GazeParameters
from active_perception_ros.kinematics.aiming import Head, require_turns, turning_axis
from active_perception_ros.kinematics.model import RobotModel


class Fixation:
    """`names` are the neck's pan and tilt, then each eye's, the left first."""

    def __init__(self, model: RobotModel, parameters: GazeParameters) -> None:
        head = parameters.head
        names = [head.pan_joint, head.tilt_joint]
        self._eyes: list[_Eye] = []
        if parameters.has_eyes:
            for side in ("left_eye", "right_eye"):
                self._eyes.append(_Eye(model, getattr(parameters, side), side, names))
                names += self._eyes[-1].names
        self.names = tuple(names)
        frame = head.optical_frame or self._eyes[0].frame
        self.neck = Head(model, head.pan_joint, head.tilt_joint, frame)
        if not head.optical_frame:
            left, right = (model.optical_pose(eye.frame, {}) for eye in self._eyes)
            self.neck.offset[:3, 3] = (right[:3, 3] - left[:3, 3]) @ left[:3, :3] / 2

    def angles(
        self, points: Array, joints: Mapping[str, float], near: Array, reluctance: float = 0.0
    ) -> tuple[Array, Array]:
        """For (N, 3) points in the root link: the angles, and by how much the worst camera misses.

        The neck faces the point as if the eyes were at rest, and the eyes do what is left.
        """
        others = {name: at for name, at in joints.items() if name not in self.names}
        neck, _, misses = self.neck.angles_towards(points, others, near[:2], reluctance)
        if not self._eyes:
            return neck, misses
        rows, misses = [], np.zeros(len(points))
        for index, point in enumerate(points):
            posture = others | dict(zip(self.neck.names, neck[index], strict=True))
            misses[index] = max(eye.turn(point, posture) for eye in self._eyes)
            rows.append([posture[name] for name in self.names])
        return np.array(rows), misses


class _Eye:
    def __init__(self, model: RobotModel, eye: EyeParameters, side: str, taken: list[str]) -> None:
        self._model, self.frame = model, eye.optical_frame
        model.require_frame(self.frame, f"{side}.optical_frame")
        require_turns(model, eye.pan_joint, f"{side}.pan_joint", self.frame)
        if eye.tilt_joint:
            require_turns(model, eye.tilt_joint, f"{side}.tilt_joint", self.frame)
        if eye.pan_joint in (*taken, eye.tilt_joint):
            raise InputError(f"{side}.pan_joint is {eye.pan_joint!r}, which is named twice")
        self.names = [eye.pan_joint]
        self._gimbal = None
        if eye.tilt_joint and eye.tilt_joint not in taken:
            self.names.append(eye.tilt_joint)
            self._gimbal = Head(model, eye.pan_joint, eye.tilt_joint, self.frame)

    def turn(self, point: Array, posture: dict[str, float]) -> float:
        """Adds this eye's angles to `posture`, and returns its miss."""
        if self._gimbal:
            angles, _, misses = self._gimbal.angles_towards(point, posture)
            posture.update(zip(self.names, angles[0], strict=True))
            return float(misses[0])
        posture[self.names[0]] = self._pan_towards(point, posture)
        camera = self._model.optical_pose(self.frame, posture)
        x, y, z = (point - camera[:3, 3]) @ camera[:3, :3]
        return float(np.arctan2(np.hypot(x, y), z))

    def _pan_towards(self, point: Array, posture: dict[str, float]) -> float:
        """Seen along the axis, the line of sight stays tangent to a circle round it."""
        joint = self._model.urdf.joints[self.names[0]]
        at_zero = posture | {joint.name: 0.0}
        centre, axis = turning_axis(self._model, joint.name, at_zero)
        camera = self._model.optical_pose(self.frame, at_zero)
        ahead = camera[:3, 2] - axis * (camera[:3, 2] @ axis)
        ahead /= np.linalg.norm(ahead) + 1e-12
        aside = np.cross(axis, ahead)
        x, y = (point - centre) @ ahead, (point - centre) @ aside
        sine = (camera[:3, 3] - centre) @ aside / (np.hypot(x, y) + 1e-12)
        angle = np.arctan2(y, x) - np.arcsin(np.clip(sine, -1, 1))
        return float(np.clip(angle, joint.lower, joint.upper))
