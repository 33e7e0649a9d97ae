"""The planner as a ROS node, in training and on a live robot. Topics describe robot 0."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from std_msgs.msg import Float64, Float64MultiArray
from std_srvs.srv import Trigger

from beag_core.errors import BeagError
from beag_core.parts import Guide
from beag_core.places import Places
from beag_core.tick import WHY_UNREACHABLE, Guidance, Progress, Tick
from beag_ros import topics
from beag_ros.exchange import read_tick, tick_message
from beag_ros.messages import goal_status_message
from beag_ros.node import BeagNode, Every
from beag_ros.route_topics import RouteTopics
from beag_ros.training import CarryOut, TrainingNode

_TRAINING_SECONDS = 0.5
_LIVE_SECONDS = 0.2
_COMMAND_SECONDS = 0.008  # after a tick, in which the cores are left to policy and bridge


def _training_status(tick: Tick, guidance: Guidance, places: Places) -> DiagnosticStatus:
    """On a live robot, the bridge tells how its goal stands."""
    progress = Progress(guidance.progress[0])
    position, goal = places.points(tick.position[0]), places.points(tick.goal[0])
    return goal_status_message(
        {
            "goal_id": int(tick.episode[0]),
            "goal": goal,
            "state": progress.name.lower(),
            "reason": WHY_UNREACHABLE if progress == Progress.UNREACHABLE else "",
            "distance": float(np.linalg.norm(goal - position)),
        }
    )


class TrainingPlannerNode(TrainingNode):
    name, source, destination = "planner", topics.TICKS, topics.GUIDED_TICKS

    def __init__(
        self, node: BeagNode, guide: Guide, carry_out: CarryOut, frame: str, places: Places
    ) -> None:
        super().__init__(node, guide, carry_out)
        self._guide, self._public = guide, RouteTopics(node, guide, frame, places)
        self._statuses = node.create_publisher(DiagnosticStatus, topics.STATUS, topics.LATCHED)
        self._places, self._due = places, Every(_TRAINING_SECONDS)

    def _on_message(self, message: bytes) -> None:
        tick = read_tick(message)
        guidance = self._guide.step(tick)
        self._next.publish(tick_message(tick, guidance))
        if self._due():
            self._public.route(tick, guidance)
            self._statuses.publish(_training_status(tick, guidance, self._places))
            self._public.failures()

    def _show(self) -> None:
        self._public.grid()


class LivePlannerNode:
    """For one robot. `save` writes the grid and returns where."""

    def __init__(
        self, node: BeagNode, guide: Guide, frame: str, save: Callable[[], Path], places: Places
    ) -> None:
        self._node, self._guide, self._save = node, guide, save
        self._public = RouteTopics(node, guide, frame, places)
        self._resting_at: np.ndarray | None = None
        self._routed: Any = None
        self._due = Every(_LIVE_SECONDS)
        self._guided = node.create_publisher(Float64MultiArray, topics.GUIDED_TICKS, topics.LATCHED)
        subscribe: Any = partial(node.create_subscription, qos_profile=topics.LATCHED)
        self._ticks = subscribe(Float64MultiArray, topics.TICKS, self._on_tick, raw=True)
        subscribe(Float64, topics.PACE, lambda pace: guide.set_pace(pace.data))
        node.create_service(Trigger, topics.SAVE_GRID, self._on_save)
        self._last: tuple[Tick, Guidance] | None = None
        self._after_tick = node.create_wall_timer(_COMMAND_SECONDS, self._show, autostart=False)
        self._without_ticks = node.create_wall_timer(_LIVE_SECONDS, self._show)

    def _on_tick(self, message: bytes) -> None:
        if self._ticks.get_publisher_count() > 1:
            return  # two robots' ticks would spoil the grid; their bridges say why they hold
        tick = read_tick(message)
        tick.disabled[0] |= not self._is_heard(tick)
        guidance = self._resting(tick, self._guide.step(tick))
        self._guided.publish(tick_message(tick, guidance))
        self._last = (tick, guidance)
        if self._after_tick.is_canceled():
            self._after_tick.reset()

    def _is_heard(self, tick: Tick) -> bool:
        """A waypoint that reaches no controller has not been tried, and so cannot fail."""
        only_a_pose = tick.observation.shape == tick.position.shape  # its bridge listens too
        return self._guided.get_subscription_count() > only_a_pose or self._public.heard

    def _show(self) -> None:
        self._after_tick.cancel()
        self._without_ticks.reset()
        due = self._due()
        if self._last:
            (tick, guidance), self._last = self._last, None
            route = (guidance.waypoint.tolist(), guidance.progress[0], tick.episode[0])
            if due or (route != self._routed and not tick.paused[0]):
                self._routed = route
                self._public.route(tick, guidance)
        self._public.failures()
        if due:
            self._public.grid()
            self._node.diagnose("running", **self._guide.stats())  # type: ignore[arg-type]

    def _resting(self, tick: Tick, guidance: Guidance) -> Guidance:
        """With no goal, or one that is held or only shown, stay where the last one ended: a
        waypoint that follows the robot drifts."""
        has_goal = np.isfinite(tick.goal[0]).all() and guidance.progress[0] != Progress.IDLE
        if has_goal and not tick.paused[0]:
            self._resting_at = None
            return guidance
        waypoint = np.nan_to_num(tick.position) if self._resting_at is None else self._resting_at
        loose = tick.disabled[0] or (tick.paused[0] and not has_goal)
        self._resting_at = waypoint if np.isfinite(tick.position).all() and not loose else None
        return Guidance(waypoint, guidance.progress if has_goal else np.array([Progress.IDLE]))

    def _on_save(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            response.message, response.success = str(self._save()), True
        except BeagError as error:
            response.message = str(error)
        return response
