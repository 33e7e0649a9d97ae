"""All four of the planner's decisions, replaced. Override only those you want to change.

beag train ant_u --config examples/own_rules.yaml
"""

import numpy as np

from beag import Rules
from beag_planner.grid import Grid
from beag_planner.journey import Journey
from beag_planner.rules import CLOSED


class Curious(Rules):
    class Options(Rules.Options):
        patience: int = 15
        """Steps without getting closer after which a waypoint has failed."""
        boredom: float = 0.1
        """While learning, how much dearer a node gets with the logarithm of its successes."""

    options: Options

    def failure(self, journey: Journey) -> str | None:
        return "lost patience" if journey.steps_since_closer > self.options.patience else None

    def edge_costs(self, grid: Grid, edges: np.ndarray, frozen: bool) -> np.ndarray:
        costs = super().edge_costs(grid, edges, frozen)
        worn = 1 + self.options.boredom * np.log1p(grid.successes[grid.head[edges]])
        return costs if frozen else costs * worn

    def shifted_goal(self, grid: Grid, cost_from_robot: np.ndarray) -> int | None:
        """The furthest node never tried, instead of the nearest."""
        untried = np.flatnonzero((grid.attempts == 0) & (cost_from_robot < CLOSED))
        return int(untried[cost_from_robot[untried].argmax()]) if len(untried) else None

    def node_to_refine(
        self, grid: Grid, candidates: np.ndarray, goal: np.ndarray, rng: np.random.Generator
    ) -> int:
        """Where robots have tried most often."""
        return int(candidates[grid.attempts[candidates].argmax()])
