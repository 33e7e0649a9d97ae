"""The supervisor's orders in training, and a part's loop that carries them out."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rclpy.qos import QoSProfile
from std_msgs.msg import Float64MultiArray, String

from beag_core.errors import BeagError
from beag_core.parts import Part
from beag_ros import topics
from beag_ros.exchange import second_publisher
from beag_ros.node import BeagNode
from beag_ros.taps import LONGEST_WAIT_SECONDS, OnRequest

CarryOut = Callable[[str, Part, str, Path], None]
"""Has the part of that name carry out a verb, such as save, on a folder."""

_CONNECTING_SECONDS = 0.01


class TrainingNode:
    """One link in the ring sim, planner, policy: it takes `source` and publishes `destination`.

    An order is JSON with `serial`, `to`, `verb` and `argument`. The reply holds the part's stats.
    It serves on after Ctrl-C, since the supervisor still needs it in order to save.
    """

    name: str
    source: str
    destination: str

    def __init__(self, node: BeagNode, part: Part, carry_out: CarryOut) -> None:
        self._node, self._part, self._carry_out = node, part, carry_out
        self._group = OnRequest()
        self._messages = self._subscribe(Float64MultiArray, self.source, topics.RING)
        self._orders = self._subscribe(String, topics.ORDERS, topics.LATCHED)
        self._next = node.create_publisher(Float64MultiArray, self.destination, topics.RING)
        self._replies = node.create_publisher(String, topics.REPLIES, topics.LATCHED)

    def serve(self) -> int:
        # No tick is sent until every part has answered an order, so none is lost.
        while not (self._messages.get_publisher_count() and self._next.get_subscription_count()):
            time.sleep(_CONNECTING_SECONDS)
        # Below rclpy's public API, unlike all that runs on hardware: an executor's bookkeeping
        # would take a large share of each tick.
        from rclpy.impl.implementation_singleton import rclpy_implementation

        waiting = rclpy_implementation.WaitSet(2, 0, 0, 0, 0, 0, self._node.context.handle)
        while True:
            waiting.clear_entities()
            waiting.add_subscription(self._messages.handle)
            waiting.add_subscription(self._orders.handle)
            waiting.wait(round(LONGEST_WAIT_SECONDS * 1e9))
            if taken := self._messages.handle.take_message(Float64MultiArray, True):
                self._require_one_sender(self._messages)
                self._on_message(taken[0])
            elif taken := self._orders.handle.take_message(String, False):
                self._require_one_sender(self._orders)
                order = json.loads(taken[0].data)
                if self.name in order["to"]:
                    self._serial = order["serial"]
                    self._on_order(order["verb"], order["argument"])
            self._show()

    def _subscribe(self, kind: type, topic: str, qos: QoSProfile) -> Any:
        return self._node.create_subscription(
            kind, topic, lambda _: None, qos, callback_group=self._group
        )

    def _require_one_sender(self, subscription: Any) -> None:
        if subscription.get_publisher_count() > 1:
            raise BeagError(second_publisher(subscription.topic_name))

    def _on_message(self, message: bytes) -> None:
        raise NotImplementedError

    def _on_order(self, verb: str, argument: Any) -> None:
        if verb != "report":
            self._carry_out(self.name, self._part, verb, Path(argument))
        self._reply()

    def _reply(self) -> None:
        stats = self._part.stats()
        self._node.diagnose("training", **stats)  # type: ignore[arg-type]
        reply = {"serial": self._serial, "from": self.name, "stats": stats}
        self._replies.publish(String(data=json.dumps(reply)))

    def _show(self) -> None:
        """Publish what is due on the public topics. Called after each message, and when idle."""
