"""Tells when time jumps back, as it does when a bag loops or a simulator is reset."""

from collections.abc import Callable

from active_perception_ros.sensing.pose_history import SECOND

# A stamp that goes back by less than this is a message out of order, not a jump in time.
MAX_DISORDER = SECOND // 2
# Stamps this far from the node's clock are of another clock.
MAX_CLOCK_OFFSET_SECONDS = 5.0


class TimeWatch:
    """`on_jump` is told by how many seconds: once, however many streams follow the jump."""

    def __init__(self, on_jump: Callable[[float], None]) -> None:
        self._on_jump = on_jump
        self._newest: dict[str, int] = {}

    def see(self, stream: str, stamp: int) -> None:
        back = self._newest.get(stream, stamp) - stamp
        if back > MAX_DISORDER:
            self._newest.clear()
            self._on_jump(back / SECOND)
        self._newest[stream] = max(stamp, self._newest.get(stream, stamp))
