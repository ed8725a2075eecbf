"""How the robot under the head is placed, and how it is moving."""

import math
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from active_perception_ros.arrays import Array
from active_perception_ros.errors import InputError
from active_perception_ros.gaze.trend import Trend
from active_perception_ros.kinematics.model import RobotModel
from active_perception_ros.kinematics.urdf import nearest_names

# A target that waits for its frame is refused again at every update.
_nearest_names = lru_cache(8)(nearest_names)


class Body:
    """Places the URDF's links from the joints, and outside frames from the root's pose in them."""

    def __init__(self, model: RobotModel, neck: tuple[str, ...]) -> None:
        self.joints: dict[str, float] = {}
        self.frames: dict[str, Trend] = {}
        self.motion = Trend()
        self._model = model
        parents = (model.urdf.joints[name].parent for name in neck)
        self._mount = min(parents, key=lambda link: len(model.lineage(link)))

    def observe_joints(self, time: float, positions: Mapping[str, float]) -> None:
        self.joints |= {name: at for name, at in positions.items() if math.isfinite(at)}
        self.motion.add(time, np.array([self.joints.get(name, 0) for name in self._model.joints]))

    def require(self, frame: str) -> None:
        if frame not in self.frames and frame not in self._model.urdf.links:
            near = _nearest_names(frame, (*self._model.links, *self.frames))
            raise InputError(
                f"the target's frame {frame[:80]!r} is not in the URDF, and neither odometry nor "
                f"TF links it to {self._model.root}; nearest: {near}"
            )

    def root_in(self, frame: str, time: float) -> Array:
        if frame in self.frames:
            return self.frames[frame].at(time)
        return np.linalg.inv(self._model.pose(frame, self.joints))

    def apparent(self, frame: str, points: Array, now: float, times: Array) -> Array:
        """Where points of `frame` at `times` will lie as the neck's mount sees them.

        They are given in the root link with the joints as they are, which is how aiming wants them.
        """
        points = np.column_stack([points, np.ones(len(points))])[..., None]
        link = frame
        if frame in self.frames:
            points = np.linalg.solve(self.frames[frame].ahead(now, times), points)
            link = self._model.root
        present = self._model.pose(self._mount, self.joints)
        for point, row in zip(points, self.motion.ahead(now, times).tolist(), strict=True):
            coming = zip(self._model.joints, row, strict=True)
            joints = {name: at for name, at in coming if name in self.joints}
            mount, holder = self._model.poses([self._mount, link], joints)
            point[:] = present @ np.linalg.solve(mount, holder @ point)
        return points[:, :3, 0]
