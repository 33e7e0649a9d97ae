"""Subscriptions that a loop reads itself. An executor's bookkeeping outlasts a tick's work."""

from collections.abc import Iterator
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import QoSProfile

_LONGEST_WAIT_SECONDS = 0.1  # short, since Python handles signals only between waits


class _HiddenFromExecutor(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


class Tap:
    """For one thread to read. With `raw`, messages come serialised."""

    def __init__(
        self, node: Node, kind: type, topic: str, qos: QoSProfile, raw: bool = False
    ) -> None:
        self._kind, self._raw, self._group = kind, raw, _HiddenFromExecutor()
        self._subscription = node.create_subscription(
            kind, topic, lambda _: None, qos, callback_group=self._group
        )
        self._wait_set = rclpy_implementation.WaitSet(2, 0, 0, 0, 0, 0, node.context.handle)
        self.topic: str = self._subscription.topic_name

    @property
    def connected(self) -> bool:
        return bool(self._subscription.get_publisher_count())

    def take(self) -> Any:
        """The next message, or None."""
        taken = self._subscription.handle.take_message(self._kind, self._raw)
        return taken and taken[0]

    def pending(self) -> Iterator[Any]:
        return iter(self.take, None)

    def wait(self, seconds: float = _LONGEST_WAIT_SECONDS, other: "Tap | None" = None) -> None:
        """Return when a message is here or at the `other`, or after `seconds`."""
        self._wait_set.clear_entities()
        for tap in filter(None, (self, other)):
            self._wait_set.add_subscription(tap._subscription.handle)
        self._wait_set.wait(max(round(seconds * 1e9), 0))
