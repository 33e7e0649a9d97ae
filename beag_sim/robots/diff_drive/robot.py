"""The simulated base: its default settings, and where its episodes start and end."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from beag_core.settings import Preset
from beag_robots.task import Task
from beag_robots.wheeled.setup import WheeledSetup
from beag_robots.wheeled.target import BaseTarget
from beag_sim.episode import Episode
from beag_sim.robots.base import Body, Robot
from beag_sim.robots.diff_drive.body import BaseBody
from beag_sim.robots.diff_drive.chassis import build_model
from beag_sim.robots.diff_drive.scanner import SimulatedScanner
from beag_sim.worlds.ground import Ground

_PLACING_TRIES = 1_000


class DiffDrive(WheeledSetup, Robot):
    model: mujoco.MjModel
    ground: Ground
    floor_class = Ground
    counts_collisions = True
    steps_in_parallel = False
    stops_at_goal = True

    def __init__(self, task: Task, folder: Path) -> None:
        super().__init__(task, folder)
        self.model = build_model(self.ground.plan.walls, self.settings)
        self.scanner = SimulatedScanner(self.ground.plan.walls)

    def make_body(self, evaluating: bool = False) -> Body:
        return BaseBody(self, evaluating)

    def defaults(self, preset: Preset) -> dict[str, Any]:
        settings = self.settings
        if preset == "paper":
            interval = round(3 * settings.clearance, 2)
            seconds = 4 * interval / settings.max_speed + math.tau / settings.max_turn_rate
            planner = {
                "interval": interval,
                # No wider, or a node inside a wall would be reached from both sides of it.
                "waypoint_radius": settings.clearance,
                "timeout_steps": math.ceil(seconds / settings.period),
                "min_spacing": settings.clearance / 2,
            }
            return {"planner": planner}
        interval = max(0.9 * settings.half_width, self.least_interval())
        stall_steps = math.ceil(settings.patience / settings.period)
        return {
            "planner": {
                "foresight": True,
                "interval": round(interval, 2),
                "lookahead": round(max(2 * settings.lookout, 1.5), 2),
                "waypoint_radius": round(1.5 * settings.clearance, 2),
                "stall_steps": stall_steps,
                "timeout_steps": stall_steps,
            },
            "sim": {"end_at_goal": True},
            "policy": {"reach_radius": 0.1, "updates_per_step": 0.125, "exploration_noise": 0.1},
            "train": {
                "random_steps": 0,
                "evaluation_steps": 10_000,
                "evaluation_episodes": 20,
                "max_steps": 100_000,
            },
        }

    def figures(self, episodes: Sequence[Episode]) -> dict[str, Any]:
        # An episode ends at the goal's edge, so the rest of the way is added to what was driven.
        trips = [
            (one.path[0], one.goal, one.length + math.dist(one.path[-1], one.goal))
            for one in episodes
            if one.arrived_at
        ]
        bare = self.settings.half_width - self.settings.margin
        return {"path_ratio": self.ground.path_ratio(trips, bare)}

    def has_room(self, positions: np.ndarray) -> np.ndarray:
        return self.ground.has_room(positions)

    def coverage_goals(self, rng: np.random.Generator) -> np.ndarray:
        goals = self.ground.coverage_goals(rng)
        return goals[[self.goal_problem(goal) is None for goal in goals]]

    def random_place(self, rng: np.random.Generator) -> np.ndarray:
        """A point drawn uniformly from where the base can turn round and get to."""
        plan = self.ground.plan
        for _ in range(_PLACING_TRIES):
            if self.fits(point := plan.sample(self.ground.reachable_pixels, rng)):
                return point
        return plan.start

    def draw_target(self, rng: np.random.Generator, listed: int | None) -> BaseTarget:
        """The task's goal of that number, or with None any place."""
        if listed is None:
            return BaseTarget(self.random_place(rng))
        target = self.targets[listed]
        return replace(target, point=rng.normal(target.point, self.task.goal_spread))
