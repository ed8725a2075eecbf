"""What came of trying to pair a few seconds of depth with lenses and poses."""

from dataclasses import dataclass, field

from active_perception_ros.sensing.frame_queue import Frame


@dataclass
class Intake:
    frames: list[Frame] = field(default_factory=list)  # the first camera's first and last
    placed: int = 0
    drops: dict[str, tuple[int, str]] = field(default_factory=dict)  # a count and a reason by cause
    doubts: list[str] = field(default_factory=list)

    def keep(self, frame: Frame) -> None:
        self.placed += 1
        if not frame.is_other:
            self.frames[1:] = [frame]

    def drop(self, cause: str, reason: str, count: int = 1) -> None:
        self.drops[cause] = self.drops.get(cause, (0, ""))[0] + count, reason
