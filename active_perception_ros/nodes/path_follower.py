"""The simulated robot's motion. It has no ROS and no clock."""

import math
from collections import deque
from collections.abc import Iterable

from active_perception_ros.arrays import Array
from active_perception_ros.sensing.pose import interpolate_pose, turn_between


class PathFollower:
    """Flies straight from waypoint to waypoint, and turns towards `aim` as it goes."""

    def __init__(self, pose: Array, speed: float, turn_rate: float) -> None:
        self.pose = self.aim = pose
        self._speed, self._turn_rate = speed, turn_rate
        self._waypoints: deque[Array] = deque()
        self._has_path = False

    @property
    def is_moving(self) -> bool:
        is_aimed = (self.pose[:3, :3] == self.aim[:3, :3]).all()
        return self._has_path and (bool(self._waypoints) or not is_aimed)

    def follow(self, waypoints: Iterable[Array]) -> None:
        """No waypoints means stop, and the turn stops too."""
        self._waypoints = deque(waypoints)
        self._has_path = bool(self._waypoints)

    def advance(self, seconds: float) -> list[Array]:
        """Moves on, and returns the corners passed and the place reached."""
        if not self.is_moving:
            return []
        position, reach, trail = self.pose[:3, 3], self._speed * seconds, []
        while self._waypoints and reach > 0:
            gap = math.dist(position, self._waypoints[0])
            if gap <= reach:
                position = self._waypoints.popleft()
            else:
                position = position + (self._waypoints[0] - position) * reach / gap
            reach -= gap
            trail.append(position)
        left, turn = float(turn_between(self.pose, self.aim)), self._turn_rate * seconds
        is_last = left <= turn
        self.pose = (
            self.aim.copy() if is_last else interpolate_pose(self.pose, self.aim, turn / left)
        )
        self.pose[:3, 3] = position
        return trail
