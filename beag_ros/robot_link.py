"""A bridge's end of the ring in a live launch: ticks out, and the policy's answers back."""

import numpy as np
from std_msgs.msg import Float64, Float64MultiArray

from beag_core.tick import Tick
from beag_ros import topics
from beag_ros.exchange import Actions, read_actions, tick_message
from beag_ros.node import BeagNode, Snapshots
from beag_ros.taps import Tap

_SNAPSHOT_SECONDS = 0.09


class RobotLink:
    def __init__(self, node: BeagNode) -> None:
        self._pace = 1.0
        self._ticks = node.create_publisher(
            Float64MultiArray, node.private(topics.TICKS), topics.LATCHED
        )
        self._paces = node.create_publisher(Float64, node.private(topics.PACE), topics.LATCHED)
        self._changes = node.create_publisher(
            Float64MultiArray, node.private(topics.CHANGED_BOXES), topics.LATCHED
        )
        self._snapshots = Snapshots(node, topics.ROBOTS_SNAPSHOT, _SNAPSHOT_SECONDS)
        self.answers = Tap(
            node, Float64MultiArray, node.private(topics.ACTIONS), topics.LATCHED, raw=True
        )

    @property
    def planner_listens(self) -> bool:
        return bool(self._ticks.get_subscription_count())

    def send(self, tick: Tick, pace: float = 1.0) -> None:
        """`pace` is the share of its trained speed at which the robot moves."""
        if pace != self._pace:
            self._pace = pace
            self._paces.publish(Float64(data=pace))
        self._ticks.publish(tick_message(tick))

    def answer(self) -> Actions | None:
        """The policy's newest, if one has come since the last call."""
        message = self.answers.take()
        return read_actions(message) if message else None

    def show(self, qpos: np.ndarray, position: np.ndarray) -> None:
        """Offer the display the model's `qpos` [nq] and the `position` [k]."""
        self._snapshots.offer(lambda: {"qpos": qpos[None], "position": position[None]})

    def reopen(self, boxes: np.ndarray) -> None:
        """Have the planner forget what it knows of boxes: [B, 2, k] low and high corners."""
        self._changes.publish(Float64MultiArray(data=boxes.ravel().tolist()))
