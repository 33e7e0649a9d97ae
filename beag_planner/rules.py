"""The four decisions that make the method. Subclass `Rules` to try other ones."""

import numpy as np

from beag_core.settings import Settings, validate
from beag_planner.grid import Grid
from beag_planner.journey import NO_NODE, Journey
from beag_planner.settings import PlannerSettings

CLOSED = 1e9
"""An edge that costs this much is used only when no other route exists."""

_MAX_FACTOR = 1e4


class Rules:
    class Options(Settings):
        """Subclass this to declare settings. `planner.rule_options` gives their values."""

    def __init__(self, settings: PlannerSettings) -> None:
        self.settings = settings
        self.options = validate(self.Options, settings.rule_options, "planner.rule_options")

    def failure(self, journey: Journey) -> str | None:
        """Why the current waypoint has failed, or None to keep trying."""
        if journey.steps > self.settings.timeout_steps:
            return "timed out"
        stall_steps = self.settings.stall_steps
        if stall_steps and journey.steps_since_closer * journey.blame > stall_steps:
            return "blocked"
        return None

    def edge_costs(self, grid: Grid, edges: np.ndarray, frozen: bool) -> np.ndarray:
        """Positive costs of `edges`. Asked again for an edge whenever the evidence changes at its
        head or at a neighbour of its head."""
        settings = self.settings
        heads, where = np.unique(grid.head[edges], return_inverse=True)
        untried = settings.frozen_untried_cost if frozen else settings.untried_cost
        unreached = ~grid.reached[heads]
        # Failed nodes hint at an obstacle: their neighbours are near it or, if unseen, in it.
        beside = settings.neighbour_cost * self._failed_neighbours(grid, heads)
        obstacle = settings.obstacle_cost ** np.minimum(grid.node_failures[heads], 1, dtype=float)
        entry = np.where(unreached, untried * obstacle * (1 + 2 * beside), 1 + beside)[where]
        entry *= np.where(grid.proven[edges], 1, settings.unproven_cost)
        failures = np.maximum(grid.edge_failures[edges], grid.node_failures[heads][where])
        closed = marked(grid, settings, heads)[where]
        closed |= grid.edge_failures[edges] > settings.failure_limit
        costs: np.ndarray = self._lengths(grid, edges) * entry * self.failure_factor(failures)
        return costs + closed * CLOSED * (1 + failures.astype(float))

    @property
    def has_own_costs(self) -> bool:
        return type(self).edge_costs is not Rules.edge_costs

    def shifted_goal(self, grid: Grid, cost_from_robot: np.ndarray) -> int | None:
        """The node to explore once the goal is reached, given each node's path cost."""
        untried = (grid.attempts == 0) & ~grid.reached & (cost_from_robot < CLOSED)
        if not untried.any():
            return None
        return int(np.where(untried, cost_from_robot, np.inf).argmin())

    def node_to_refine(
        self, grid: Grid, candidates: np.ndarray, goal: np.ndarray, rng: np.random.Generator
    ) -> int:
        """One of `candidates`: coarse first, then at random (published) or nearest the goal."""
        coarsest = candidates[grid.depth[candidates] == grid.depth[candidates].min()]
        if self.settings.refinement == "periodic":
            return int(rng.choice(coarsest))
        return int(coarsest[np.linalg.norm(grid.position[coarsest] - goal, axis=1).argmin()])

    def blame(self, grid: Grid, node: int) -> float:
        """What one failure to reach `node` counts for. Where robots have succeeded, such as in a
        tight gate, it may be bad luck, so they try twice as long and twice as often."""
        return (
            0.5 if self.settings.edge_evidence and node != NO_NODE and grid.successes[node] else 1
        )

    def failure_factor(self, failures: np.ndarray) -> np.ndarray:
        exponent = np.log(self.settings.failure_cost) * np.asarray(failures, float)
        factor: np.ndarray = np.exp(np.minimum(exponent, np.log(_MAX_FACTOR)))
        return factor

    def _failed_neighbours(self, grid: Grid, nodes: np.ndarray) -> np.ndarray:
        edges = grid.into_any(nodes)
        neighbours = grid.tail[edges]
        failed = np.minimum(grid.node_failures[neighbours], 1) * ~grid.reached[neighbours]
        return np.bincount(np.searchsorted(nodes, grid.head[edges]), failed, len(nodes))

    def _lengths(self, grid: Grid, edges: np.ndarray) -> np.ndarray:
        lengths: np.ndarray = grid.length[edges]
        if self.settings.weights == "euclidean" or not grid.pace.any():
            return lengths
        # The mean pace turns steps into metres, so tried and untried edges compare.
        pace = grid.pace[edges] / grid.pace[grid.pace > 0].mean()
        return lengths * np.where(pace > 0, pace.clip(0.25, 4), 1)


def marked(
    grid: Grid, settings: PlannerSettings, nodes: np.ndarray | slice = slice(None)
) -> np.ndarray:
    """Which of `nodes` have failed too often to be planned through."""
    too_many: np.ndarray = grid.node_failures[nodes] > settings.failure_limit
    return too_many if settings.forgiving else too_many & ~grid.reached[nodes]
