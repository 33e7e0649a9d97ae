"""HIRO (Nachum et al. 2018): a high level, and off-policy correction of its past subgoals."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np

from beag_core.storage import State
from beag_core.tick import Tick
from beag_policy.learner import Learner
from beag_studies.baselines.guide import Baseline, GuideSetup
from beag_studies.baselines.high_level import HighLevel, HighLevelSteps
from beag_studies.baselines.settings import HiroSettings

SettingsT = TypeVar("SettingsT", bound=HiroSettings)

_RANDOM_CANDIDATES = 8


def likeliest_subgoals(
    candidates: np.ndarray,
    body: np.ndarray,
    action: np.ndarray,
    policy: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> np.ndarray:
    """Of `candidates` [B, C, k], the one [B, k] for which `policy` best repeats the stored
    `action` [B, T, actions] in `body` [B, T, S]."""
    (count, options, size), steps = candidates.shape, body.shape[1]
    bodies = np.repeat(body, options, 0).reshape(count * options * steps, -1)
    again = policy(bodies, np.repeat(candidates.reshape(-1, size), steps, 0))
    errors = np.square(again.reshape(count, options, steps, -1) - action[:, None]).sum((2, 3))
    best: np.ndarray = candidates[np.arange(count), errors.argmin(1)]
    return best


class Hiro(Baseline[SettingsT]):
    def __init__(self, setup: GuideSetup, settings: SettingsT) -> None:
        super().__init__(setup, settings)
        self.high = self.parts["high"] = HighLevel(setup, settings.high, self.rng)

    def lead(self, tick: Tick) -> np.ndarray:
        due = np.flatnonzero([tick.index >= journey.get("until", 0) for journey in self.journeys])
        if len(due):
            subgoals = self.high.choose(tick.position[due], tick.goal[due])
            self.high.remember(tick, due, goal=tick.goal[due], subgoal=subgoals)
            until = tick.index + self.settings.high.interval
            for robot, subgoal in zip(due, subgoals, strict=True):
                self.journeys[robot] |= {"subgoal": subgoal, "until": until}
        return np.array([journey["subgoal"] for journey in self.journeys])

    def learn(self, tick: Tick, learner: Learner) -> None:
        self.high.learn(tick.index, learner.replay, partial(self.recall, learner))

    def recall(self, learner: Learner, drawn: np.ndarray) -> HighLevelSteps:
        """The reward is the mean task reward over the c steps: 0.1 × its sum, at c = 10."""
        settings, chosen, replay = self.settings, self.high.chosen, learner.replay
        # Correction is the costly part, and early on the same rows are drawn many times.
        rows, repeat = np.unique(drawn, return_inverse=True)
        later = np.arange(settings.high.interval + 1) * self.setup.schedule.robots
        steps = chosen["step"][rows, None] + later
        path, goal, subgoal = (
            replay.column("position", steps),
            chosen["goal"][rows],
            chosen["subgoal"][rows],
        )
        missed = ~self.within(settings.reward_radii).reached(path[:, 1:], goal[:, None])
        reward = -missed.mean(1)
        if settings.high.reach_radii:
            compared = steps[:, : -1 : settings.correction_stride]
            subgoal = likeliest_subgoals(
                self._candidates(path[:, :1], subgoal[:, None], path[:, -1:]),
                replay.column("body", compared),
                replay.column("action", compared),
                learner.choose,
            )
        return HighLevelSteps(
            *(part[repeat] for part in (path[:, 0], goal, subgoal, reward, path[:, -1]))
        )

    def snapshot(self) -> State:
        return super().snapshot() | {"subgoals": self.high.subgoals()}

    def _candidates(self, start: np.ndarray, stored: np.ndarray, end: np.ndarray) -> np.ndarray:
        """The stored subgoal, the place reached, and draws around that place."""
        reach = self.high.scale
        drawn = self.rng.normal(end, reach / 2, (len(end), _RANDOM_CANDIDATES, len(reach)))
        return np.concatenate([stored, end, drawn], 1).clip(start - reach, start + reach)
