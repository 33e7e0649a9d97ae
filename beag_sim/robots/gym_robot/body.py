"""One copy of an environment, stepped as a body."""

import sys
from typing import Any, cast

import gymnasium
import numpy as np

from beag_core.storage import State
from beag_sim.robots.base import Body, GoalMode, Reading
from beag_sim.robots.gym_robot.environment import success_flag
from beag_sim.robots.walker import upset


class GymBody(Body):
    """The observation is the achieved goal, then the environment's own observation. An action
    is an offset from the centre of the action space."""

    _goal: np.ndarray
    _succeeded: bool | None  # by the environment's own flag, if it has one
    _broken: bool

    def __init__(self, env: gymnasium.Env[Any, Any], upright: int | None = None) -> None:
        """`upright` is where the quaternion of a body that should not tilt is observed."""
        self._env, self._upright = env, upright
        self._space = cast(gymnasium.spaces.Box, env.action_space)
        self._centre = (self._space.low + self._space.high) / 2

    def reset(self, rng: np.random.Generator, goals: GoalMode) -> np.ndarray:
        self._begin(int(rng.integers(2**31)))
        return self._goal.copy()

    def step(self, action: np.ndarray) -> None:
        self._actions.append(np.array(action, float))
        space = self._space
        command = np.clip(self._centre + self._actions[-1], space.low, space.high)
        now, _, terminated, truncated, info = self._env.step(command.astype(space.dtype))
        self._see(now)
        self._succeeded = success_flag(info)
        # A planner's episode has one goal, so it ends where the environment moves on to another.
        moved_on = not np.array_equal(now["desired_goal"], self._goal)
        self._ended = terminated or truncated or moved_on or self._broken
        self._failed = bool(terminated) and self._succeeded is False

    def read(self) -> Reading:
        if self._upright is None:
            return Reading(self._observation, disabled=self._failed)
        cost, flipped = upset(self._observation[self._upright :])
        return Reading(self._observation, cost, self._failed or flipped)

    def ended(self) -> bool:
        return bool(self._ended)

    def unstable(self) -> bool:
        return self._broken

    def success(self, distances: np.ndarray, strict: bool) -> bool:
        return strict if self._succeeded is None else self._succeeded

    def state(self) -> State:
        """Gymnasium cannot save an environment, so this is what it takes to replay the episode."""
        actions = np.array(self._actions)
        return {"seed": self._seed, "actions": actions, "observation": self._observation}

    def restore(self, state: State, rng: np.random.Generator) -> None:
        self._begin(state["seed"])
        for action in state["actions"]:
            if not self._ended:
                self.step(action)
        if not np.array_equal(self._observation, state["observation"]):
            print(
                "beag: this resume is not exact: the environment did not repeat its episode from "
                "the same seed and actions. That episode starts over.",
                file=sys.stderr,
            )
            self._begin(state["seed"])
            self._broken = True

    def _begin(self, seed: int) -> None:
        self._seed = seed
        self._actions: list[np.ndarray] = []
        self._succeeded = None
        self._ended = self._failed = self._broken = False
        now, _ = self._env.reset(seed=seed)
        self._goal = np.array(now["desired_goal"], float)
        self._see(now)

    def _see(self, now: dict[str, np.ndarray]) -> None:
        parts = [now["achieved_goal"], np.ravel(now["observation"])]
        self._observation = np.concatenate(parts, dtype=float)
        self._broken |= not np.isfinite(self._observation).all()
