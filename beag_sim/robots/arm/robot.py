"""The simulated arm, and how it is trained."""

from typing import Any

import numpy as np

from beag_core.settings import Preset
from beag_robots.arm.setup import ArmSetup
from beag_sim.robots.arm.body import ArmBody
from beag_sim.robots.arm.plant import Plant
from beag_sim.robots.base import Robot


class Arm(ArmSetup, Robot):
    counts_collisions = True

    def plant(self) -> Plant:
        return Plant(self.model, self.rig.chain)

    def make_body(self, evaluating: bool = False) -> ArmBody:
        return ArmBody(self, evaluating)

    def defaults(self, preset: Preset) -> dict[str, Any]:
        volume = np.prod(np.subtract(self.spec.goal_high, self.spec.goal_low))
        # Small enough to thread between obstacles, large enough that a short run visits the box.
        interval = round(max(0.12 * self.rig.reach, (volume / 1_000) ** (1 / 3)), 3)
        slowness = self._slowness()
        planner = {
            "interval": interval,
            "waypoint_radius": round(0.45 * interval, 4),
            "timeout_steps": round(40 * slowness),
            "min_spacing": interval / 2,
        }
        if preset == "paper":
            return {"planner": planner}
        return {
            "train": {"random_steps": 400, "max_steps": 40_000, "stop_streak": 3},
            # Short episodes cross each obstacle often, which is how its edges get known.
            "sim": {"end_when_disabled": False, "end_at_goal": True},
            # The arm is repeatable from the first step, so one failure says a lot.
            "planner": planner
            | {
                "stall_steps": round(5 * slowness),
                "grace_steps": 0,
                "failure_cost": 40.0,
                "frozen_untried_cost": 3.0,
                "training_lasts": True,
            },
            "policy": {
                "discount": 0.95,
                "return_steps": 1,
                "relabel_window": 20,
                "relabel_share": 0.5,
                "exploration_noise": 0.1,
                "random_share": 0.0,
                "action_penalty": 0.05,
                "updates_per_step": 0.125,
            },
        }
