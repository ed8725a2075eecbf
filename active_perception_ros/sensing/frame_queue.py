"""Pairs each depth image with its camera and with the pose at its stamp."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from active_perception_ros.arrays import Array
from active_perception_ros.sensing.camera import Camera
from active_perception_ros.sensing.drops import Drops
from active_perception_ros.sensing.pose_history import SECOND, PoseHistory

MAX_WAITING = 32
MAX_READY = 5
# Seconds that an image waits for its pose, and for a CameraInfo of its own size.
PATIENCE = 5.0
RESIZE_PATIENCE = 1.0
# A stamp that goes back by less than this is a message out of order, not a jump in time.
MAX_DISORDER = SECOND // 2


class Frame(NamedTuple):
    depth: Array
    camera: Camera
    pose: Array
    received: float


@dataclass(eq=False)
class _Image:
    stamp: int
    depth: Array
    received: float
    camera: Camera | None = None


class FrameQueue:
    """Images wait here for what they lack, and then to be taken. Both lines are bounded.

    Stamps are nanoseconds on the senders' clock, and `now` is seconds on any steady one.
    `on_time_jump` is told by how many seconds the stamps went back.
    """

    def __init__(
        self, drops: Drops, max_pose_gap: float, on_time_jump: Callable[[float], None]
    ) -> None:
        self.camera: Camera | None = None
        self._drops = drops
        self._on_time_jump = on_time_jump
        self._poses = PoseHistory(max_pose_gap)
        self._waiting: list[_Image] = []
        self._ready: deque[Frame] = deque()
        self._newest: dict[str, int] = {}

    def set_camera(self, camera: Camera | None) -> None:
        self.camera = camera
        self._pair()

    def add_pose(self, stamp: int, pose: Array) -> None:
        self._watch_time("pose", stamp)
        self._poses.add(stamp, pose)
        self._pair()

    def add_image(self, stamp: int, depth: Array, now: float) -> None:
        self._watch_time("image", stamp)
        self._waiting.append(_Image(stamp, depth, now))
        self._pair()
        if len(self._waiting) > MAX_WAITING:
            # Not the oldest: if poses lag by more than the line holds, none would ever be paired.
            self._give_up(self._waiting[-2])

    def take(self) -> Frame | None:
        return self._ready.popleft() if self._ready else None

    def expire(self, now: float) -> None:
        """Drops the images that have waited too long."""
        for image in self._waiting.copy():
            wrong_size = self.camera and not image.camera
            if now - image.received > (RESIZE_PATIENCE if wrong_size else PATIENCE):
                self._give_up(image)

    def flush(self, cause: str, reason: str) -> None:
        """Drops every image."""
        for _ in range(len(self._waiting) + len(self._ready)):
            self._drops.add(cause, reason)
        self._waiting.clear()
        self._ready.clear()

    def _watch_time(self, stream: str, stamp: int) -> None:
        back = self._newest.get(stream, stamp) - stamp
        if back > MAX_DISORDER:
            self.flush("time_jump", "time jumped back while the image was waiting")
            self._poses.clear()
            self._newest.clear()
            self._on_time_jump(back / SECOND)
        self._newest[stream] = max(stamp, self._newest.get(stream, stamp))

    def _pair(self) -> None:
        size = self.camera and (self.camera.height, self.camera.width)
        for image in self._waiting.copy():
            if not image.camera and image.depth.shape == size:
                image.camera = self.camera
            if image.camera and (pose := self._poses.at(image.stamp)) is not None:
                self._waiting.remove(image)
                self._ready.append(Frame(image.depth, image.camera, pose, image.received))
        while len(self._ready) > MAX_READY:
            self._ready.popleft()
            self._drops.add("stale", "frames come faster than they are fused")

    def _give_up(self, image: _Image) -> None:
        self._waiting.remove(image)
        if image.camera:
            self._drops.add("no_pose", self._why_no_pose(image.stamp))
        elif self.camera:
            height, width = image.depth.shape
            self._drops.add(
                "wrong_size",
                f"the image is {width}x{height}, but depth/camera_info describes "
                f"{self.camera.width}x{self.camera.height}; is it another camera's?",
            )
        else:
            self._drops.add("no_camera_info", "no usable CameraInfo on depth/camera_info")

    def _why_no_pose(self, stamp: int) -> str:
        if self._poses.span is None:
            return "no usable pose has come"
        oldest, newest = self._poses.span
        if oldest < stamp < newest:
            return "the poses on either side of the image's stamp are too far apart in time"
        side = "after" if stamp > newest else "before"
        return (
            f"the image is stamped {abs(stamp - newest) / SECOND:.2f} s {side} the newest pose; "
            "do both come from one clock, with the same use_sim_time?"
        )
