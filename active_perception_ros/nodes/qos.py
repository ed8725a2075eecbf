"""Quality of service: the profiles that we publish with, and subscribing to whatever is offered."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

RELIABLE = QoSProfile(depth=10)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class MatchedSubscription:
    """A subscription that asks for the most that all of its publishers offer.

    No fixed choice works: a reliable subscriber hears nothing from a best-effort publisher, a
    best-effort one loses most large images, and a volatile one misses a latched message.
    """

    def __init__(
        self, node: Node, kind: type, topic: str, callback: Callable[[Any], None], depth: int
    ) -> None:
        self._node, self._kind, self._name, self._callback = node, kind, topic, callback
        self._qos = QoSProfile(depth=depth)
        self._subscription = node.create_subscription(kind, topic, callback, self._qos)
        self.topic: str = self._subscription.topic_name
        self.has_publisher = False

    @property
    def is_best_effort(self) -> bool:
        return self._qos.reliability == ReliabilityPolicy.BEST_EFFORT

    def rematch(self) -> None:
        """Call this often: it looks at who is publishing now."""
        offers = [each.qos_profile for each in self._node.get_publishers_info_by_topic(self._name)]
        self.has_publisher = bool(offers)
        qos = QoSProfile(depth=self._qos.depth)
        if any(offer.reliability == ReliabilityPolicy.BEST_EFFORT for offer in offers):
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers):
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        if offers and qos != self._qos:
            self._node.destroy_subscription(self._subscription)
            self._qos = qos
            self._subscription = self._node.create_subscription(
                self._kind, self._name, self._callback, qos
            )
