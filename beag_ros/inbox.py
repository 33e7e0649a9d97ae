"""Reading subscriptions without an executor, whose bookkeeping takes longer than a tick's work."""

from collections.abc import Iterator
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.qos import QoSProfile

from beag_ros import topics
from beag_ros.node import BeagNode

_WAIT_NANOSECONDS = 100_000_000  # short, since Python handles signals only between waits


class _HiddenFromExecutor(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


class Inbox:
    """Messages on private topics, given as {topic: message type}, for one thread to take."""

    def __init__(
        self, node: BeagNode, kinds: dict[str, type], qos: QoSProfile = topics.LATCHED
    ) -> None:
        self._group = _HiddenFromExecutor()
        self._subscriptions = {
            topic: node.create_subscription(
                kind, node.private(topic), lambda _: None, qos, callback_group=self._group
            )
            for topic, kind in kinds.items()
        }
        self._wait_set = rclpy_implementation.WaitSet(
            len(kinds), 0, 0, 0, 0, 0, node.context.handle
        )
        node.on_exit.callback(self._wait_set.destroy_when_not_in_use)

    def take(self) -> tuple[str, Any] | None:
        """The next topic and message, without waiting."""
        for topic, subscription in self._subscriptions.items():
            if taken := subscription.handle.take_message(subscription.msg_type, False):
                return topic, taken[0]
        return None

    def pending(self) -> Iterator[Any]:
        while taken := self.take():
            yield taken[1]

    def wait(self) -> tuple[str, Any] | None:
        """Like `take`, after waiting a tenth of a second at most."""
        self._wait_set.clear_entities()
        for subscription in self._subscriptions.values():
            self._wait_set.add_subscription(subscription.handle)
        self._wait_set.wait(_WAIT_NANOSECONDS)
        return self.take()
