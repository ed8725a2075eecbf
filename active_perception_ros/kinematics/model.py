"""A robot's kinematics, by the names in its URDF."""

import math
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from active_perception_ros.arrays import Array
from active_perception_ros.errors import FileError, InputError
from active_perception_ros.kinematics.urdf import (
    MAX_BYTES,
    MOVABLE,
    Joint,
    Mimic,
    nearest_names,
    parse_urdf,
)

OPTICAL_IN_BODY = np.array([[0.0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


class RobotModel:
    """Poses are in the root link. `joints` are those that move and mimic no other.

    A joint left out of `positions` is at 0, or at its limit nearest 0. Floating and planar joints
    stay at their origins. `folder` is where meshes are looked for. Threads may share a model.
    """

    def __init__(self, urdf_text: str, folder: str | Path | None = None) -> None:
        import pinocchio  # slow to import, and a flyer needs none

        try:
            self.urdf = parse_urdf(urdf_text)
            self.pinocchio = pinocchio.buildModelFromXML(
                ElementTree.tostring(self.urdf.xml, encoding="unicode")
            )
        except (ValueError, RuntimeError, RecursionError) as error:
            raise InputError(f"the URDF is broken: {error}") from None
        self.folder = None if folder is None else Path(folder)
        self.root = self.urdf.root
        self.links = tuple(self.urdf.links)
        moving = [joint for joint in self.urdf.joints.values() if joint.kind in MOVABLE]
        self.joints = tuple(joint.name for joint in moving if joint.mimic is None)

        self._pin = pinocchio
        self._data = self.pinocchio.createData()
        self._lock = threading.Lock()
        self._neutral = pinocchio.neutral(self.pinocchio)
        self._frames = {
            link: self.pinocchio.getFrameId(link, pinocchio.FrameType.BODY) for link in self.links
        }
        self._above = {joint.child: joint for joint in self.urdf.joints.values()}
        self._rest = {
            name: min(max(0.0, joint.lower), joint.upper)
            for name, joint in self.urdf.joints.items()
        }
        self._drives = []
        for joint in moving:
            slot = self.pinocchio.joints[self.pinocchio.getJointId(joint.name)]
            drive = joint.mimic or Mimic(joint.name, 1.0, 0.0)
            self._drives.append((drive, slot.idx_q, slot.idx_v, joint.kind == "continuous"))

    @classmethod
    def from_file(cls, path: str | Path) -> "RobotModel":
        path = Path(path).expanduser()
        try:
            with path.open(encoding="utf-8-sig") as file:
                return cls(file.read(MAX_BYTES + 1), path.absolute().parent)
        except OSError as error:
            raise FileError(f"cannot read {path}: {error.strerror}") from None
        except UnicodeDecodeError:
            raise InputError(f"{path} is not UTF-8 text; save the URDF as UTF-8") from None
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def require_joint(self, name: str, parameter: str) -> None:
        if name in self.joints:
            return
        if (joint := self.urdf.joints.get(name)) is None:
            cause = "the URDF has no such joint"
        elif joint.mimic:
            cause = f"that joint only mimics {joint.mimic.leader}"
        else:
            cause = f"that joint is {joint.kind}"
        near = nearest_names(name, self.joints)
        raise InputError(f"{parameter} is {name[:80]!r}, but {cause}; nearest: {near}")

    def require_frame(self, name: str, parameter: str) -> None:
        if name not in self._frames:
            near = nearest_names(name, self.links)
            raise InputError(
                f"{parameter} is {name[:80]!r}, but the URDF has no such link; nearest: {near}"
            )

    def limits(self, names: Sequence[str]) -> tuple[Array, Array, Array]:
        """Lower, upper and velocity limits; infinite where the URDF sets none."""
        joints = [self.urdf.joints[name] for name in names]
        lower, upper, velocity = np.reshape(
            [(joint.lower, joint.upper, joint.velocity) for joint in joints], (-1, 3)
        ).T.copy()
        return lower, upper, velocity

    def lineage(self, frame: str) -> list[Joint]:
        """Every joint from the root to `frame`, the fixed and mimic ones too."""
        self.require_frame(frame, "the frame")
        joints = []
        while frame in self._above:
            joints.append(self._above[frame])
            frame = joints[-1].parent
        return joints[::-1]

    def chain(self, frame: str) -> list[str]:
        """Those of `joints` that move `frame`, from the root outwards."""
        drivers = (each.mimic.leader if each.mimic else each.name for each in self.lineage(frame))
        return [name for name in dict.fromkeys(drivers) if name in self.joints]

    def configuration(self, positions: Mapping[str, float]) -> Array:
        """Pinocchio's configuration vector."""
        q = self._neutral.copy()
        for (leader, multiplier, offset), index, _, is_continuous in self._drives:
            value = multiplier * positions.get(leader, self._rest[leader]) + offset
            if is_continuous:
                q[index : index + 2] = math.cos(value), math.sin(value)
            else:
                q[index] = value
        return q

    def poses(self, frames: Sequence[str], positions: Mapping[str, float]) -> Array:
        """(N, 4, 4), for the price of one pose."""
        ids, q = [self._frame_id(frame) for frame in frames], self.configuration(positions)
        with self._lock:
            self._pin.forwardKinematics(self.pinocchio, self._data, q)
            placed = [self._pin.updateFramePlacement(self.pinocchio, self._data, i) for i in ids]
            return np.array([each.homogeneous for each in placed]).reshape(-1, 4, 4)

    def pose(self, frame: str, positions: Mapping[str, float]) -> Array:
        return self.poses([frame], positions)[0]

    def optical_pose(self, frame: str, positions: Mapping[str, float]) -> Array:
        """A frame whose name lacks "optical" is taken to look along its x axis, with z up."""
        pose = self.pose(frame, positions)
        return pose if "optical" in frame.lower() else pose @ OPTICAL_IN_BODY

    def jacobian(self, frame: str, positions: Mapping[str, float], names: Sequence[str]) -> Array:
        """(6, n): the linear, then the angular velocity of `frame`, along the root's axes."""
        frame_id, q = self._frame_id(frame), self.configuration(positions)
        with self._lock:
            full = self._pin.computeFrameJacobian(
                self.pinocchio, self._data, q, frame_id, self._pin.LOCAL_WORLD_ALIGNED
            ).reshape(6, -1)
        columns = np.zeros((6, len(names)))
        for (leader, multiplier, _), _, index, _ in self._drives:
            if leader in names:
                columns[:, names.index(leader)] += multiplier * full[:, index]
        return columns

    def _frame_id(self, frame: str) -> int:
        self.require_frame(frame, "the frame")
        return self._frames[frame]
