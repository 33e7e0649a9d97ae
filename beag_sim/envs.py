"""Any task as a Gymnasium goal environment. Importing this module registers `beag/<task>-v0`."""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict

from beag_core.errors import BeagError
from beag_sim.robots import load_robot
from beag_sim.robots.base import GoalMode
from beag_sim.task import DEFAULT_TASK, built_in_tasks

Observation = dict[str, np.ndarray]


class GoalEnv(gymnasium.Env[Any, np.ndarray]):
    """Actions are in ±1. The reward is 0 within the robot's goal radius and -1 elsewhere.
    Episodes end only at the task's step limit."""

    def __init__(self, task: str | Path = DEFAULT_TASK, goals: GoalMode = "task") -> None:
        self.robot = load_robot(task)
        self.body = self.robot.make_body()
        self._goals: GoalMode = goals
        spec = self.robot.spec
        sizes = {
            "observation": spec.observation_size,
            "achieved_goal": spec.goal_size,
            "desired_goal": spec.goal_size,
        }
        self.observation_space = Dict(
            {key: Box(-np.inf, np.inf, (size,), np.float64) for key, size in sizes.items()}
        )
        self.action_space = Box(-1, 1, (spec.action_size,), np.float32)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self._goal, self._steps = self.body.reset(self.np_random, self._goals), 0
        return self._observe(), {}

    def step(self, action: np.ndarray) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        self.body.step(np.clip(action, -1, 1) * self.robot.spec.action_scale)
        if self.body.unstable():
            raise BeagError("the simulation became unstable; reset it")
        self._steps += 1
        observation = self._observe()
        reward = float(self.compute_reward(observation["achieved_goal"], self._goal, {}))
        truncated = self._steps >= self.robot.episode_steps
        return observation, reward, False, truncated, {"is_success": reward == 0}

    def compute_reward(self, achieved: np.ndarray, desired: np.ndarray, info: Any) -> np.ndarray:
        """For positions [..., k], as hindsight relabelling calls it."""
        missed = np.linalg.norm(achieved - desired, axis=-1) > self.robot.spec.goal_radius
        return np.where(missed, -1.0, 0.0)

    def _observe(self) -> Observation:
        observation = self.body.read().observation.astype(np.float64)
        return {
            "observation": observation,
            "achieved_goal": observation[self.robot.spec.position_slice].copy(),
            "desired_goal": self._goal.copy(),
        }


for _name in built_in_tasks():
    gymnasium.register(
        f"beag/{_name}-v0", entry_point=f"{__name__}:GoalEnv", kwargs={"task": _name}
    )
