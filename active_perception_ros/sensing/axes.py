"""Whether a camera's frame is an optical one (z forward) or a body's (x forward)."""

import re

import numpy as np

from active_perception_ros.arrays import Array
from active_perception_ros.sensing.pose import OPTICAL_IN_BODY

_CLEARLY_DOWN = -0.5


def names_optical(frame: str) -> bool:
    """REP 103's mark of a frame with z forward."""
    return "optical" in frame.lower()


def names_gazebo_sensor(frame: str) -> bool:
    """Gazebo's `model::link::sensor`, which `ros_gz_bridge` passes on as `model/link/sensor`."""
    return len(re.split("::|/", frame.lstrip("/"))) >= 3 and not names_optical(frame)


def stands_like_a_body(pose: Array) -> bool:
    """In a map with z up, an optical frame has y or z pointing down, unless it looks far up."""
    return bool(pose[2, 1:3].min() > _CLEARLY_DOWN)


def doubt_of_poses(topic: str) -> str:
    """For poses that name no child frame, and have all stood like a body's."""
    return (
        f"the poses on {topic} stand like a body's (x forward), but are taken "
        "as the optical frame's (z forward); set sensor.axes to body, or else to optical"
    )


class FrameAxes:
    """Turns poses of an image's frame into the optical frame's. `axes` is `sensor.axes`."""

    def __init__(self, axes: str = "auto") -> None:
        # A sentence for the user, once the axes of a frame have had to be guessed.
        self.guess = ""
        self._axes = axes
        self._turns: dict[str, Array] = {}

    def turn(self, frame: str, pose: Array, is_x_forward: bool | None = None) -> Array:
        """The optical frame in `frame`, which is at `pose`. The first answer for a frame holds.

        `is_x_forward` is what a cloud's points show; an image shows nothing.
        """
        if frame not in self._turns:
            is_body = self._is_body(frame, pose, is_x_forward)
            self._turns[frame] = OPTICAL_IN_BODY if is_body else np.eye(4)
        return self._turns[frame]

    def _is_body(self, frame: str, pose: Array, is_x_forward: bool | None) -> bool:
        if self._axes != "auto" or names_optical(frame):
            return self._axes == "body"
        is_body = is_x_forward
        if is_body is None:
            is_body = "::" in frame or stands_like_a_body(pose)  # Gazebo's model::link::sensor
        axes, forward = ("body", "x") if is_body else ("optical", "z")
        self.guess = (
            f"the camera's frame {frame[:80]!r} is not named optical, and is taken to have "
            f"{forward} forward; set sensor.axes to {axes} if that is right"
        )
        return is_body
