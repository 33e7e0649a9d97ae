"""Subscriptions that a control loop reads when it chooses, and not when the node's executor does.

Until then messages wait in the middleware, whose queue depth bounds what a flood can cost.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.node import Node
from rclpy.qos import QoSProfile

LONGEST_WAIT_SECONDS = 0.1  # short, since Python handles signals only between waits

_thread = threading.local()


class OnRequest(ReentrantCallbackGroup):
    """The node's own executor passes over the subscriptions of this group."""

    def can_execute(self, entity: Any) -> bool:
        return getattr(_thread, "reading", False)


class _Reader(SingleThreadedExecutor):
    """A second executor for a node, which serves only `subscriptions`."""

    def __init__(self, node: Node) -> None:
        super().__init__(context=node.context)
        self._node = node
        self.subscriptions: set[Any] = set()

    def get_nodes(self) -> list[Node]:
        return [self._node]

    def can_execute(self, entity: Any) -> bool:
        return entity in self.subscriptions

    def read_one_each(self) -> bool:
        """Whether any subscription had a message."""
        found = False
        with _reading(), suppress(TimeoutException):
            while True:
                handler, _, _ = self.wait_for_ready_callbacks(0)
                handler()
                found = True
        return found


@contextmanager
def _reading() -> Iterator[None]:
    _thread.reading = True
    try:
        yield
    finally:
        _thread.reading = False


class Tap:
    """For one thread at a time to read. With `raw`, messages come serialised."""

    def __init__(
        self, node: Node, kind: type, topic: str, qos: QoSProfile, raw: bool = False
    ) -> None:
        self.inbox: deque[Any] = deque(maxlen=qos.depth)
        self._group, self._reader = OnRequest(), _Reader(node)
        self.subscription = node.create_subscription(
            kind, topic, self._keep, qos, callback_group=self._group, raw=raw
        )
        self._reader.subscriptions.add(self.subscription)
        self.topic: str = self.subscription.topic_name

    @property
    def connected(self) -> bool:
        return bool(self.subscription.get_publisher_count())

    def take(self) -> Any:
        """The next message, or None."""
        if not self.inbox:
            self._reader.read_one_each()
        return self.inbox.popleft() if self.inbox else None

    def pending(self) -> Iterator[Any]:
        return iter(self.take, None)

    def wait(self, seconds: float = LONGEST_WAIT_SECONDS) -> None:
        """Return when a message is here, or after `seconds`."""
        if not self.inbox and seconds > 0:
            with _reading():
                self._reader.spin_once(seconds)

    def _keep(self, message: Any) -> None:
        self.inbox.append(message)


class Taps:
    """Taps with a callback each. One look at all of them costs little more than a look at one."""

    def __init__(self, node: Node) -> None:
        self._node, self._reader = node, _Reader(node)
        self._callbacks: dict[Tap, Callable[[Any], None]] = {}
        self._depth = 0

    def listen(
        self, kind: type, topic: str, qos: QoSProfile, callback: Callable[[Any], None]
    ) -> Tap:
        tap = Tap(self._node, kind, topic, qos)
        self._callbacks[tap], self._depth = callback, max(self._depth, qos.depth)
        self._reader.subscriptions.add(tap.subscription)
        return tap

    def dispatch(self) -> None:
        """Call back with all that has come, tap by tap. A flood ends after the deepest queue."""
        for _ in range(self._depth):
            if not self._reader.read_one_each():
                break
        for tap, callback in self._callbacks.items():
            while tap.inbox:
                callback(tap.inbox.popleft())
