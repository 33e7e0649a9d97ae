"""A running launch in the browser: the same markers that RViz draws, and requests sent back."""

import math
import os
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.serialization import deserialize_message
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from beag.views.viewer.page import Page, Press
from beag_ros import isolation, topics
from beag_ros.display import markers
from beag_ros.display.about import About, describe_robot
from beag_ros.display.buttons import Buttons
from beag_ros.display.pacing import LIVE_SHARE, SMALL_SHARE, Pace
from beag_ros.goals.client import request_message
from beag_ros.messages import read_values
from beag_ros.taps import Tap

_WATCH_SECONDS, _DRAWING_SECONDS = 0.25, 0.02
_SILENT_SECONDS, _ENDED_SECONDS = 5.0, 1.0
_LAST_WORD_SECONDS = 2.0
_SHARES = {markers.SCENE: 1.0, markers.GRID: SMALL_SHARE, markers.ROBOTS: LIVE_SHARE}
_NOT_A_SIMULATION = (
    "This may be a real robot, so goals and Enable are off. To allow them, use beag view "
    "--hardware-goals, or hardware_goals:=true with view:=true."
)


class LiveViewer:
    """Subscribes to markers only while a browser is open, so an unused viewer costs nothing.

    Stop and Cancel are always passed on. Unless `hardware_goals` is set, a goal or Enable is sent
    only while a simulation, and nothing else, has just been heard from in its namespace. Drawing
    has a thread of its own, so that neither a request nor the robot's state waits for it.
    """

    def __init__(self, node: Node, port: int, hardware_goals: bool) -> None:
        self._node, self._hardware_goals = node, hardware_goals
        self._about: About | None = None
        self._status: dict[str, str] = {}
        self._heard_at = self._hardware_heard_at = self._status_at = -math.inf
        self._subscriptions: list[Any] = []
        self._pending: dict[str, bytes] = {}
        self._latest: dict[str, bytes] = {}
        self._closing = threading.Event()
        self._goals = node.create_publisher(String, topics.GOAL_REQUESTS, topics.REQUESTS)
        self.buttons = Buttons(node)
        self._abouts = Tap(node, DiagnosticStatus, markers.ABOUT, topics.EVENTS)
        self.page = Page(port, self._send_goal, self._on_press, live=True)
        node.create_subscription(DiagnosticStatus, topics.STATUS, self._on_status, topics.LATCHED)
        node.create_timer(
            _WATCH_SECONDS, self._on_timer, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )
        self._drawer = threading.Thread(target=self._draw, daemon=True)
        self._drawer.start()

    def close(self, with_launch: bool = False) -> None:
        """A viewer that ends `with_launch` first waits to hear how that ended."""
        limit = time.monotonic() + _LAST_WORD_SECONDS
        while with_launch and self.page.watched() and not self._ending and time.monotonic() < limit:
            self._abouts.wait()
            self._take_abouts()
        self._closing.set()
        self._drawer.join()
        self.page.close(self._ending)

    @property
    def _ending(self) -> str:
        return self._about.ending if self._about else ""

    def _take_abouts(self) -> None:
        for about in map(About.read, self._abouts.pending()):
            self._heard_at = time.monotonic()
            if not about.simulated:
                self._hardware_heard_at = self._heard_at
            if about != self._about:
                self.page.frame(about.title, about.overlay(), about.choices)
            self._about = about

    def _on_status(self, message: DiagnosticStatus) -> None:
        if "robot" in (status := read_values(message)):  # a training's has only a goal
            self._status, self._status_at = status, time.monotonic()
            self._announce()

    def _announce(self) -> None:
        """A state that is no longer heard is never shown as if it held."""
        if _lately(self._status_at, _ENDED_SECONDS if self._ending else _SILENT_SECONDS):
            return self.page.announce(describe_robot(self._status), self._status["robot"])
        if self._ending:
            text = self._ending
        elif not self._about:
            text = f"Waiting for a launch in the namespace {self._node.get_namespace()}"
        elif not _lately(self._heard_at):
            text = "The launch has gone silent, so the robot's state is not known."
        elif self._about.training:
            text = "Training"
        else:
            text = "The robot's state is not known: its bridge is silent."
        self.page.announce(text)

    def _refusal(self) -> str | None:
        if self._ending or not _lately(self._heard_at):
            return "No launch is running."
        if _lately(self._hardware_heard_at) and not self._hardware_goals:
            return _NOT_A_SIMULATION
        return None if self._goals.get_subscription_count() else "This launch takes no goals."

    def _send_goal(self, goal: dict[str, Any]) -> None:
        if self._refusal() is None:
            self._goals.publish(request_message("go", goal=goal))

    def _on_press(self, press: Press) -> None:
        if press.name not in Buttons.NAMES or (press.name == topics.ENABLE and self._refusal()):
            return
        training = self._about and self._about.training and not self._ending
        if training and not any(map(self.buttons.offered, Buttons.NAMES)):
            press.reply("To stop a training, press Ctrl-C in its terminal. Nothing is lost.")
        else:
            self.buttons.press(press.name, press.reply)

    def _on_timer(self) -> None:
        self._take_abouts()
        self._announce()
        self.page.allow_goals(self._refusal())
        self.page.show("enable", hidden=not self.buttons.offered(topics.ENABLE))
        if self._ending or not _lately(self._heard_at):
            self.page.say("")
            self._latest.clear()
        if not self.page.watched():
            self._latest.clear()
            while self._subscriptions:
                self._node.destroy_subscription(self._subscriptions.pop())
        elif not self._subscriptions:
            # Raw, so that a picture which a newer one replaces is never unpacked.
            subscribe = partial(self._node.create_subscription, MarkerArray, raw=True)
            self._subscriptions = [
                subscribe(topic, partial(self._on_picture, topic), topics.LATCHED)
                for topic in _SHARES
            ]

    def _on_picture(self, topic: str, message: bytes) -> None:
        if message != self._latest.get(topic):  # the display repeats itself for RViz
            self._latest[topic] = self._pending[topic] = message

    def _draw(self) -> None:
        paces = {topic: Pace(share) for topic, share in _SHARES.items()}
        while not self._closing.wait(_DRAWING_SECONDS if self._subscriptions else _WATCH_SECONDS):
            for topic, pace in paces.items():
                if topic in self._pending and pace.rested():
                    with pace.working():
                        message = deserialize_message(self._pending.pop(topic), MarkerArray)
                        self.page.draw(topic, markers.read_markers(message))


def _lately(heard_at: float, seconds: float = _SILENT_SECONDS) -> bool:
    return time.monotonic() - heard_at < seconds


def watch(namespace: str, port: int, hardware_goals: bool, announce: Callable[[str], None]) -> None:
    """Serve until Ctrl-C, from a process that is no part of the launch."""
    namespace = isolation.wanted_namespace(namespace, simulated=False)
    of_simulation = namespace.startswith(isolation.SIM_NAMESPACE)
    os.environ.update(isolation.discovery_environment(of_simulation, None))
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    with ExitStack() as stack:
        stack.callback(rclpy.shutdown)
        node = Node(f"viewer_{os.getpid()}", namespace=namespace)
        stack.callback(node.destroy_node)
        viewer = stack.enter_context(closing(LiveViewer(node, port, hardware_goals)))
        announce(viewer.page.url)
        rclpy.spin(node)
