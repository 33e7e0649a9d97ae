"""The simulated arm, and how it is trained."""

from contextlib import suppress
from typing import Any

import numpy as np

from beag_core.goals import Goal, GoalRefusedError
from beag_core.settings import Preset
from beag_robots.arm.geometry.ik import InverseKinematics
from beag_robots.arm.geometry.tool import ToolAim
from beag_robots.arm.setup import ArmSetup
from beag_robots.arm.targets import ArmTarget
from beag_robots.arm.workspace import GOAL_RADIUS
from beag_sim.robots.arm.body import ArmBody
from beag_sim.robots.arm.plant import Plant
from beag_sim.robots.base import Robot

_SPREAD_DRAWS = 20


class Arm(ArmSetup, Robot):
    counts_collisions = True

    def plant(self) -> Plant:
        return Plant(self.model, self.rig.chain)

    def make_body(self, evaluating: bool = False) -> ArmBody:
        return ArmBody(self, evaluating)

    def listed_target(self, number: int, rng: np.random.Generator, start: np.ndarray) -> ArmTarget:
        """One of the task's goals. Its spread is drawn again if it makes the goal impossible."""
        goal = self.task.goals[number]
        for _ in range(_SPREAD_DRAWS if goal.position and self.task.goal_spread else 0):
            position = self.listed_goal(np.array([goal.position]), rng).tolist()
            with suppress(GoalRefusedError):
                return self.target(goal.model_copy(update={"position": position}), start)
        return self.target(goal, start)

    def describe(self) -> str:
        rig, shown = self.rig, self.spec.shown
        return "\n".join(
            [
                f"joints: {', '.join(self.joints)}",
                f"tool: {rig.chain.tool}",
                f"reach {rig.reach:.2f} m; clearance {1000 * rig.margin:.0f} mm",
                f"home: {(self.home.round(3) + 0.0).tolist()}",
                f"goal_box: {{low: {shown.low}, high: {shown.high}}}",
            ]
        )

    def home_qpos(self) -> np.ndarray:
        return self.rig.chain.qpos(self.home)

    def surely_takes(self, places: np.ndarray) -> np.ndarray:
        """[P] bool for positions [P, 3]: a brief search, where refusing one takes a long one."""
        rig, ik = self.rig, InverseKinematics(self.rig, self.home)
        aims = (ToolAim.of(place, rig.axis, GOAL_RADIUS, rig.axis_tolerance) for place in places)
        found = np.array([len(ik.postures(aim, self.home, thorough=False)) > 0 for aim in aims])
        found[found] = [self.goal_problem(place) is None for place in places[found]]
        return found

    def has_room(self, positions: np.ndarray) -> np.ndarray:
        return self.rig.collisions.free(positions)

    def coverage_goals(self, rng: np.random.Generator) -> np.ndarray:
        return np.array([self.workspace.draw(rng).place for _ in range(100)])

    def target_at(self, place: np.ndarray) -> ArmTarget:
        return self.target(Goal(position=place.tolist()))

    def defaults(self, preset: Preset) -> dict[str, Any]:
        if preset == "paper":
            return {"planner": self.planner_settings()}
        return {
            "train": {"random_steps": 400, "max_steps": 40_000, "stop_streak": 3, "in_a_row": True},
            "sim": {"end_when_disabled": False, "end_at_goal": True},
            "planner": self.planner_settings(),
            "policy": {
                "rewards_headway": True,
                "relabel_share": 0.0,
                "discount": 0.9,
                "value_scale": 2.0,
                "cost_weight": 0.2,
                "exploration_noise": 0.08,
                "random_share": 0.0,
                "action_penalty": 0.2,
            },
        }
