"""The sim bridge: a batch of robots in training, or one robot in real time."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from beag_core.schedule import random_stream
from beag_core.storage import State
from beag_core.tick import Progress
from beag_ros import topics
from beag_ros.exchange import Actions, read_actions, tick_message
from beag_ros.node import BeagNode, Every, Snapshots
from beag_ros.robot_link import RobotLink
from beag_ros.training import CarryOut, TrainingNode
from beag_sim.node_state import StateTopics
from beag_sim.robots.base import Robot
from beag_sim.scene import poses
from beag_sim.simulation import TrainingSimulation

_TRAINING_SECONDS = 0.5
_TRAIL_TICKS = 100
_RECOVERY_SECONDS = 2.0  # of simulated time that a disabled body has to right itself


class TrainingSimNode(TrainingNode):
    """It leads the ring: told to `advance`, it sends ticks until it holds the one asked for."""

    source, destination = topics.ACTIONS, topics.TICKS

    def __init__(
        self,
        node: BeagNode,
        name: str,
        simulation: TrainingSimulation,
        carry_out: CarryOut,
        threads: Callable[[], int],
    ) -> None:
        super().__init__(node, name, simulation, carry_out)
        self._simulation, self._threads = simulation, threads
        self._state_topics = StateTopics(node, simulation.robot)
        self._snapshots = Snapshots(node, topics.ROBOTS_SNAPSHOT)
        self._due = Every(_TRAINING_SECONDS)
        self._last_tick = 0
        self._recent: deque[np.ndarray] = deque(maxlen=_TRAIL_TICKS)

    def _on_order(self, verb: str, argument: Any) -> None:
        if verb != "advance":
            return super()._on_order(verb, argument)
        self._last_tick, self._simulation.threads = argument, self._threads()
        self._go_on()

    def _on_message(self, message: bytes) -> None:
        self._recent.append(self._simulation.step(read_actions(message).action).position)
        self._go_on()

    def _go_on(self) -> None:
        if self._simulation.tick.index < self._last_tick:
            self._next.publish(tick_message(self._simulation.tick))
        else:
            self._reply()

    def _show(self) -> None:
        if self._due():
            self._state_topics.publish(
                self._simulation.bodies[0], self._simulation.tick.position[0]
            )
        self._snapshots.offer(self._snapshot)

    def _snapshot(self) -> State:
        qpos = poses(self._simulation.bodies)
        position = self._simulation.tick.position
        return {"qpos": qpos, "position": position, "recent": np.array(self._recent)}


class LiveSimNode:
    """Steps once a period, but never before the policy has answered: a busy machine slows the
    simulation and does not change it. A body that flips or blows up is put back at the start."""

    def __init__(
        self, node: BeagNode, robot: Robot, seed: int, speed: float, first_goal: bool
    ) -> None:
        self._node, self._spec, self._stops_at_goal = node, robot.spec, robot.stops_at_goal
        self._body, self._rng = robot.make_body(evaluating=True), random_stream(seed, "live")
        self._state_topics = StateTopics(node, robot)
        self._link = RobotLink(
            node, robot.spec.frame, robot.spec.goal_size, robot.goal_problem, self._on_actions
        )
        self._actions: Actions | None = None
        self._disabled_ticks = self._recoveries = 0
        goal = self._body.reset(self._rng, "task")
        if first_goal:
            self._link.set_goal(np.array(goal, float))
        self._send()
        node.create_timer(robot.spec.control_period / speed, self._on_timer)

    def _on_actions(self, actions: Actions) -> None:
        self._actions = actions

    def _on_timer(self) -> None:
        if self._actions is None or self._actions.index != self._link.index:
            return
        action = self._actions.action[0]
        resting = self._actions.progress[0] in (Progress.IDLE, Progress.ARRIVED)
        self._body.step(np.zeros_like(action) if resting and self._stops_at_goal else action)
        given_up = self._disabled_ticks * self._spec.control_period >= _RECOVERY_SECONDS
        if recovering := given_up or self._body.unstable():
            self._recoveries += 1
            self._node.get_logger().warning("the robot cannot move; putting it back at the start")
            self._body.reset(self._rng, "task")
        self._send(recovering)

    def _send(self, recovering: bool = False) -> None:
        reading, link = self._body.read(), self._link
        position = reading.observation[self._spec.position_slice]
        self._disabled_ticks = self._disabled_ticks + 1 if reading.disabled else 0
        # A halted tick at the new place is what makes the planner start its route again.
        halted = reading.disabled or recovering
        link.hold(*(("paused", "the body is disabled") if halted else ()))
        link.send(reading.observation, position, halted, reading.context)
        link.show(poses([self._body])[0], position)
        self._state_topics.publish(self._body, position)
        self._node.diagnose("running", tick=link.index, recoveries=self._recoveries)
