"""The rclpy node that each beag process runs. A part's adapter adds its topics to one."""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from std_msgs.msg import Header, UInt8MultiArray

from beag_core.storage import State
from beag_ros import topics
from beag_ros.messages import snapshot_message, status_message

Work = Callable[[], int]
"""A node's own main loop, which returns the exit code. Its callbacks then run on another thread."""

_DIAGNOSTICS_SECONDS = 1.0


class BeagNode(Node):
    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        self.settings: Any = None
        """The values of its parameters."""
        self.started_at = time.monotonic()
        self.stopping = threading.Event()
        """Set by Ctrl-C or SIGTERM. Setting it ends a node that has no main loop of its own."""
        self.peers_stopping: set[str] = set()
        self.on_exit = ExitStack()
        """Unwound on every exit short of SIGKILL, while the node can still publish."""
        self.diagnose("starting")
        self._diagnostics = self.create_publisher(
            DiagnosticArray, topics.DIAGNOSTICS, topics.EVENTS
        )
        self.create_wall_timer(_DIAGNOSTICS_SECONDS, self._publish_diagnosis)

    def create_wall_timer(self, seconds: float, call: Callable[[], None], **options: Any) -> Any:
        """Unlike the node's other timers, it goes on while /clock stands still."""
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        return self.create_timer(seconds, call, clock=steady, **options)

    def header(self, frame: str = "") -> Header:
        return Header(stamp=self.get_clock().now().to_msg(), frame_id=frame)

    def diagnose(self, message: str, level: bytes = DiagnosticStatus.OK, **values: Any) -> None:
        """Set what this node says of itself on /diagnostics from now on."""
        self._diagnosis = (message, values, level)

    def _publish_diagnosis(self) -> None:
        status = status_message(self.get_fully_qualified_name(), *self._diagnosis)
        status.hardware_id = self.get_namespace()
        self._diagnostics.publish(DiagnosticArray(header=self.header(), status=[status]))


class Every:
    """`if every():` is true at most once in `seconds`, starting with the first call."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._next = seconds, 0.0

    def __call__(self) -> bool:
        if (now := time.monotonic()) < self._next:
            return False
        self._next = now + self._seconds
        return True


class Snapshots:
    """Flat state for the display, which costs nothing until someone subscribes."""

    def __init__(self, node: BeagNode, topic: str, seconds: float = 0.5) -> None:
        self._publisher = node.create_publisher(UInt8MultiArray, topic, topics.LATCHED)
        self._due = Every(seconds)

    def offer(self, state: Callable[[], State | None]) -> None:
        """Call this often, also while nothing changes."""
        if self._due() and self._publisher.get_subscription_count() and (drawn := state()):
            self._publisher.publish(snapshot_message(drawn))
