"""The TD3 agent that picks a subgoal every c steps, for HIRO, HIGL and DHRL."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from beag_core.storage import State
from beag_core.tick import Tick
from beag_policy.batches import split
from beag_policy.replay import Replay
from beag_policy.settings import PolicySettings
from beag_policy.td3 import TD3, Batch
from beag_studies.baselines.guide import GuideSetup
from beag_studies.baselines.ring import RingBuffer
from beag_studies.baselines.settings import HighLevelSettings


class HighLevelSteps(NamedTuple):
    """High-level transitions. Positions are [B, k]."""

    position: np.ndarray
    goal: np.ndarray
    subgoal: np.ndarray
    reward: np.ndarray  # [B]
    next_position: np.ndarray


class HighLevel:
    """Sees the position and the goal. Its replay, `chosen`, points into the learner's."""

    def __init__(
        self, setup: GuideSetup, settings: HighLevelSettings, rng: np.random.Generator
    ) -> None:
        self._setup, self._settings, self._rng = setup, settings, rng
        spec = setup.spec
        low, high = np.array(spec.goal_low), np.array(spec.goal_high)
        self._centre, self._half = (low + high) / 2, (high - low) / 2
        reach = settings.reach_radii
        self.scale = np.full(spec.goal_size, reach * spec.goal_radius) if reach else self._half
        """Metres [k] that an action of 1 stands for."""
        self.policy = PolicySettings(
            discount=settings.discount,
            actor_rate=settings.actor_rate,
            value_scale=0.3 / (1 - settings.discount),
            target_noise=0.02,
            target_rate=0.2,
            average_rate=0.05,
            device=setup.policy.device,
        )
        self.td3 = TD3(4 * spec.goal_size, 4 * spec.goal_size, spec.goal_size, self.policy, rng)
        # Few enough that the learner's replay still holds the steps of each.
        kept = setup.policy.replay_steps // settings.interval - 2 * setup.schedule.robots
        self.chosen = RingBuffer(max(kept, setup.schedule.robots))

    def inputs(self, position: np.ndarray, goal: np.ndarray) -> np.ndarray:
        offset = (goal - position) / self._half
        # Saturates a little way from the goal, so that the last metres stand out.
        close = offset / (np.linalg.norm(offset, axis=1, keepdims=True) + 0.2)
        places = [(point - self._centre) / self._half for point in (position, goal)]
        return np.hstack([*places, offset, close], dtype=np.float32)

    def origin(self, position: np.ndarray) -> np.ndarray:
        """The subgoal that an action of 0 stands for."""
        return position if self._settings.reach_radii else self._centre

    def choose(self, position: np.ndarray, goal: np.ndarray) -> np.ndarray:
        """Subgoals [B, k]: noisy in training, and otherwise those of the averaged actor."""
        settings, td3, rng = self._settings, self.td3, self._rng
        inputs = self.inputs(position, goal)
        if self._setup.learner:
            noise = settings.noise_radii * self._setup.spec.goal_radius / self.scale
            action = rng.normal(td3.act(inputs), noise).clip(-1, 1)
            explores = rng.random((len(action), 1)) < settings.random_share
            action = np.where(explores, rng.uniform(-1, 1, action.shape), action)
        else:
            action = td3.act(inputs, averaged=True)
        subgoal: np.ndarray = self.origin(position) + action * self.scale
        return subgoal

    def remember(self, tick: Tick, robots: np.ndarray, **columns: np.ndarray) -> None:
        """Note what `robots` chose at this tick: at least the `subgoal`."""
        if self._setup.learner:
            self.chosen.add(step=tick.index * len(tick.position) + robots, **columns)

    def learn(
        self, tick: int, replay: Replay, recall: Callable[[np.ndarray], HighLevelSteps]
    ) -> None:
        """When due, update on what `recall` makes of rows of `chosen` that ran their c steps."""
        settings, rounds = self._settings, self.policy.target_interval
        if not self._setup.crosses(tick, rounds / settings.updates_per_step) or not self.chosen:
            return
        complete = np.flatnonzero(replay.ahead(self.chosen["step"]) >= settings.interval)
        if not len(complete):
            return
        choices = recall(self._rng.choice(complete, rounds * settings.batch_size))
        inputs = self.inputs(choices.position, choices.goal)
        next_inputs = self.inputs(choices.next_position, choices.goal)
        action = ((choices.subgoal - self.origin(choices.position)) / self.scale).clip(-1, 1)
        discount = np.full(len(inputs), settings.discount)
        target = self.td3.targets(choices.reward, discount, next_inputs, next_inputs)
        for batch in split(Batch(inputs, np.hstack([inputs, action]), target), settings.batch_size):
            self.td3.update(batch)

    def subgoals(self) -> np.ndarray:
        """[P, k]: those tried in training, as far back as the replay goes."""
        return self.chosen["subgoal"] if self.chosen else np.empty((0, len(self.scale)))

    def state(self) -> State:
        return {"td3": self.td3.state(), "chosen": self.chosen.state()}

    def restore(self, state: State) -> None:
        self.td3.restore(state["td3"])
        self.chosen.restore(state["chosen"])
