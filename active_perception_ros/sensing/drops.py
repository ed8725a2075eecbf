"""The count of what was thrown away, and why."""

from collections import Counter
from collections.abc import Callable, Iterable

from active_perception_ros.kinematics.urdf import nearest_names


class Drops:
    """`on_drop` is given each drop's cause and a sentence about it."""

    def __init__(self, on_drop: Callable[[str, str], None] = lambda cause, reason: None) -> None:
        self.counts: Counter[str] = Counter()
        self._on_drop = on_drop

    def add(self, cause: str, reason: str) -> None:
        self.counts[cause] += 1
        self._on_drop(cause, reason)


class Missing(Exception):
    """What an image still lacks. If it waits too long, it is dropped with this cause and reason."""

    def __init__(self, cause: str, reason: str) -> None:
        super().__init__(reason)
        self.cause, self.reason = cause, reason


def why_unfiltered(frame: str, links: Iterable[str]) -> str:
    return (
        f"the robot is not filtered out of images in {frame[:80]!r}, which is no link of the URDF "
        f"(nearest: {nearest_names(frame, links)}); set sensor.frame to the camera's link, "
        "or sensor.self_filter to false"
    )
