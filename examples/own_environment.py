"""A Gymnasium goal environment of your own: a puck that must slide round a wall.

beag train examples/own_environment.yaml
"""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

Observation = dict[str, np.ndarray]


class Puck(gymnasium.Env):
    def __init__(self) -> None:
        plane = spaces.Box(-np.inf, np.inf, (2,), np.float64)
        self.observation_space = spaces.Dict(
            observation=plane, achieved_goal=plane, desired_goal=plane
        )
        self.action_space = spaces.Box(-1, 1, (2,))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Observation, dict]:
        super().reset(seed=seed)
        self.position = self.np_random.uniform((0.5, 0.5), (1.5, 1.5))
        self.goal = self.np_random.uniform((4.5, 0.5), (5.5, 1.5))
        self.velocity = np.zeros(2)
        return self._observe(), {}

    def step(self, action: np.ndarray) -> tuple[Observation, float, bool, bool, dict]:
        self.velocity = 0.5 * self.velocity + 0.1 * action
        x, y = self.position + self.velocity
        if 0 < x < 6 and 0 < y < 6 and not (2.3 < x < 3.7 and y < 4):
            self.position = np.array([x, y])
        else:
            self.velocity = np.zeros(2)
        reward = self.compute_reward(self.position, self.goal, {})
        arrived = bool(reward == 0)
        return self._observe(), reward, arrived, False, {"is_success": arrived}

    def compute_reward(self, position: np.ndarray, goal: np.ndarray, info: Any) -> Any:
        return -1.0 * (np.linalg.norm(position - goal, axis=-1) > 0.3)

    def _observe(self) -> Observation:
        return {
            "observation": self.velocity.copy(),
            "achieved_goal": self.position.copy(),
            "desired_goal": self.goal.copy(),
        }


gymnasium.register("Puck-v0", f"{__name__}:Puck", max_episode_steps=300)
