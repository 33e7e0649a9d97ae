"""One simulated base: a helm, wheels that lag, and a scanner."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import mujoco
import numpy as np

from beag_core.goals import Target
from beag_core.storage import State
from beag_robots.wheeled.control.takeover import at_rest
from beag_robots.wheeled.scans.sensing import Scan
from beag_robots.wheeled.senses.beams import Laser
from beag_sim.robots.base import GoalMode, MujocoBody, Reading
from beag_sim.robots.diff_drive.chassis import Chassis

if TYPE_CHECKING:
    from beag_sim.robots.diff_drive.robot import DiffDrive

_LEAST_RESPONSE = 0.6  # each episode's wheels close from this much to all of the gap to a command
_SHIELD_COST, _JERK_COST = 1.0, 0.3


class BaseBody(MujocoBody):
    def __init__(self, robot: DiffDrive, evaluating: bool) -> None:
        settings = robot.settings
        super().__init__(robot.model, round(settings.period / robot.model.opt.timestep))
        self._robot, self._settings, self._evaluating = robot, settings, evaluating
        self.chassis = Chassis(self.model, robot.scanner, self.data)

    def reset(self, rng: np.random.Generator, goals: GoalMode) -> np.ndarray:
        robot, ground = self._robot, self._robot.ground
        # A base is sent from anywhere to anywhere, so it practises that.
        start = ground.plan.start if self._evaluating else robot.random_place(rng)
        yaw = rng.uniform(-math.pi, math.pi)
        if ground.start_yaw is not None and start is ground.plan.start:
            yaw = ground.start_yaw
        self.chassis.place([*start, yaw])
        self._response, self._wheels = rng.uniform(_LEAST_RESPONSE, 1), np.zeros(2)
        self.helm, self._cost, self._touched = robot.make_helm(), 0.0, False
        is_listed = goals == "task" and robot.targets
        self._listed = int(rng.integers(len(robot.targets))) if is_listed else None
        self.helm.begin(target := robot.draw_target(rng, self._listed))
        self._scan()
        return target.point

    def next_goal(self, rng: np.random.Generator) -> np.ndarray:
        """In service a goal ends once the base stands, so it first finishes braking.

        Listed goals come in turn, and a single one is driven to from the start again."""
        if len(self._robot.targets) == 1:
            return self.reset(rng, "task")
        if self._listed is not None:
            self._listed = (self._listed + 1) % len(self._robot.targets)
        self.rest()
        while self.helm.command.any() or not at_rest(self._wheels):
            self.step(np.zeros(2))
        self.helm.begin(target := self._robot.draw_target(rng, self._listed))
        self._touched = False
        return target.point

    def target(self, goal: np.ndarray) -> Target:
        return self.helm.target or Target(goal)

    def begin(self, target: Target) -> None:
        self.helm.begin(target)

    def rest(self) -> None:
        self.helm.begin(None)

    def settled(self) -> bool:
        return self.helm.arrived

    def thwarted(self) -> str:
        return self.helm.thwarted

    def step(self, action: np.ndarray) -> None:
        previous, command = self.helm.command, self.helm.drive(action.tolist())
        self._wheels = self._wheels + self._response * (command - self._wheels)
        self._touched = self._roll(self._wheels)
        jerk = (command[1] - previous[1]) / self._settings.max_turn_rate
        self._cost = _SHIELD_COST * self.helm.withheld + _JERK_COST * jerk**2
        self._scan()

    def read(self) -> Reading:
        helm = self.helm
        return Reading(
            self._observation,
            self._cost,
            collided=self._touched,
            arrived=helm.arrived,
            context=helm.context,
            held=helm.busy,
        )

    def laser(self) -> Laser:
        """Without a hard world's noise, whose random numbers watching must not use up."""
        angles, reach = self._settings.scan_angles, self._settings.scan_range
        ranges = self.chassis.ranges(angles, reach)
        return Laser(ranges, angles[0], angles[1] - angles[0], 0.0, reach, "base_link")

    def state(self) -> State:
        return super().state() | {"helm": self.helm.state(), "response": self._response}

    def restore(self, state: State, rng: np.random.Generator) -> None:
        super().restore(state, rng)
        mujoco.mj_kinematics(self.model, self.data)
        self.helm, self._response = self._robot.make_helm(), state["response"]
        self._wheels = self.data.ctrl[:2].copy()
        if "helm" in state:
            self.helm.restore(state["helm"])
            self._look()
        else:  # format 1 remembered no scans
            self._scan()

    def _roll(self, wheels: np.ndarray) -> bool:
        """For one period. True if it touched anything."""
        return self.chassis.drive(wheels, self._settings.period)

    def _odometry(self) -> np.ndarray:
        """The pose as the base believes it."""
        return self.chassis.pose

    def _ranges(self) -> np.ndarray:
        return self.chassis.ranges(self._settings.scan_angles, self._settings.scan_range)

    def _scan(self) -> None:
        first, second = self._settings.scan_angles[:2].tolist()
        scan = Scan(self._ranges(), first, second - first, 0.0, self._settings.scan_range)
        self.helm.see(scan, self._odometry(), self.data.time)
        self._look()

    def _look(self) -> None:
        pose = self._odometry()
        self._observation = self.helm.look(pose, self.chassis.twist, pose)
