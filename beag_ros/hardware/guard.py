"""A base keeps its last twist, on some drivers for ever. If its bridge dies, this sends zero."""

from collections.abc import Iterable
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.duration import Duration
from rclpy.node import Node
from std_msgs.msg import Bool

from beag_robots.piloting.profile import BaseProfile
from beag_ros import topics
from beag_ros.hardware.clock import Clock
from beag_ros.node import BeagNode
from beag_ros.taps import Tap

MOVING = "beag/moving"
"""The bridge's word on each twist that it sends."""
STAMPED = "beag/stamped"
"""Whether the bridge sends TwistStamped, once it knows."""

_LOOKING_SECONDS = 0.05


def twist_message(node: Node, speeds: Iterable[float], stamped: bool, frame: str = "") -> Any:
    twist = Twist()
    twist.linear.x, twist.angular.z = map(float, speeds)
    if not stamped:
        return twist
    message = TwistStamped(twist=twist)
    message.header.stamp, message.header.frame_id = node.get_clock().now().to_msg(), frame
    return message


class Guard:
    def __init__(self, node: BeagNode, profile: BaseProfile, period: float) -> None:
        self._node, self._topic, self._clock = node, profile.cmd_vel, Clock(node)
        self._timeout = period + profile.answer_timeout + _LOOKING_SECONDS
        self._commands: Any = None
        self._stamped, self._types = False, Tap(node, Bool, STAMPED, topics.LATCHED)
        self._words = Tap(node, Bool, MOVING, topics.LATCHED)
        self._moving, self._heard_at = False, 0.0

    def run(self) -> int:
        try:
            while self._moving or not self._node.stopping.is_set():
                self._words.wait(_LOOKING_SECONDS)
                self._listen()
                silent = self._clock.now() - self._heard_at > self._timeout
                if silent or self._clock.problem(self._timeout):
                    self._stop()
        finally:
            self._listen()
            self._stop()
        return 0

    def _listen(self) -> None:
        for stamped in self._types.pending():
            if self._commands:
                self._node.destroy_publisher(self._commands)
            kind, self._stamped = TwistStamped if stamped.data else Twist, stamped.data
            self._commands = self._node.create_publisher(kind, self._topic, topics.EVENTS)
        for word in self._words.pending():
            self._moving, self._heard_at = word.data, self._clock.now()

    def _stop(self) -> None:
        if self._moving and self._commands:
            self._commands.publish(twist_message(self._node, (0, 0), self._stamped))
            self._node.get_logger().error("the bridge left the base moving; sent zero velocity")
            self._commands.wait_for_all_acked(Duration(seconds=0.5))
        self._moving = False
