"""The interfaces that the training loop, the nodes and the evaluator rely on."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from beag_core.storage import State
from beag_core.tick import Guidance, Tick

StepDistance = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Estimated steps [B] from observations [B, observation size] to goals [B, k]."""

Policy = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Actions [N, actions] from observations [N, observation size] and waypoints [N, k]."""


class Part(Protocol):
    """Simulation, guide or learner: anything a checkpoint holds."""

    def state(self) -> State:
        """Everything needed to go on exactly as if never stopped."""

    def restore(self, state: State) -> None: ...

    def stats(self) -> dict[str, float]:
        """Figures for the progress line and `metrics.jsonl`."""


class Guide(Part, Protocol):
    """Turns goals into waypoints. The planner is one; baselines are others."""

    def step(self, tick: Tick) -> Guidance: ...

    def frozen(self) -> "Guide":
        """A copy for evaluation or deployment, which neither learns nor explores."""


def snapshot_of(guide: Guide) -> State | None:
    """What a guide has to draw. One without a graph need not offer any."""
    return guide.snapshot() if hasattr(guide, "snapshot") else None
