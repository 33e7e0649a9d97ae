"""Following the `cell` topic, on which a bridge tells an arm's cell as it now is."""

import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from hashlib import sha256
from typing import Any

from std_msgs.msg import String

from beag_core.errors import BeagError
from beag_ros import topics
from beag_ros.node import BeagNode

_POLL_SECONDS = 0.01
_SWITCH_SECONDS = 0.0002  # so that the other thread hardly holds the node up


def digest(message: String) -> str:
    return sha256(message.data.encode()).hexdigest()


class CellFollower:
    """`prepare` makes something of the newest message's text, on a thread of its own, and `adopt`
    takes that over on the node's. A planner `confirms` each, so that the bridge can answer."""

    def __init__(
        self,
        node: BeagNode,
        prepare: Callable[[str], Any],
        adopt: Callable[[Any], None],
        confirms: bool = False,
    ) -> None:
        self._node, self._prepare, self._adopt = node, prepare, adopt
        self._executor = ThreadPoolExecutor(1)
        self._newest: String | None = None
        self._work: tuple[String, Future[Any]] | None = None
        self._confirmations = confirms and node.create_publisher(
            String, topics.PLANNED_CELL, topics.LATCHED
        )
        self._timer = node.create_wall_timer(_POLL_SECONDS, self._poll, autostart=False)
        node.create_subscription(String, topics.CELL, self._on_cell, topics.LATCHED)
        node.on_exit.callback(self._executor.shutdown)
        sys.setswitchinterval(_SWITCH_SECONDS)

    def _on_cell(self, message: String) -> None:
        self._newest = message
        self._timer.reset()
        self._poll()

    def _poll(self) -> None:
        if self._work and self._work[1].done():
            (message, prepared), self._work = self._work, None
            try:
                self._adopt(prepared.result())
                if self._confirmations:
                    self._confirmations.publish(String(data=digest(message)))
            except BeagError as error:
                self._node.get_logger().error(f"{topics.CELL}: {error}")
        if self._newest and not self._work:
            self._work = (self._newest, self._executor.submit(self._prepare, self._newest.data))
            self._newest = None
        if not self._work:
            self._timer.cancel()
