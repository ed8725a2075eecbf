"""Tells when the planner has gone without sending its stop."""

from rclpy.node import Node


class Presence:
    def __init__(self, node: Node, topic: str) -> None:
        self._node, self._topic, self._was_there = node, topic, False

    def has_left(self) -> bool:
        """True once, after the topic has lost its last publisher."""
        was_there, self._was_there = self._was_there, self._node.count_publishers(self._topic) > 0
        return was_there and not self._was_there
