"""A bridge for a robot of which we know only its pose."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from std_msgs.msg import Float64MultiArray

from beag_core.goal_owner import GoalOwner
from beag_core.goals import Goal, GoalRefusedError, Target, point_target
from beag_core.tick import NO_CONTEXT
from beag_core.ticker import Ticker
from beag_ros import topics
from beag_ros.exchange import read_guided_tick
from beag_ros.goals.server import GoalServer
from beag_ros.messages import read_point
from beag_ros.node import BeagNode
from beag_ros.robot_link import RobotLink
from beag_ros.taps import Tap

if TYPE_CHECKING:
    from beag_ros.scan_context import ScanContext

POSE_TYPES = {kind.__name__: kind for kind in (Odometry, PoseStamped, PoseWithCovarianceStamped)}


class PoseBridge:
    """Sends a tick every `period`. With no usable pose it pauses the planner, so that a silent
    localiser is never taken for a wall. Until the first pose there is no tick, and no waypoint."""

    def __init__(
        self,
        node: BeagNode,
        frame: str,
        k: int,
        goal_problem: Callable[[np.ndarray], str | None],
        pose_topic: str,
        pose_type: str,
        pose_timeout: float,
        period: float,
        scans: "ScanContext | None" = None,
    ) -> None:
        self._scans = scans
        self._node, self._frame, self._k, self._timeout = node, frame, k, pose_timeout
        self._goal_problem, self._owner = goal_problem, GoalOwner()
        self._ticker, self._link = Ticker(self._owner, retries=True), RobotLink(node)
        self._guided = Tap(node, Float64MultiArray, topics.GUIDED_TICKS, topics.LATCHED, raw=True)
        self._goals = GoalServer(node, self._owner, self._judge)
        self._goals.poll_on_timer()
        self._position: np.ndarray | None = None
        self._heard_at = -np.inf
        self._silence = self._problem = self._owner.why_paused = f"no {pose_type} on {pose_topic}"
        node.create_subscription(POSE_TYPES[pose_type], pose_topic, self._on_pose, topics.SENSOR)
        node.create_timer(period, self._on_timer)

    def _seconds(self) -> float:
        return float(self._node.get_clock().now().nanoseconds) / 1e9

    def _on_pose(self, message: Any) -> None:
        pose = message.pose if isinstance(message, PoseStamped) else message.pose.pose
        position, frame = read_point(pose, self._k), message.header.frame_id
        if frame not in ("", self._frame):
            self._problem = f"the pose is in frame '{frame}', not '{self._frame}'; set frame"
        elif not np.isfinite(position).all():
            self._problem = "the pose is not finite"
        else:
            self._position, self._heard_at, self._problem = position, self._seconds(), self._silence
            if self._scans:
                base = getattr(message, "child_frame_id", "")
                self._scans.hear_pose(pose, base, message.header.stamp)

    def _on_timer(self) -> None:
        stale = self._seconds() - self._heard_at > self._timeout
        blind = self._scans.problem(self._timeout) if self._scans else ""
        self._owner.why_paused = self._problem if stale else blind
        if message := self._guided.take():
            tick, guidance = read_guided_tick(message)
            if errand := self._ticker.answered(tick.index):
                self._ticker.conclude(errand, guidance.progress[0])
        if self._position is not None:
            context = self._scans.context if self._scans else NO_CONTEXT
            self._link.send(self._ticker.tick(self._position, context=context))
            self._link.show(np.empty(0), self._position)

    def _judge(self, goal: Goal) -> Target:
        target = point_target(goal.only_in(self._frame), self._k)
        if problem := self._goal_problem(target.point):
            raise GoalRefusedError(problem)
        return target
