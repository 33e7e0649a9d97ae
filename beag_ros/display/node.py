"""The display node: snapshots in, markers out. With no viewer it takes none and builds none."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from nav_msgs.msg import Path
from std_msgs.msg import UInt8MultiArray
from visualization_msgs.msg import MarkerArray

from beag_core.overlay import Overlay, Trails, describe_grid
from beag_core.scene import Shape
from beag_core.storage import State
from beag_ros import topics
from beag_ros.display import markers
from beag_ros.display.pacing import LIVE_SHARE, SMALL_SHARE, Pace
from beag_ros.messages import read_point, read_snapshot, read_values, status_message
from beag_ros.node import BeagNode

if TYPE_CHECKING:  # it loads MuJoCo, which can wait for the first viewer
    from beag_robots.scenery import Scenery

_WATCH_SECONDS = 0.5
_WITHOUT_GOAL = ("idle", "cancelled", "refused")


@dataclass
class About:
    """What is being shown. Viewers get it on `markers/about`, twice a second."""

    title: str
    frame: str
    low: list[float]
    high: list[float]
    goal_radius: float
    simulated: bool
    poses: list[str] = field(default_factory=list)  # an arm's named postures

    def message(self) -> DiagnosticStatus:
        return status_message("display", self.title, vars(self) | {"poses": json.dumps(self.poses)})

    @classmethod
    def read(cls, message: DiagnosticStatus) -> "About":
        values = read_values(message)
        low, high = ([float(word) for word in values[key].split()] for key in ("low", "high"))
        radius, simulated = float(values["goal_radius"]), values["simulated"] == "True"
        poses = json.loads(values["poses"])
        return cls(message.message, values["frame"], low, high, radius, simulated, poses)

    def overlay(self) -> Overlay:
        return Overlay(self.low, self.high, self.goal_radius)


@dataclass
class _Output:
    publisher: Any
    write: markers.MarkerWriter
    shapes: Callable[[], list[Shape]]
    pace: Pace = field(default_factory=Pace)
    viewers: int = 0
    stale: bool = False


class Display:
    """`make_scenery` is called when the first viewer comes, and gives None if there is no model.

    One robot is shown with its goal's status. Several are a training, which `progress` describes.
    """

    def __init__(
        self,
        node: BeagNode,
        about: About,
        make_scenery: Callable[[], "Scenery | None"],
        progress: Callable[[], str],
    ) -> None:
        self._node, self._about, self._make_scenery = node, about, make_scenery
        self._progress, self._overlay = progress, about.overlay()
        self._outputs = {
            topic: _Output(
                node.create_publisher(MarkerArray, topic, topics.LATCHED),
                markers.MarkerWriter(about.frame),
                shapes,
            )
            for topic, shapes in (
                (markers.SCENE, lambda: self._scenery.world if self._scenery else []),
                (markers.GRID, lambda: self._overlay.grid(self._grid) if self._grid else []),
                (markers.ROBOTS, self._action),
            )
        }
        self._abouts = node.create_publisher(DiagnosticStatus, markers.ABOUT, topics.EVENTS)
        self._subscriptions: list[Any] = []
        self._pictures = 0
        self._forget()
        node.create_wall_timer(_WATCH_SECONDS, self._on_timer)

    @cached_property
    def _scenery(self) -> "Scenery | None":
        return self._make_scenery()

    @property
    def _training(self) -> bool:
        return len(self._robots.get("position", ())) > 1

    def _forget(self) -> None:
        self._grid: State = {}
        self._robots: State = {}
        self._status: dict[str, str] = {}
        self._plan = np.empty((0, self._overlay.goal_size))
        self._trails = Trails(self._overlay)

    def _on_timer(self) -> None:
        if self._abouts.get_subscription_count():
            self._abouts.publish(self._about.message())
        for output in self._outputs.values():
            viewers = output.publisher.get_subscription_count()
            # A newcomer that did not ask for the latched picture gets one all the same.
            output.stale |= viewers > output.viewers
            output.viewers = viewers
        watched = any(self._outputs[topic].viewers for topic in (markers.GRID, markers.ROBOTS))
        if watched != bool(self._subscriptions):
            self._listen(watched)
        for topic in self._outputs:
            self._draw(topic)
        self._node.diagnose("watched" if watched else "no viewer", pictures=self._pictures)

    def _listen(self, wanted: bool) -> None:
        """The parts make snapshots only while these subscriptions exist."""
        while self._subscriptions:
            self._node.destroy_subscription(self._subscriptions.pop())
        self._forget()
        inputs: list[tuple[type, str, Any]] = [
            (UInt8MultiArray, topics.GRID_SNAPSHOT, self._on_grid),
            (UInt8MultiArray, topics.ROBOTS_SNAPSHOT, self._on_robots),
            (Path, topics.PLAN, self._on_plan),
            (DiagnosticStatus, topics.STATUS, self._on_status),
        ]
        if wanted:
            subscribe = self._node.create_subscription
            self._subscriptions = [subscribe(*one, topics.LATCHED) for one in inputs]

    def _on_grid(self, message: UInt8MultiArray) -> None:
        before, self._grid = self._grid, read_snapshot(message)
        drawn = ("position", "reached", "marked", "refined", "failed_edges")
        if not before or not all(np.array_equal(before[key], self._grid[key]) for key in drawn):
            self._outputs[markers.GRID].stale = True
            self._draw(markers.GRID)

    def _on_robots(self, message: UInt8MultiArray) -> None:
        self._robots = read_snapshot(message)
        # Training moves too far between snapshots for a trail, so it sends the way it came.
        if "recent" in self._robots:
            self._trails = Trails(self._overlay)
        for positions in self._robots.get("recent", [self._robots["position"]]):
            self._trails.add(positions)
        output = self._outputs[markers.ROBOTS]
        output.stale, output.pace.share = True, SMALL_SHARE if self._training else LIVE_SHARE
        self._draw(markers.ROBOTS)

    def _on_plan(self, message: Path) -> None:
        k = self._overlay.goal_size
        ahead = [read_point(stamped.pose, k) for stamped in message.poses[1:]]
        self._plan = np.array(ahead).reshape(-1, k)

    def _on_status(self, message: DiagnosticStatus) -> None:
        # When a robot falls silent, this alone tells the viewer why.
        before, self._status = self._status, read_values(message)
        self._outputs[markers.ROBOTS].stale |= before != self._status and not self._training

    def _draw(self, topic: str) -> None:
        output = self._outputs[topic]
        if output.viewers and output.stale and output.pace.rested():
            if topic != markers.GRID:
                _ = self._scenery  # loading the model is not drawing, and earns no rest
            with output.pace.working():
                output.publisher.publish(output.write(output.shapes()))
            output.stale, self._pictures = False, self._pictures + 1

    def _action(self) -> list[Shape]:
        overlay, status, position = self._overlay, self._status, self._robots.get("position")
        shapes = overlay.paths("trail", self._trails.paths())
        if position is not None:
            scenery, qpos = self._scenery, self._robots["qpos"]
            shapes += scenery.robots(position, qpos) if scenery else overlay.balls(position)
        if self._training:
            doing = self._progress()
            shapes += overlay.plans(self._grid.get("plans", []))
            shapes += overlay.goals(self._grid.get("goals", []))
        else:
            doing = _describe_goal(status)
            if status.get("state", "idle") not in _WITHOUT_GOAL and status["goal"]:
                shapes += overlay.plans([self._plan], position)
                shapes += overlay.goals([np.array(status["goal"].split(), float)])
            if status.get("state") == "planned" and self._scenery:
                for qpos in self._grid.get("last_qpos", []):
                    shapes += self._scenery.ghost(qpos)
        parts = [self._about.title, doing, describe_grid(self._grid) if self._grid else ""]
        return shapes + overlay.status(" | ".join(filter(None, parts)))


def _describe_goal(status: dict[str, str]) -> str:
    if not status:
        return "starting"
    text = (
        status["state"]
        if status["goal_id"] == "0"
        else f"goal {status['goal_id']} {status['state']}"
    )
    if status["reason"]:
        return f"{text}: {status['reason']}"
    distance = float(status["distance"])
    return f"{text}, {distance:.2f} m" if np.isfinite(distance) else text
