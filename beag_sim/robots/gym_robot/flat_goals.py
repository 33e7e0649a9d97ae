"""Environments in OGBench's style, as the goal environments that the rest of beag expects."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from beag_core.errors import InputError


class FlatGoals(gymnasium.Wrapper[Any, Any, Any, Any]):
    """The observation is one vector that starts with x and y. `reset` gives the goal as
    `info["goal"]`, which starts likewise."""

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        super().__init__(env)
        place = spaces.Box(-np.inf, np.inf, (2,), np.float64)
        self.observation_space = spaces.Dict(
            observation=env.observation_space, achieved_goal=place, desired_goal=place
        )

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        # OGBench draws its task from numpy's global generator, and moves at random in its reset.
        before = np.random.get_state()
        np.random.seed(seed)
        self.action_space.seed(seed)
        try:
            observation, info = self.env.reset(seed=seed, options=options)
        finally:
            np.random.set_state(before)
        if "goal" not in info:
            raise InputError(
                "not a goal environment: it must observe a Dict of Boxes ('observation', "
                "'achieved_goal', 'desired_goal'), or give info['goal'] at reset"
            )
        self._goal = np.array(info["goal"][:2], float)
        return self._with_goal(observation), info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return self._with_goal(observation), reward, terminated, truncated, info

    def _with_goal(self, seen: np.ndarray) -> dict[str, np.ndarray]:
        return {"observation": seen, "achieved_goal": seen[:2], "desired_goal": self._goal}


def as_goal_environment(env: gymnasium.Env[Any, Any]) -> gymnasium.Env[Any, Any]:
    space = env.observation_space
    return FlatGoals(env) if isinstance(space, spaces.Box) and len(space.shape) == 1 else env
