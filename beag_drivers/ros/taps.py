"""Subscriptions that a control loop reads itself, when it wants them, with no executor."""

from collections.abc import Iterator
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import QoSProfile


class _HiddenFromExecutor(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


class Tap:
    def __init__(self, node: Node, kind: type, topic: str, qos: QoSProfile) -> None:
        self._kind, self._group = kind, _HiddenFromExecutor()
        self._subscription = node.create_subscription(
            kind, topic, lambda _: None, qos, callback_group=self._group
        )
        self._wait_set = rclpy_implementation.WaitSet(1, 0, 0, 0, 0, 0, node.context.handle)
        self.topic: str = self._subscription.topic_name

    def pending(self) -> Iterator[Any]:
        while taken := self._subscription.handle.take_message(self._kind, False):
            yield taken[0]

    def wait(self, seconds: float) -> None:
        """Return when a message is there, or after `seconds`."""
        self._wait_set.clear_entities()
        self._wait_set.add_subscription(self._subscription.handle)
        self._wait_set.wait(max(round(seconds * 1e9), 0))
