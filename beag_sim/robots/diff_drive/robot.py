"""The simulated base: its default settings and its episodes."""

import math
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from beag_core.settings import Preset
from beag_core.storage import State
from beag_robots.task import Task
from beag_robots.wheeled.sensing import Scan
from beag_robots.wheeled.settings import BODY_HEIGHT
from beag_robots.wheeled.setup import WheeledSetup
from beag_sim.robots.base import Body, GoalMode, MujocoBody, Reading, Robot
from beag_sim.robots.diff_drive.chassis import WALL_HEIGHT, Chassis, build_model
from beag_sim.robots.diff_drive.scanner import Scanner
from beag_sim.worlds.ground import Ground

_LEAST_RESPONSE = 0.6  # each episode's wheels close from this much to all of the gap to a command
_SHIELD_COST, _JERK_COST = 1.0, 0.3
_PLACING_TRIES = 1_000


class DiffDrive(WheeledSetup, Robot):
    model: mujoco.MjModel
    ground: Ground
    counts_collisions = True
    stops_at_goal = True

    def __init__(self, task: Task, folder: Path) -> None:
        super().__init__(task, folder)
        self.model = build_model(self.ground.plan.walls, self.settings)
        self.scanner = Scanner(self.ground.plan.walls)

    def _lay_floor(self) -> Ground:
        return Ground(self.task, self.settings.clearance, BODY_HEIGHT, WALL_HEIGHT)

    def make_body(self, evaluating: bool = False) -> Body:
        return BaseBody(self, evaluating)

    def defaults(self, preset: Preset) -> dict[str, Any]:
        settings = self.settings
        interval = round(3 * settings.clearance, 2)
        about_turn = math.ceil(math.pi / settings.max_turn_rate / settings.period)
        planner: dict[str, Any] = {
            "interval": interval,
            # No wider, or a node inside a wall would be reached from both sides of it.
            "waypoint_radius": settings.clearance,
            "timeout_steps": 4 * self._steps_to_drive(interval) + 2 * about_turn,
            "min_spacing": settings.clearance / 2,
        }
        if preset == "paper":
            return {"planner": planner}
        return {
            "planner": planner
            | {
                "stall_steps": about_turn + self._steps_to_drive(interval) // 2,
                "grace_steps": 20_000,
                # Random starts and goals cover the floor; only nodes in walls would be left.
                "goal_shifting": False,
                # A building's walls are thinner than the grid, and the way round one is long.
                "training_lasts": True,
                "failure_cost": 1_000.0,
                # The shield makes a wrong guess harmless, so a short cut is worth trying.
                "untried_cost": 1.0,
                "frozen_untried_cost": 1.05,
                "neighbour_cost": 0.0,
            },
            "sim": {"end_at_goal": True},
            "policy": {"reach_radius": 0.1, "updates_per_step": 0.125},
            "train": {
                "evaluation_steps": 25_000,
                "evaluation_episodes": 60,
                "max_steps": 300_000,
            },
        }

    def coverage_goals(self, rng: np.random.Generator) -> np.ndarray:
        goals = self.ground.coverage_goals(rng)
        return goals[[self.goal_problem(goal) is None for goal in goals]]

    def random_place(self, rng: np.random.Generator) -> np.ndarray:
        """A point drawn uniformly from where the base can stand and get to."""
        plan = self.ground.plan
        for _ in range(_PLACING_TRIES):
            point = plan.sample(self.ground.reachable_pixels, rng)
            if plan.fits(point, self.settings.clearance):
                return point
        return plan.start


class BaseBody(MujocoBody):
    def __init__(self, robot: DiffDrive, evaluating: bool) -> None:
        settings = robot.settings
        super().__init__(robot.model, round(settings.period / robot.model.opt.timestep))
        self._robot, self._settings, self._evaluating = robot, settings, evaluating
        self._chassis = Chassis(self.model, robot.scanner, self.data)

    def reset(self, rng: np.random.Generator, goals: GoalMode) -> np.ndarray:
        robot, plan = self._robot, self._robot.ground.plan
        # A base is sent from anywhere to anywhere, so it practises that.
        start = plan.start if self._evaluating else robot.random_place(rng)
        yaw = rng.uniform(-math.pi, math.pi)
        if self._evaluating and robot.ground.start_yaw is not None:
            yaw = robot.ground.start_yaw
        self._chassis.place([*start, yaw])
        self._response = rng.uniform(_LEAST_RESPONSE, 1)
        self._helm, self._cost, self._touched = robot.make_helm(), 0.0, False
        self._scan()
        if goals == "task" and len(plan.goals):
            return robot.listed_goal(plan.goals, rng)
        return robot.random_place(rng)

    def step(self, action: np.ndarray) -> None:
        settings, previous = self._settings, self._helm.command
        command = self._helm.drive(action.tolist())
        wheels = self.data.ctrl[:2]
        self._touched = self._chassis.drive(
            wheels + self._response * (command - wheels), settings.period
        )
        self._cost = (
            _SHIELD_COST * self._helm.withheld
            + _JERK_COST * ((command[1] - previous[1]) / settings.max_turn_rate) ** 2
        )
        self._scan()

    def read(self) -> Reading:
        return Reading(self._observation, self._cost, collided=self._touched)

    def state(self) -> State:
        return super().state() | {"helm": self._helm.state(), "response": self._response}

    def restore(self, state: State, rng: np.random.Generator) -> None:
        super().restore(state, rng)
        mujoco.mj_kinematics(self.model, self.data)
        self._helm, self._response = self._robot.make_helm(), state["response"]
        if "helm" in state:
            self._helm.restore(state["helm"])
            self._look()
        else:  # format 1 remembered no scans
            self._scan()

    def _scan(self) -> None:
        angles, reach = self._settings.scan_angles, self._settings.scan_range
        ranges = self._chassis.ranges(angles, reach)
        scan = Scan(ranges, angles[0], angles[1] - angles[0], 0.0, reach)
        self._helm.see(scan, self._chassis.pose, self.data.time)
        self._look()

    def _look(self) -> None:
        pose = self._chassis.pose
        self._observation = self._helm.look(pose, self._chassis.twist, pose)
