"""Pairs each depth image with its lens, and with where the camera was at its stamp."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from active_perception_ros.arrays import Array
from active_perception_ros.sensing.camera import Camera
from active_perception_ros.sensing.drops import Drops, Missing
from active_perception_ros.sensing.forms import Picture
from active_perception_ros.sensing.lens import Lens

MAX_WAITING = 32
MAX_READY = 5
# Seconds that an image waits for its pose, and for a CameraInfo of its own size.
PATIENCE = 5.0
RESIZE_PATIENCE = 1.0


class Place(NamedTuple):
    """The optical frame in the map, and, given a URDF, the joints and that frame in its root."""

    pose: Array
    joints: dict[str, float] | None = None
    in_root: Array | None = None


class Frame(NamedTuple):
    depth: Array
    camera: Camera
    pose: Array
    joints: dict[str, float] | None
    in_root: Array | None
    stamp: int
    received: float
    is_other: bool = False  # from a camera that the planner does not steer


@dataclass(eq=False)
class Shot:
    """An image that waits. `stamp` is in nanoseconds, and `received` on any steady clock."""

    picture: Picture
    frame_id: str
    stamp: int
    received: float
    lens: Lens | None = None
    missing: Missing | None = None


class FrameQueue:
    """Images wait here for what they lack, and then to be taken. Both lines are bounded.

    `locate` raises `Missing` for as long as it cannot say where an image was taken.
    """

    def __init__(
        self,
        drops: Drops,
        locate: Callable[[Shot], Place],
        info_topic: str = "depth/camera_info",
    ) -> None:
        self.lens: Lens | None = None
        self._drops, self._locate, self._info_topic = drops, locate, info_topic
        self._waiting: list[Shot] = []
        self._ready: deque[tuple[Shot, Place]] = deque()

    def add(self, shot: Shot) -> None:
        if shot.picture.camera:
            shot.lens = Lens.of(shot.picture.camera)
        self._waiting.append(shot)
        self.pair()
        if len(self._waiting) > MAX_WAITING:
            # Not the oldest: if poses lag by more than the line holds, none would ever be paired.
            self._give_up(self._waiting[-2])

    def pair(self) -> None:
        """Call this whenever a lens, a pose or a joint's position has come."""
        for shot in self._waiting.copy():
            if not shot.lens and self.lens and shot.picture.depth.shape == self.lens.shape:
                shot.lens = self.lens
            if shot.lens:
                try:
                    self._ready.append((shot, self._locate(shot)))
                    self._waiting.remove(shot)
                except Missing as missing:
                    # Its traceback would hold the image in a cycle, until the collector ran.
                    shot.missing = missing.with_traceback(None)
        while len(self._ready) > MAX_READY:
            self._ready.popleft()
            self._drops.add("stale", "frames come faster than they are fused")

    def take(self) -> Frame | None:
        if not self._ready:
            return None
        shot, place = self._ready.popleft()
        assert shot.lens
        depth = shot.lens.straighten(shot.picture.depth)
        return Frame(depth, shot.lens.camera, *place, shot.stamp, shot.received)

    def expire(self, now: float) -> None:
        """Drops the images that have waited too long."""
        for shot in self._waiting.copy():
            wrong_size = self.lens and not shot.lens
            if now - shot.received > (RESIZE_PATIENCE if wrong_size else PATIENCE):
                self._give_up(shot)

    def flush(self, cause: str, reason: str) -> None:
        """Drops every image."""
        for _ in range(len(self._waiting) + len(self._ready)):
            self._drops.add(cause, reason)
        self._waiting.clear()
        self._ready.clear()

    def _give_up(self, shot: Shot) -> None:
        self._waiting.remove(shot)
        if shot.missing:
            self._drops.add(shot.missing.cause, shot.missing.reason)
        elif self.lens:
            why = why_wrong_size(shot.picture.depth.shape, self.lens.shape, self._info_topic)
            self._drops.add("wrong_size", why)
        else:
            self._drops.add("no_camera_info", f"no usable CameraInfo on {self._info_topic}")


def why_wrong_size(shape: tuple[int, ...], described: tuple[int, int], info_topic: str) -> str:
    return (
        f"the image is {shape[1]}x{shape[0]}, but {info_topic} describes "
        f"{described[1]}x{described[0]}; is it another camera's?"
    )
