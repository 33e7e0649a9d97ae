"""The interfaces that the training loop, the nodes and the evaluator rely on."""

from collections.abc import Callable
from inspect import getmembers, ismethod
from typing import Any, Protocol

import numpy as np

from beag_core.errors import InputError
from beag_core.foresight import Foresight
from beag_core.storage import State
from beag_core.tick import Guidance, Tick

StepDistance = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Estimated steps [B] from observations [B, observation size] to goals [B, k]."""

Policy = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Actions [N, actions] from observations [N, observation size] and waypoints [N, k]."""


class Stateful(Protocol):
    def state(self) -> State:
        """Everything needed to go on exactly as if never stopped."""

    def restore(self, state: State) -> None: ...


class Part(Stateful, Protocol):
    """Simulation, guide or learner: what a training's checkpoint holds."""

    def stats(self) -> dict[str, float]:
        """Figures for the progress line and `metrics.jsonl`."""


class Guide:
    """Turns goals into waypoints. The planner is one; baselines are others.

    A subclass needs only `step`. The other methods suit a guide that remembers nothing.
    """

    def step(self, tick: Tick) -> Guidance:
        raise NotImplementedError

    def frozen(self) -> "Guide":
        """A copy for evaluation, which neither learns nor explores."""
        return self

    def deployed(self, learning: bool, goal_radius: float) -> "Guide":
        """A copy for a live robot."""
        if learning:
            raise InputError("learning: only the beag planner can learn on a live robot")
        return self.frozen()

    def foresee(self, foresight: Foresight | None) -> None:
        """Take what the robot can tell about a move without making it."""

    def plan(self, robot: int = 0) -> np.ndarray | None:
        """The points [P, k] still ahead of a robot, if it knows more than the waypoint."""
        return None

    def snapshot(self) -> State | None:
        """Its graph as flat arrays for drawing, if it has one."""
        return None

    def take_failures(self) -> list[dict[str, Any]]:
        """The waypoints that failed since the last call, each with its `cause`."""
        return []

    def set_pace(self, pace: float) -> None:
        """Count each tick as this share of a step, for a robot that is slowed down."""

    def state(self) -> State:
        return {}

    def restore(self, state: State) -> None:
        pass

    def stats(self) -> dict[str, float]:
        return {}


def as_guide(own: Any) -> Guide:
    """A user's guide need not subclass `Guide`: its own methods are laid over the defaults."""
    if isinstance(own, Guide):
        return own
    guide = Guide()
    vars(guide).update(getmembers(own, ismethod), frozen=lambda: as_guide(own.frozen()))
    return guide
