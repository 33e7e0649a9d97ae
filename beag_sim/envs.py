"""Any task as a Gymnasium goal environment. Importing this module registers `beag/<task>-v0`."""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict

from beag_core.errors import BeagError
from beag_core.spaces import Space
from beag_core.tick import Tick
from beag_sim.robots import load_robot
from beag_sim.robots.base import GoalMode
from beag_sim.simulation import Simulation
from beag_sim.task import DEFAULT_TASK, built_in_tasks

Observation = dict[str, np.ndarray]


class GoalEnv(gymnasium.Env[Any, np.ndarray]):
    """Actions are in ±1. The reward is 0 within the robot's goal radius and -1 elsewhere.
    Episodes end only at the task's step limit."""

    def __init__(self, task: str | Path = DEFAULT_TASK, goals: GoalMode = "task") -> None:
        self.robot = load_robot(task)
        self.robot.allow_model_changes()
        self._simulation = Simulation(self.robot, 1, goals)
        (self.body,) = self._simulation.bodies
        spec = self.robot.spec
        self._places, self._space = self.robot.places, Space(spec.shown.radius)
        sizes = {
            "observation": spec.observation_size,
            "achieved_goal": len(spec.shown.low),
            "desired_goal": len(spec.shown.low),
        }
        self.observation_space = Dict(
            {key: Box(-np.inf, np.inf, (size,), np.float64) for key, size in sizes.items()}
        )
        self.action_space = Box(-1, 1, (spec.action_size,), np.float32)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        return self._observed(self._simulation.start([self.np_random])), {}

    def step(self, action: np.ndarray) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        tick = self._simulation.step(np.clip([action], -1, 1) * self.robot.spec.action_scale)
        if self.body.unstable():
            raise BeagError("the simulation became unstable; reset it")
        seen = self._observed(tick)
        reward = float(self.compute_reward(seen["achieved_goal"], seen["desired_goal"], {}))
        truncated = tick.index >= self.robot.episode_steps
        return seen, reward, False, truncated, {"is_success": reward == 0}

    def compute_reward(self, achieved: np.ndarray, desired: np.ndarray, info: Any) -> np.ndarray:
        """For places [..., 2 or 3], as hindsight relabelling calls it."""
        return np.where(self._space.reached(achieved, desired), 0.0, -1.0)

    def _observed(self, tick: Tick) -> Observation:
        return {
            "observation": tick.observation[0],
            "achieved_goal": self._places.points(tick.position[0]).copy(),
            "desired_goal": self._places.points(tick.goal[0]),
        }


for _name in built_in_tasks():
    gymnasium.register(
        f"beag/{_name}-v0", entry_point=f"{__name__}:GoalEnv", kwargs={"task": _name}
    )
