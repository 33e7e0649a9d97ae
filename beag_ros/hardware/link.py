"""The pilot's link to planner and policy."""

from collections.abc import Callable

import numpy as np
from geometry_msgs.msg import PoseStamped
from std_msgs.msg import Float64, Float64MultiArray

from beag_core.spec import RobotSpec
from beag_ros import topics
from beag_ros.node import BeagNode
from beag_ros.robot_link import RobotLink


class DriverLink(RobotLink):
    """The bridge has the last word on a goal: the planner's `arrived` comes before standstill."""

    def __init__(
        self, node: BeagNode, spec: RobotSpec, on_goal: Callable[[PoseStamped], None]
    ) -> None:
        self._on_goal, self._pace = on_goal, 1.0
        super().__init__(node, spec.frame, spec.goal_size, lambda _: None)
        self._paces = node.create_publisher(Float64, node.private(topics.PACE), topics.LATCHED)
        self._changes = node.create_publisher(
            Float64MultiArray, node.private(topics.CHANGED_BOXES), topics.LATCHED
        )

    @property
    def planner_listens(self) -> bool:
        return bool(self._ticks.get_subscription_count())

    def on_goal(self, message: PoseStamped) -> None:
        self._on_goal(message)

    def accept(self, goal: np.ndarray, note: str) -> None:
        self.goal_id += 1
        self.goal = self._asked = goal
        self.report("moving", note)

    def report(self, state: str, reason: str) -> None:
        self._verdict = (state, reason)
        self._publish_state()

    def set_pace(self, pace: float) -> None:
        if pace != self._pace:
            self._pace = pace
            self._paces.publish(Float64(data=pace))

    def reopen(self, boxes: np.ndarray) -> None:
        """Have the planner forget what it knows of boxes: [B, 2, k] low and high corners."""
        self._changes.publish(Float64MultiArray(data=boxes.ravel().tolist()))
