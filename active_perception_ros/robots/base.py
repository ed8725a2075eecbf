"""What the planner needs to know of a robot."""

from abc import ABC, abstractmethod
from typing import Protocol

from active_perception_ros.arrays import Array


class RobotSettings(Protocol):
    """The `robot.*` parameters that say how it moves."""

    @property
    def pitch_range(self) -> tuple[float, float]: ...
    @property
    def speed(self) -> float: ...
    @property
    def turn_rate(self) -> float: ...


class Robot(ABC):
    """Poses are those of the optical frame, and come many at a time."""

    def __init__(self, settings: RobotSettings) -> None:
        self.settings = settings

    @abstractmethod
    def aim(self, positions: Array, directions: Array) -> Array:
        """The poses at `positions` that look as nearly along `directions` as the robot can."""

    @abstractmethod
    def can_hold(self, poses: Array) -> Array:
        """Which poses are within its limits, obstacles aside."""

    @abstractmethod
    def travel_time(self, starts: Array, ends: Array, lengths: Array) -> Array:
        """Seconds between poses, along paths of these lengths. All three broadcast."""

    @abstractmethod
    def goal(self, pose: Array) -> Array:
        """The pose of the part that a mover drives, when the camera is at `pose`."""
