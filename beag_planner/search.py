"""Shortest paths over the grid's current costs, with one robot's bans laid on top."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import scipy

from beag_core.storage import State
from beag_planner.grid import Grid
from beag_planner.journey import NO_NODE
from beag_planner.rules import CLOSED, Rules

if TYPE_CHECKING:
    from beag_planner.repair import Repair

LARGE = 20_000
"""Nodes from which a route is repaired and not made anew. Below, that saves a training little more
time than loading the compiled search takes."""

_MOST_CLAIMS = 3  # on one node; further ones add nothing
_DEAREST_CLAIM = CLOSED / 1e4

Failed = list[list[int]]
"""One episode's failures as (tail, head) nodes; a head of NO_NODE is the leg to the goal."""


class Search:
    """Holds the reversed graph with one spare node, the goal, whose links change per search."""

    def __init__(self, grid: Grid, rules: Rules, frozen: bool) -> None:
        self._grid, self._rules, self._frozen = grid, rules, frozen
        self._links = 0
        self._stale: set[int] = set()
        self._repair: Repair | None = None

    def rebuild(self) -> None:
        """Call after the grid gained nodes, or its evidence changed everywhere."""
        vars(self).pop("_graph", None)
        self._repair = None

    def state(self) -> list[State]:
        return self._repair.state() if self._repair else []

    def restore(self, state: list[State]) -> None:
        """After the grid's own `restore`."""
        self.rebuild()
        if state:
            self.refresh()
        if self._repair:
            self._repair.restore(state)

    @property
    def costs(self) -> np.ndarray:
        """Of each edge. They are first worked out when they are needed."""
        costs: np.ndarray = self._graph.data[: len(self._grid.head)]
        return costs

    @cached_property
    def _graph(self) -> "scipy.sparse.csr_array":
        grid = self._grid
        edges, self._links = len(grid.head), min(3 ** grid.position.shape[1], len(grid))
        costs = self._rules.edge_costs(grid, np.arange(edges), self._frozen)
        graph = scipy.sparse.csr_array(
            (
                np.pad(costs, (0, self._links)),
                np.pad(grid.tail, (0, self._links)),
                np.append(grid.first_edge, np.int32(edges + self._links)),
            ),
            shape=(len(grid) + 1, len(grid) + 1),
        )
        self._stale.clear()
        # A repair counts on no edge costing less than its length.
        may_be_less = self._rules.has_own_costs or self._rules.settings.weights != "euclidean"
        if grid.coarse_count >= LARGE and not may_be_less:
            from beag_planner.repair import Repair

            self._repair = Repair(grid, graph.data[:edges])
        return graph

    def changed(self, node: int) -> None:
        """Note that the evidence at `node`, or on an edge into it, changed."""
        self._stale.add(node)

    def faded(self, nodes: list[int]) -> None:
        """The same for nodes that got cheaper, which a repair would not look at."""
        self._stale.update(nodes)
        if self._repair and nodes:
            self._repair.forget()

    def route(
        self, start: int, goal: np.ndarray | int, failed: Failed, claimed: Sequence[int] = ()
    ) -> tuple[list[int], float]:
        """The nodes after `start` on the cheapest way to a node or a point, and its cost.

        The way to a point ends with NO_NODE. A cost of CLOSED or more means no open way.
        `claimed` nodes are those that other robots are about to try.
        """
        self.refresh()
        source = goal if isinstance(goal, int) else self._link_goal(goal, failed)
        if self._repair:
            return self._repaired(self._repair, start, goal, failed, claimed)
        with self._with_bans(failed), self._with_claims(claimed):
            cost, towards_goal = scipy.sparse.csgraph.dijkstra(
                self._graph, indices=source, return_predecessors=True
            )
        route, node = [], start
        while (node := int(towards_goal[node])) >= 0:
            route.append(node if node < len(self._grid) else NO_NODE)
        return route, float(cost[start])

    def costs_from(self, start: int, failed: Failed) -> np.ndarray:
        """The cost of the cheapest way from `start` to each node."""
        with self._with_bans(failed):
            costs: np.ndarray = scipy.sparse.csgraph.dijkstra(self._graph.T.tocsr(), indices=start)
        return costs[:-1]

    def _repaired(
        self,
        repair: "Repair",
        start: int,
        goal: np.ndarray | int,
        failed: Failed,
        claimed: Sequence[int],
    ) -> tuple[list[int], float]:
        if isinstance(goal, int):
            point, nodes, costs, last = self._grid.position[goal], np.array([goal]), np.zeros(1), []
        else:
            links = slice(-self._links, None)
            point, nodes, costs = goal, self._graph.indices[links], self._graph.data[links]
            last = [NO_NODE]
        repair.aim_at(point, nodes, costs, start)
        with self._with_bans(failed), self._with_claims(claimed):
            route, cost = repair.route(start)
        return route + last if cost < np.inf else [], cost

    def _link_goal(self, goal: np.ndarray, failed: Failed) -> int:
        """Link the goal to the nodes around it, at true length and within the local spacing."""
        grid = self._grid
        gaps, nodes = grid.tree.query(goal, self._links)
        reach = max(float(grid.room(nodes[0])) * grid.link_range, gaps[0] * 1.001)
        # A last leg shares its lasting evidence with the edge to the node nearest the goal.
        edges = [grid.edge(node, nodes[0]) for node in nodes.tolist()]
        lasting = np.array([0 if edge is None else grid.edge_failures[edge] for edge in edges])
        tries = Counter(tail for tail, head in failed if head == NO_NODE)
        # Slightly dearer than the same distance along edges, whose evidence is better.
        costs = (1.5 * gaps + 1e-3 * reach) * self._rules.failure_factor(lasting)
        costs = self._banned(costs, np.array([tries[node] for node in nodes.tolist()]))
        self._graph.data[-self._links :] = np.where(gaps <= reach, costs, np.inf)
        self._graph.indices[-self._links :] = nodes
        return len(grid)

    @contextmanager
    def _with_bans(self, failed: Failed) -> Iterator[None]:
        self.refresh()
        grid, tries = self._grid, defaultdict[int, float](float)
        for (tail, head), count in Counter(map(tuple, failed)).items():
            if head == NO_NODE:
                continue
            # Where others have been, only this way in is in doubt.
            edge = grid.edge(tail, head) if self._rules.settings.edge_evidence else None
            into = grid.into(head)
            ways = (
                [edge] if edge is not None and grid.reached[head] else range(into.start, into.stop)
            )
            blame = count * self._rules.blame(grid, head)
            for way in ways:
                tries[way] += blame
        edges = np.array(list(tries), int)
        lasting = self.costs[edges]
        self.costs[edges] = self._banned(lasting, np.array(list(tries.values())))
        try:
            yield
        finally:
            self.costs[edges] = lasting

    @contextmanager
    def _with_claims(self, claimed: Sequence[int]) -> Iterator[None]:
        edges, claims = np.unique(self._grid.into_any(np.array(claimed, int)), return_counts=True)
        before = self.costs[edges]
        factor = self._rules.settings.claim_cost ** np.minimum(claims, _MOST_CLAIMS)
        # A claim never closes a way, and does not reorder the closed ones.
        self.costs[edges] = np.maximum(before, np.minimum(before * factor, _DEAREST_CLAIM))
        try:
            yield
        finally:
            self.costs[edges] = before

    def _banned(self, costs: np.ndarray, tries: np.ndarray) -> np.ndarray:
        closed = (costs >= CLOSED) | (tries >= self._rules.settings.episode_tries)
        banned: np.ndarray = np.where(
            closed, costs + CLOSED * tries, costs * self._rules.failure_factor(tries)
        )
        return banned

    def refresh(self) -> None:
        """Bring the costs up to date with the evidence."""
        costs = self.costs
        if self._stale:
            grid, nodes = self._grid, np.fromiter(self._stale, int)
            edges = grid.into_any(np.union1d(nodes, grid.tail[grid.into_any(nodes)]))
            costs[edges] = self._rules.edge_costs(grid, edges, self._frozen)
            self._stale.clear()
