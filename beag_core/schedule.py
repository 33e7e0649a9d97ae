"""When things happen in training. All is counted in ticks, never seconds, so runs repeat."""

import zlib

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from beag_core.settings import Settings, Share

_AFFORDABLE_STEPS = 12_000


class Schedule(Settings):
    robots: int = Field(8, ge=1, le=1024)
    """Robots simulated side by side. They share one grid and one learner."""
    steps: NonNegativeInt | None = None
    """Train exactly this many steps over all robots, rounded up to a tick. Unset: stop by rule.
    0 keeps the policy that the run starts with."""
    max_steps: PositiveInt = 400_000
    """The cap on a run that stops by rule."""
    stop_rate: Share = 1.0
    """The rule: stop once both rates reach this in `stop_streak` evaluations in a row."""
    stop_streak: PositiveInt = 2
    """How many evaluations in a row must reach `stop_rate`."""
    random_steps: NonNegativeInt = 2_000
    """Steps of uniform random actions before learning and planning start."""
    evaluation_episodes: int = Field(20, ge=1, le=10_000)
    """The most fresh episodes in an evaluation during training. Half of them, or ten if that is
    more, are enough unless the run would stop on the result."""
    end_on_arrival: bool = False
    """Judge the episodes of those evaluations when they arrive. The final ones are always whole."""
    evaluation_steps: PositiveInt = 5_000
    """Steps between the first ten evaluations; later ones are twice as far apart."""
    evaluate_from: NonNegativeInt = 0
    """Evaluations that would come before this many steps are left out."""
    recheck_steps: PositiveInt | None = None
    """Steps from an evaluation that meets `stop_rate` to the next one. Unset: as between others."""
    coverage_episodes: int | None = Field(None, ge=0, le=10_000)
    """Further episodes in each evaluation, to goals spread over the world. Unset: as many again
    when training goals are random, and otherwise none."""
    final_episodes: int | None = Field(None, ge=1, le=100_000)
    """Episodes behind the final rates, run with the exported policy and saved grid. Unset: 20, down
    to 10 if they are long; or the last evaluation's own, if it reached no goal."""
    in_a_row: bool = False
    """Evaluate an arm or a base on goals in a row, with no reset between them."""

    def ticks(self, steps: int) -> int:
        return -(-steps // self.robots)

    @property
    def random_ticks(self) -> int:
        return self.ticks(self.random_steps)

    @property
    def last_tick(self) -> int:
        return self.ticks(self.max_steps if self.steps is None else self.steps)

    @property
    def screening_episodes(self) -> int:
        """Of an evaluation that cannot stop the run. Ten is the paper's number."""
        return max(self.evaluation_episodes // 2, min(self.evaluation_episodes, 10))

    def next_evaluation(self, tick: int, met_stop_rate: bool = False) -> int:
        """The tick at which to evaluate, after doing so at `tick`. The last tick is always one."""
        if met_stop_rate and self.recheck_steps and self.steps is None:
            return min(
                self.ticks(tick * self.robots + self.recheck_steps), self.next_evaluation(tick)
            )
        steps = max(tick * self.robots, self.evaluate_from - 1)
        gap = self.evaluation_steps * (1 if steps < 10 * self.evaluation_steps else 2)
        return min(self.ticks((steps // gap + 1) * gap), self.last_tick)


def affordable_episodes(episode_steps: int) -> int:
    """How many episodes a user can be kept waiting for: 20, down to 10 if they are long."""
    return min(max(_AFFORDABLE_STEPS // episode_steps, 10), 20)


def random_stream(seed: int, name: str, *keys: int) -> np.random.Generator:
    """The generator for one purpose, independent of those with any other name or keys."""
    return np.random.default_rng(
        np.random.SeedSequence(seed, spawn_key=(zlib.crc32(name.encode()), *keys))
    )
