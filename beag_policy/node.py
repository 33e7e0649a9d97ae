"""The policy as a ROS node: the learner in training, and the ONNX file on a live robot."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from std_msgs.msg import Float64MultiArray

from beag_core.parts import Policy
from beag_ros import topics
from beag_ros.exchange import Actions, actions_message, read_guided_tick
from beag_ros.node import BeagNode
from beag_ros.taps import Tap
from beag_ros.training import CarryOut, TrainingNode

if TYPE_CHECKING:
    from beag_policy.learner import Learner


class LearnerNode(TrainingNode):
    name, source, destination = "policy", topics.GUIDED_TICKS, topics.ACTIONS

    def __init__(self, node: BeagNode, learner: Learner, carry_out: CarryOut) -> None:
        super().__init__(node, learner, carry_out)
        self._learner = learner
        node.on_exit.enter_context(learner.own_threads())

    def _on_message(self, message: bytes) -> None:
        tick, guidance = read_guided_tick(message)

        def send(action: np.ndarray) -> None:
            self._next.publish(actions_message(Actions(tick.index, action, guidance.progress)))

        self._learner.act(tick, guidance.waypoint, send)
        self._learner.update()  # while the robots move


def serve_policy(node: BeagNode, policy: Policy) -> int:
    """Answer each guided tick with an action, and pass on the planner's progress."""
    actions = node.create_publisher(Float64MultiArray, topics.ACTIONS, topics.LATCHED)
    guided = Tap(node, Float64MultiArray, topics.GUIDED_TICKS, topics.LATCHED, raw=True)
    while not node.stopping.is_set():
        guided.wait()
        for tick, guidance in map(read_guided_tick, guided.pending()):
            action = policy(tick.observation, guidance.waypoint)
            actions.publish(actions_message(Actions(tick.index, action, guidance.progress)))
            node.diagnose("running", tick=tick.index)
    return 0
