"""A running launch in the browser: the same markers that RViz draws, and goals sent back."""

import math
import os
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from rclpy.serialization import deserialize_message
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from beag.views.viewer.page import Page
from beag_ros import isolation, topics
from beag_ros.display import markers
from beag_ros.display.node import About
from beag_ros.display.pacing import LIVE_SHARE, SMALL_SHARE, Pace
from beag_ros.goals.client import request_message

_WATCH_SECONDS = 0.5
_SILENT_SECONDS = 5.0
_SHARES = {markers.SCENE: 1.0, markers.GRID: SMALL_SHARE, markers.ROBOTS: LIVE_SHARE}


class LiveViewer:
    """Subscribes to markers only while a browser is open, so an unused viewer costs nothing.

    Unless `hardware_goals` is set, it sends a goal only while a simulation, and nothing else, has
    just been heard from in its namespace.
    """

    def __init__(self, node: Node, port: int, hardware_goals: bool) -> None:
        self._node, self._hardware_goals = node, hardware_goals
        self._about: About | None = None
        self._heard_at = self._hardware_heard_at = -math.inf
        self._subscriptions: list[Any] = []
        self._pending: dict[str, bytes] = {}
        self._paces = {topic: Pace(share) for topic, share in _SHARES.items()}
        self._goals = node.create_publisher(String, topics.GOAL_REQUESTS, topics.REQUESTS)
        self.page = Page(port, self._send_goal, live=True)
        node.create_subscription(DiagnosticStatus, markers.ABOUT, self._on_about, topics.EVENTS)
        node.create_timer(_WATCH_SECONDS, self._on_timer)

    def _on_about(self, message: DiagnosticStatus) -> None:
        about, self._heard_at = About.read(message), time.monotonic()
        if not about.simulated:
            self._hardware_heard_at = self._heard_at
        if about != self._about:
            self._about = about
            self.page.frame(about.overlay(), about.poses)

    def _silent(self) -> bool:
        return time.monotonic() - self._heard_at > _SILENT_SECONDS

    def _refusal(self) -> str | None:
        if self._silent():
            return "No launch is running."
        if (
            time.monotonic() - self._hardware_heard_at < _SILENT_SECONDS
            and not self._hardware_goals
        ):
            return (
                "This may be a real robot, so goals are off. To allow them, use beag view "
                "--hardware-goals, or hardware_goals:=true with view:=true."
            )
        return None if self._goals.get_subscription_count() else "This launch takes no goals."

    def _send_goal(self, goal: dict[str, Any]) -> None:
        if self._about and self._refusal() is None:
            self._goals.publish(request_message("go", goal=goal))

    def _on_timer(self) -> None:
        self.page.allow_goals(self._refusal())
        if not self.page.watched():
            while self._subscriptions:
                self._node.destroy_subscription(self._subscriptions.pop())
        elif not self._subscriptions:
            # Raw, so that a picture which a newer one replaces is never unpacked.
            subscribe = partial(self._node.create_subscription, MarkerArray, raw=True)
            self._subscriptions = [
                subscribe(topic, partial(self._on_markers, topic), topics.LATCHED)
                for topic in self._paces
            ]
        for topic in list(self._pending):
            self._draw(topic)
        if self._silent():
            self.page.say(f"Waiting for a launch in the namespace {self._node.get_namespace()}")

    def _on_markers(self, topic: str, message: bytes) -> None:
        self._pending[topic] = message
        self._draw(topic)

    def _draw(self, topic: str) -> None:
        if self._paces[topic].rested():
            with self._paces[topic].working():
                message = deserialize_message(self._pending.pop(topic), MarkerArray)
                self.page.draw(topic, markers.read_markers(message))


def watch(namespace: str, port: int, hardware_goals: bool, announce: Callable[[str], None]) -> None:
    """Serve until Ctrl-C, from a process that is no part of the launch."""
    namespace = isolation.wanted_namespace(namespace, simulated=False)
    of_simulation = namespace.startswith(isolation.SIM_NAMESPACE)
    os.environ.update(isolation.discovery_environment(of_simulation, None))
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = Node(f"viewer_{os.getpid()}", namespace=namespace)
    try:
        announce(LiveViewer(node, port, hardware_goals).page.url)
        rclpy.spin(node)
    finally:
        node.destroy_node()
        rclpy.shutdown()
