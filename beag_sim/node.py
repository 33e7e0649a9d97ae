"""The sim bridge: a batch of robots in training, or one robot in real time."""

import time
from collections import deque
from functools import partial
from typing import Any

import numpy as np

from beag_core.errors import BeagError
from beag_core.goal_owner import Errand, GoalOwner
from beag_core.goals import Goal, GoalRefusedError, Target, locate_own
from beag_core.schedule import random_stream
from beag_core.storage import State
from beag_core.tick import HOLDING
from beag_core.ticker import Ticker
from beag_ros import topics
from beag_ros.exchange import read_actions, tick_message
from beag_ros.goals.server import GoalServer
from beag_ros.nav2.serving import serve_nav2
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

    name, source, destination = "sim", topics.ACTIONS, topics.TICKS

    def __init__(
        self, node: BeagNode, simulation: TrainingSimulation, carry_out: CarryOut, threads: int
    ) -> None:
        super().__init__(node, simulation, carry_out)
        self._simulation, simulation.threads = simulation, threads
        self._state_topics = StateTopics(node, simulation.robot)
        self._snapshots = Snapshots(node, topics.ROBOTS_SNAPSHOT)
        self._due = Every(_TRAINING_SECONDS)
        self._last_tick = 0
        self._recent: deque[np.ndarray] = deque(maxlen=_TRAIL_TICKS)

    def _on_order(self, verb: str, argument: Any) -> None:
        if verb != "advance":
            return super()._on_order(verb, argument)
        self._last_tick = argument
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
        place = self._simulation.robot.places.points
        position, recent = place(self._simulation.tick.position), place(np.array(self._recent))
        return {"qpos": qpos, "position": position, "recent": recent}


class LiveSimNode:
    """Steps once a period, but never before the policy has answered: a busy machine slows the
    simulation and does not change it. A body that flips or blows up is put back at the start."""

    def __init__(
        self, node: BeagNode, robot: Robot, seed: int, speed: float, first_goal: bool
    ) -> None:
        self._node, self._robot, self._spec = node, robot, robot.spec
        self._body, self._rng = robot.make_body(evaluating=True), random_stream(seed, "live")
        self._state_topics = StateTopics(node, robot)
        self._owner, self._link = GoalOwner(), RobotLink(node)
        self._ticker = Ticker(self._owner, retries=True)
        self._goals = GoalServer(node, self._owner, self._judge, robot.pose_goal)
        self._begun: Errand | None = None
        self._disabled_ticks = self._recoveries = 0
        point = self._body.reset(self._rng, "task")
        if first_goal:  # which the body has already begun
            target = self._body.target(np.array(point, float))
            self._begun = self._owner.submit(Goal(position=target.place.tolist()))
            self._owner.accept(self._begun, target)
        self._send()
        self._goals.poll_on_timer()
        serve_nav2(node, self._goals, self._ticker, robot.spec, self._place, as_amcl=True)
        if worker := self._body.worker():
            self._serve_job(worker)
        node.create_timer(robot.spec.control_period / speed, self._on_timer)

    def _serve_job(self, worker: Any) -> None:
        from beag_ros.job.server import JobServer

        def poll() -> None:
            job.poll(time.monotonic())
            self._robot = worker.robot

        job = JobServer(self._node, worker, self._owner, partial(locate_own, self._spec.frame))
        self._node.create_wall_timer(self._spec.control_period, poll)

    def _judge(self, goal: Goal) -> Target:
        return self._robot.target(self._place(goal), self._ticker.position)

    def _place(self, goal: Goal) -> Goal:
        return goal.only_in(self._spec.frame)

    def _on_timer(self) -> None:
        if (answer := self._link.answer()) and answer.index == self._ticker.index:
            self._step(answer.action[0], answer.progress[0])

    def _step(self, action: np.ndarray, progress: int) -> None:
        if len(action) != (size := self._spec.action_size):
            raise BeagError(f"the policy sent {len(action)} values, and the robot takes {size}")
        if errand := self._ticker.answered(self._ticker.index):
            self._ticker.conclude(errand, progress, self._body.settled(), self._body.thwarted())
        # A body that is not made to stop, such as the ant, is held in its place by the policy.
        resting = not (errand and errand is self._owner.moving) or progress in HOLDING
        if self._begun is not self._owner.moving:
            self._body.rest()
        self._body.step(np.zeros_like(action) if resting and self._robot.stops_at_goal else action)
        given_up = self._disabled_ticks * self._spec.control_period >= _RECOVERY_SECONDS
        if recovering := given_up or self._body.unstable():
            self._recoveries += 1
            self._node.get_logger().warning("the robot cannot move; putting it back at the start")
            self._body.reset(self._rng, "task")
        self._send(recovering)

    def _send(self, recovering: bool = False) -> None:
        errand = self._owner.moving
        if errand and errand.target and (recovering or errand is not self._begun):
            self._begun = errand
            try:
                self._body.begin(errand.target)
            except GoalRefusedError as refusal:
                self._owner.end(errand, "refused", str(refusal))
        reading = self._body.read()
        position = reading.observation[self._spec.position_slice]
        self._disabled_ticks = self._disabled_ticks + 1 if reading.disabled else 0
        # A halted tick at the new place is what makes the planner start its route again.
        halted = reading.disabled or recovering
        self._owner.why_paused = "the body is disabled" if halted else ""
        halted |= reading.held
        self._link.send(self._ticker.tick(position, reading.observation, halted, reading.context))
        self._link.show(poses([self._body])[0], self._robot.places.points(position))
        self._state_topics.publish(self._body, position)
        self._node.diagnose("running", tick=self._ticker.index, recoveries=self._recoveries)
