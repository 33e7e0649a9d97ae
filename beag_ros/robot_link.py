"""A robot bridge's end of a live launch: goals in, ticks out, actions back."""

from collections.abc import Callable

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from std_msgs.msg import Float64MultiArray

from beag_core.tick import NO_CONTEXT, Tick
from beag_ros import topics
from beag_ros.exchange import Actions, read_actions, tick_message
from beag_ros.messages import read_point, status_message
from beag_ros.node import BeagNode, Snapshots

_SNAPSHOT_SECONDS = 0.09


class RobotLink:
    """For one robot whose positions have `k` coordinates in `frame`.

    Every goal gets a new id and replaces the last. A refused one leaves the robot with none.
    `goal_problem` says why a goal cannot be taken, or None. `on_actions` gets the policy's
    answers; one is fresh if its index is `self.index`.
    """

    def __init__(
        self,
        node: BeagNode,
        frame: str,
        k: int,
        goal_problem: Callable[[np.ndarray], str | None],
        on_actions: Callable[[Actions], None] | None = None,
    ) -> None:
        self._node, self._frame, self._goal_problem = node, frame, goal_problem
        self.index = -1
        """Of the last tick sent."""
        self.goal_id = 0
        self.goal = self._asked = np.full(k, np.nan)
        """NaN when there is none."""
        self._verdict = self._hold = ("", "")
        self._ticks = node.create_publisher(
            Float64MultiArray, node.private(topics.TICKS), topics.LATCHED
        )
        self._states = node.create_publisher(
            DiagnosticStatus, node.private(topics.ROBOT_STATE), topics.LATCHED
        )
        self._snapshots = Snapshots(node, topics.ROBOTS_SNAPSHOT, _SNAPSHOT_SECONDS)
        node.create_subscription(PoseStamped, topics.GOAL, self.on_goal, topics.EVENTS)
        if on_actions:
            node.create_subscription(
                Float64MultiArray,
                node.private(topics.ACTIONS),
                lambda message: on_actions(read_actions(message)),  # type: ignore[arg-type]
                topics.LATCHED,
                raw=True,
            )
        self._publish_state()

    def on_goal(self, message: PoseStamped) -> None:
        goal, frame = read_point(message.pose, len(self.goal)), message.header.frame_id
        if frame in ("", self._frame):
            self.set_goal(goal)
        else:
            self.refuse(goal, f"it is in frame '{frame}'; give it in '{self._frame}'")

    def set_goal(self, goal: np.ndarray) -> None:
        if problem := self._goal_problem(goal) if np.isfinite(goal).all() else "it is not finite":
            self.refuse(goal, problem)
        else:
            self._replace_goal(goal, ("", ""))
            self._node.get_logger().info(f"goal {self.goal_id}: {goal.round(3).tolist()}")

    def refuse(self, goal: np.ndarray, reason: str) -> None:
        self._replace_goal(goal, ("refused", reason))
        self._node.get_logger().warning(f"goal {goal.round(3).tolist()} refused: {reason}")

    def hold(self, state: str = "", reason: str = "") -> None:
        """Show `state`, such as paused, disarmed or faulted, on `status`. No state lifts it."""
        if (state, reason) != self._hold:
            self._hold = (state, reason)
            self._publish_state()

    def send(
        self,
        observation: np.ndarray,
        position: np.ndarray,
        disabled: bool = False,
        context: np.ndarray = NO_CONTEXT,
    ) -> None:
        """One tick. While the robot is held, the planner's time stands still."""
        self.index += 1
        tick = Tick.of(
            position,
            self.goal,
            index=self.index,
            episode=self.goal_id,
            observation=observation,
            disabled=disabled,
            paused=bool(self._hold[0]),
            context=context,
        )
        self._ticks.publish(tick_message(tick))

    def show(self, qpos: np.ndarray, position: np.ndarray) -> None:
        """Offer the display the model's `qpos` [nq] and the `position` [k]."""
        self._snapshots.offer(lambda: {"qpos": qpos[None], "position": position[None]})

    def _replace_goal(self, goal: np.ndarray, verdict: tuple[str, str]) -> None:
        self.goal_id += 1
        self._asked, self._verdict = goal, verdict
        self.goal = np.full_like(goal, np.nan) if verdict[0] else goal
        self._publish_state()

    def _publish_state(self) -> None:
        # A hold stays until someone acts on it, so it outranks all but the answer to a new goal.
        refused = self._verdict[0] == "refused"
        state, reason = self._hold if self._hold[0] and not refused else self._verdict
        values = {"goal_id": self.goal_id, "goal": self._asked, "state": state, "reason": reason}
        self._states.publish(status_message("robot", state, values))
