"""The count of what was thrown away, and why."""

from collections import Counter
from collections.abc import Callable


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
