"""Replay with hindsight relabelling (HER) and multi-step returns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from beag_core.spaces import Space
from beag_core.storage import State
from beag_core.tick import Tick
from beag_policy.settings import PolicySettings


class Transitions(NamedTuple):
    body: np.ndarray  # [B, S]
    action: np.ndarray  # [B, actions] in ±1
    goal: np.ndarray  # [B, k]
    reward: np.ndarray  # [B] discounted sum over the steps up to `next_body`
    discount: np.ndarray  # [B] weight of the value at `next_body`
    next_body: np.ndarray  # [B, S]


class Replay:
    """A ring with one row per tick and robot: tick t of robot r is row `(t * N + r) % rows`."""

    def __init__(
        self,
        settings: PolicySettings,
        robots: int,
        body_size: int,
        action_size: int,
        goal_size: int,
        space: Space,
        full_step: Sequence[float] = (),
    ) -> None:
        """`full_step` [k] is the longest step of the position, for `rewards_headway`."""
        self._settings, self._robots = settings, robots
        self._space, self._full_step = space, np.array(full_step, np.float32)
        self._capacity = max(settings.replay_steps // robots, 3)  # ticks
        rows = self._capacity * robots
        self._columns: dict[str, np.ndarray] = {
            "body": np.zeros((rows, body_size), np.float32),
            "position": np.zeros((rows, goal_size), np.float32),
            "action": np.zeros((rows, action_size), np.float32),
            "waypoint": np.zeros((rows, goal_size), np.float32),
            "cost": np.zeros(rows, np.float32),
            "terminated": np.zeros(rows, bool),
            # How many later rows its episode has; -1 while that is still running.
            "ahead": np.zeros(rows, np.int32),
        }
        self.ticks = 0
        self._episode = np.full(robots, -1)
        self._episode_start = np.zeros(robots, int)

    def add(self, tick: Tick, body: np.ndarray, waypoint: np.ndarray, action: np.ndarray) -> None:
        """Store a tick, with the waypoint chased and the action taken from it."""
        for robot in np.flatnonzero(tick.episode != self._episode).tolist():
            self._close_episode(robot)
        self._episode = tick.episode
        first = self.ticks % self._capacity * self._robots
        values = (body, tick.position, action, waypoint, tick.cost, tick.terminated, -1)
        for column, value in zip(self._columns.values(), values, strict=True):
            column[first : first + self._robots] = value
        self.ticks += 1

    def sample(
        self, count: int, rng: np.random.Generator, settings: PolicySettings | None = None
    ) -> Transitions:
        """Relabelled and rewarded as `settings` say, if given, for a critic other than ours."""
        settings, columns = settings or self._settings, self._columns
        rows, ahead = self.draw_rows(count, rng)
        later = 1 + (rng.random(count) * np.minimum(ahead, settings.relabel_window)).astype(int)
        goal = columns["position"].take(rows + later * self._robots, 0, mode="wrap")
        kept = int(count * (1 - settings.relabel_share))
        keep = rng.permutation(count)[:kept]
        goal[keep] = columns["waypoint"].take(rows[keep], 0)

        reward, discount = np.zeros(count, np.float32), np.ones(count, np.float32)
        going, last = np.ones(count, bool), rows
        never = 1 / (1 - settings.discount)
        for step in range(1, settings.return_steps + 1):
            before, last = last, (last + going * self._robots) % len(columns["cost"])
            reached = self._space.reached(columns["position"].take(last, 0), goal)
            failed = columns["terminated"][last]
            loss = ~reached + settings.cost_weight * columns["cost"][last]
            if settings.rewards_headway:
                loss -= ~reached * (self._steps_to(goal, before) - self._steps_to(goal, last))
            loss[failed] = settings.failure_penalty * never
            reward -= going * discount * loss
            ends = failed | reached if settings.end_at_goal else failed
            discount[going] *= settings.discount
            discount[ends] = 0
            going &= ~ends & (ahead > step)
        body = columns["body"]
        action = columns["action"].take(rows, 0)
        return Transitions(body.take(rows, 0), action, goal, reward, discount, body.take(last, 0))

    def draw_rows(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Uniform rows that have a successor, and how many each has."""
        oldest = max(self.ticks - self._capacity, 0) * self._robots
        drawn = rng.integers(oldest, (self.ticks - 1) * self._robots, count)
        rows, ahead = drawn % len(self._columns["ahead"]), self.ahead(drawn)
        if len(last_rows := np.flatnonzero(ahead == 0)):
            rows[last_rows], ahead[last_rows] = self.draw_rows(len(last_rows), rng)
        return rows, ahead

    def ahead(self, steps: np.ndarray) -> np.ndarray:
        """How many later rows share an episode with each of `steps`, counted as `t * N + r`."""
        ahead = self.column("ahead", steps)
        return np.where(ahead < 0, self.ticks - 1 - steps // self._robots, ahead)

    def column(self, name: str, rows: np.ndarray) -> np.ndarray:
        """`body`, `position`, `action` or `waypoint` at `rows`, which wrap round the ring."""
        return self._columns[name].take(rows % len(self._columns[name]), 0)

    def has_transitions(self) -> bool:
        return bool(
            (self._episode_start < self.ticks - 1).any() or self._columns["ahead"].max() > 0
        )

    def state(self) -> State:
        used = min(self.ticks, self._capacity) * self._robots
        return {
            "columns": {name: column[:used] for name, column in self._columns.items()},
            "ticks": self.ticks,
            "episode": self._episode,
            "episode_start": self._episode_start.copy(),
        }

    def restore(self, state: State) -> None:
        for name, saved in state["columns"].items():
            self._columns[name][: len(saved)] = saved
        self.ticks, self._episode = state["ticks"], state["episode"]
        self._episode_start = state["episode_start"].copy()

    def _steps_to(self, goal: np.ndarray, rows: np.ndarray) -> np.ndarray:
        moves = self._space.difference(self._columns["position"].take(rows, 0), goal)
        steps: np.ndarray = np.abs(moves / self._full_step).max(axis=1)
        return steps

    def _close_episode(self, robot: int) -> None:
        ticks = np.arange(max(self._episode_start[robot], self.ticks - self._capacity), self.ticks)
        self._columns["ahead"][ticks % self._capacity * self._robots + robot] = (
            self.ticks - 1 - ticks
        )
        self._episode_start[robot] = self.ticks
