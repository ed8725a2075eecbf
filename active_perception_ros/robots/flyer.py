"""A camera that flies in straight lines, and turns while it travels."""

import numpy as np

from active_perception_ros.arrays import Array
from active_perception_ros.robots.base import Robot
from active_perception_ros.sensing.pose import (
    OPTICAL_IN_BODY,
    turn_between,
    upright_pose,
    yaw_and_pitch,
)

# For views that were typed with few decimals.
_PITCH_TOLERANCE = 0.01


class Flyer(Robot):
    def aim(self, positions: Array, directions: Array) -> Array:
        yaw, pitch = yaw_and_pitch(directions)
        return upright_pose(positions, yaw, pitch.clip(*self.settings.pitch_range))

    def can_hold(self, poses: Array) -> Array:
        _, pitch = yaw_and_pitch(poses[:, :3, 2])
        return abs(pitch - pitch.clip(*self.settings.pitch_range)) <= _PITCH_TOLERANCE

    def travel_time(self, starts: Array, ends: Array, lengths: Array) -> Array:
        turning = turn_between(starts, ends) / self.settings.turn_rate
        return np.maximum(lengths / self.settings.speed, turning)

    def goal(self, pose: Array) -> Array:
        forward, down = pose[:3, 2], pose[:3, 1]
        # Looking straight down, the heading is where the top of the image points.
        yaw, _ = yaw_and_pitch(forward if abs(forward[2]) < 0.999 else down * forward[2])
        return upright_pose(pose[:3, 3], yaw, 0) @ OPTICAL_IN_BODY.T
