"""A driver's stop signals. One that is not heard could not say stop, so it counts as one."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile

from beag_core.errors import InputError
from beag_robots.piloting.machine import Finding, Machine
from beag_robots.piloting.profile import Signal
from beag_ros import topics
from beag_ros.messages import installed
from beag_ros.taps import Tap

Listen = Callable[[type, str, QoSProfile, Callable[[Any], None]], Tap]


class Signals:
    def __init__(self, node: Node, listen: Listen) -> None:
        self._node, self._listen = node, listen
        self._taps: dict[str, Tap] = {}
        self._heard: set[str] = set()
        self._connected: set[str] = set()
        self._unreadable: list[Signal] = []

    def add(self, signal: Signal, hear: Callable[[str, object], None]) -> None:
        if (kind := installed(signal.type)) is None:
            self._unreadable.append(signal)
        elif not hasattr(kind, signal.field):
            raise InputError(f"profile: signals: {signal.type} has no field '{signal.field}'")
        else:
            qos = topics.LATCHED_HISTORY if signal.latched else topics.SENSOR
            self.require(
                kind, signal.topic, qos, lambda m: hear(signal.topic, getattr(m, signal.field))
            )

    def require(self, kind: type, topic: str, qos: QoSProfile, hear: Callable[[Any], None]) -> None:
        """The robot may move only once `topic` has been heard, and while its publisher lives."""

        def on_message(message: Any) -> None:
            self._heard.add(topic)
            hear(message)

        self._taps[topic] = self._listen(kind, topic, qos, on_message)

    def tell(self, machine: Machine) -> None:
        """After each round of messages."""
        for topic, tap in self._taps.items():
            if tap.connected:
                self._connected.add(topic)
            elif topic in self._connected:
                self._connected.remove(topic)
                self._heard.discard(topic)
            if topic not in self._connected:
                reason = f"nobody publishes {tap.topic}; start it, or take it out of the profile"
            else:  # a UR says nothing until its program first runs
                reason = f"nothing heard yet on {tap.topic}; is the robot's program running?"
            machine.hear_stop(f"unheard {topic}", None if topic in self._heard else reason)

    def findings(self) -> list[Finding]:
        findings = []
        for signal in self._unreadable:
            published = bool(
                self._node.count_publishers(self._node.resolve_topic_name(signal.topic))
            )
            text = f"skipped, since {signal.type} is not installed and nobody publishes it"
            if published:
                text = f"the driver's stop cannot be heard, since {signal.type} is not installed"
            findings.append(Finding(signal.topic, not published, text))
        return findings
