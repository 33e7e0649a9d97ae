"""The display node: snapshots in, markers out. With no viewer it takes none and builds none."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from nav_msgs.msg import Path
from std_msgs.msg import UInt8MultiArray
from visualization_msgs.msg import MarkerArray

from beag_core.overlay import Trails, node_states
from beag_core.scene import Shape
from beag_core.storage import State
from beag_ros import topics
from beag_ros.display import markers
from beag_ros.display.about import About, describe_status
from beag_ros.display.pacing import LIVE_SHARE, SMALL_SHARE, Encore, Pace
from beag_ros.messages import read_point, read_snapshot, read_values
from beag_ros.node import BeagNode

if TYPE_CHECKING:  # it loads MuJoCo, which can wait for the first viewer
    from beag_robots.scenery import Scenery

_WATCH_SECONDS, _NOTE_SECONDS = 0.5, 10.0
_WITHOUT_GOAL = ("idle", "cancelled", "refused")


@dataclass
class _Output:
    publisher: Any
    write: markers.MarkerWriter
    shapes: Callable[[], list[Shape]]
    pace: Pace = field(default_factory=Pace)
    viewers: int = 0
    stale: bool = False

    def __post_init__(self) -> None:
        self.encore = Encore(self.publisher)


class Display:
    """`make_scenery` is called when the first viewer comes, and gives None if there is no model.

    A robot at work is shown with its goal's status, and a training with its `progress`.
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
                (markers.SCENE, self._world),
                (markers.GRID, lambda: self._overlay.grid(self._grid) if self._grid else []),
                (markers.ROBOTS, self._action),
            )
        }
        self._abouts = node.create_publisher(DiagnosticStatus, markers.ABOUT, topics.EVENTS)
        self._subscriptions: list[Any] = []
        self._pictures, self._training, self._said = 0, about.training, ""
        self._note, self._note_until = "", 0.0
        self._forget()
        node.create_wall_timer(_WATCH_SECONDS, self._on_timer)
        node.on_exit.callback(self._say_goodbye)

    def redraw(self) -> None:
        """The scenery has changed, and is to be made again."""
        self.__dict__.pop("_scenery", None)
        for topic in (markers.SCENE, markers.ROBOTS):
            self._outputs[topic].stale = True
            self._draw(topic)

    def note(self, text: str) -> None:
        """Add `text` to the status for a while."""
        self._note, self._note_until = text, time.monotonic() + _NOTE_SECONDS
        self._outputs[markers.ROBOTS].stale = True

    @cached_property
    def _scenery(self) -> "Scenery | None":
        return self._make_scenery()

    def _say_goodbye(self) -> None:
        how = f" Its {self._progress()}." if self._training else ""
        self._abouts.publish(replace(self._about, ending=f"The launch has ended.{how}").message())
        self._abouts.wait_for_all_acked(topics.LAST_WORD)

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
            output.stale |= viewers > output.viewers
            output.viewers = viewers
        watched = any(self._outputs[topic].viewers for topic in (markers.GRID, markers.ROBOTS))
        if watched != bool(self._subscriptions):
            self._listen(watched)
        if watched and self._training:  # no snapshot comes while it evaluates, or after its end
            before, self._said = self._said, self._progress()
            self._outputs[markers.ROBOTS].stale |= before != self._said
        if self._note and time.monotonic() > self._note_until:
            self.note("")
        for topic, output in self._outputs.items():
            self._draw(topic)
            if output.viewers:
                output.encore.repeat()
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
        if not before or _drawn(before) != _drawn(self._grid):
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
        if "robot" in (status := read_values(message)):  # a training's has only a goal
            self._outputs[markers.ROBOTS].stale |= status != self._status
            self._status = status

    def _draw(self, topic: str) -> None:
        output = self._outputs[topic]
        if output.viewers and output.stale and output.pace.rested():
            if topic != markers.GRID:
                _ = self._scenery  # loading the model is not drawing, and earns no rest
            with output.pace.working():
                output.encore.publish(output.write(output.shapes()))
            output.stale, self._pictures = False, self._pictures + 1

    def _world(self) -> list[Shape]:
        world = self._scenery.world if self._scenery else []
        return world if self._overlay.flat else world + self._overlay.cages(world)

    def _action(self) -> list[Shape]:
        overlay, status, position = self._overlay, self._status, self._robots.get("position")
        shapes = overlay.paths("trail", self._trails.paths())
        if position is not None:
            scenery, qpos = self._scenery, self._robots["qpos"]
            shapes += scenery.robots(position, qpos) if scenery else overlay.balls(position)
        if self._training:
            doing = self._said
            shapes += overlay.plans(self._grid.get("plans", []))
            shapes += overlay.goals(self._grid.get("goals", []))
        else:
            doing = describe_status(status) if status else "starting"
            if _has_goal(status):
                shapes += overlay.plans([self._plan], position)
                shapes += overlay.goals([np.array(status["goal"].split(), float)])
            if status.get("state") == "planned" and self._scenery:
                for qpos in self._grid.get("last_qpos", []):
                    shapes += self._scenery.ghost(qpos)
        nodes = overlay.describe(self._grid) if self._grid else ""
        parts = [self._about.title, doing, self._note or nodes]
        [text] = overlay.status(" | ".join(filter(None, parts)))
        if overlay.flat:
            shapes.append(markers.card(text, overlay.view()[0], 1.5 * overlay.hover))
        return [*shapes, text]


def _has_goal(status: dict[str, str]) -> bool:
    """A robot that is disarmed has dropped its goal, and can only be shown a way."""
    if not status.get("goal") or status["state"] in _WITHOUT_GOAL:
        return False
    return status["robot"] == "armed" or status["state"] == "planned"


def _drawn(grid: State) -> list[bytes]:
    parts = (grid["position"], grid["failed_edges"], *node_states(grid).values())
    return [part.tobytes() for part in parts]
