"""A bridge's end of the ring in a live launch: ticks out, and the policy's answers back."""

import numpy as np
from std_msgs.msg import Float64, Float64MultiArray

from beag_core.errors import BeagError
from beag_core.tick import Tick
from beag_ros import topics
from beag_ros.exchange import Actions, read_actions, second_publisher, tick_message
from beag_ros.node import BeagNode, Snapshots
from beag_ros.taps import Tap

_SNAPSHOT_SECONDS = 0.09


class RobotLink:
    def __init__(self, node: BeagNode) -> None:
        self._node, self._pace, self._last_tick = node, 1.0, b""
        self.rival: str | None = None
        """Why answers are being dropped: a second bridge, planner or policy has joined the ring."""
        self._ring = [
            node.resolve_topic_name(topic)
            for topic in (topics.TICKS, topics.GUIDED_TICKS, topics.ACTIONS)
        ]
        self._ticks = node.create_publisher(Float64MultiArray, topics.TICKS, topics.LATCHED)
        self._paces = node.create_publisher(Float64, topics.PACE, topics.LATCHED)
        self._snapshots = Snapshots(node, topics.ROBOTS_SNAPSHOT, _SNAPSHOT_SECONDS)
        self.answers = Tap(node, Float64MultiArray, topics.ACTIONS, topics.LATCHED, raw=True)

    @property
    def planner_listens(self) -> bool:
        return bool(self._ticks.get_subscription_count())

    def send(self, tick: Tick, pace: float = 1.0) -> None:
        """`pace` is the share of its trained speed at which the robot moves."""
        if pace != self._pace:
            self._pace = pace
            self._paces.publish(Float64(data=pace))
        self._last_tick = tick_message(tick)
        self._ticks.publish(self._last_tick)

    def answer(self) -> Actions | None:
        """The policy's newest, if one has come since the last call."""
        message, had_rival = self.answers.take(), self.rival
        self._look_for_rival()  # after the take, since a message's sender is known by then
        if not message or self.rival or had_rival:
            return None
        try:
            return read_actions(message)
        except BeagError as error:
            self._node.get_logger().error(str(error), throttle_duration_sec=1)
            return None

    def show(self, qpos: np.ndarray, position: np.ndarray) -> None:
        """Offer the display the model's `qpos` [nq] and the `position` [k]."""
        self._snapshots.offer(lambda: {"qpos": qpos[None], "position": position[None]})

    def _look_for_rival(self) -> None:
        crowded = (topic for topic in self._ring if self._node.count_publishers(topic) > 1)
        before, self.rival = self.rival, next(map(second_publisher, crowded), None)
        if self.rival and not before:
            self._node.get_logger().error(self.rival)
        elif before and not self.rival and self._last_tick:
            self._ticks.publish(self._last_tick)  # a simulation still waits for its answer
