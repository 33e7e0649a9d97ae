"""What outcomes do to the lasting grid: evidence, forgetting and refinement."""

import numpy as np

from beag_core.storage import State
from beag_planner.grid import Grid
from beag_planner.journey import NO_NODE
from beag_planner.rules import CLOSED, Rules, marked
from beag_planner.search import Search

_AGEING_ROUNDS = 10  # per half-life
UNREACHED_MEMORY = 10
_HINT = 0.4  # of a failure
_BYPASSED_COST = 1_000.0


class Memory:
    """The only writer of the grid. It keeps the search's costs in step."""

    def __init__(self, grid: Grid, search: Search, rules: Rules, rng: np.random.Generator) -> None:
        self._grid, self._search, self._rules, self._rng = grid, search, rules, rng
        self._settings = rules.settings
        self.failed_at = np.full(len(grid), -1)
        """The clock at each node's last failure, so that routes through it are made again."""
        self.refinements = 0
        self._episodes = 0
        self._reached_at_last_check = 0

    def radius(self, nodes: np.ndarray | int) -> np.ndarray:
        """Metres within which `nodes` are reached: small enough that a robot has to move."""
        radius: np.ndarray = np.minimum(self._settings.waypoint_radius, self._grid.room(nodes) / 2)
        return radius

    def visit(self, positions: np.ndarray) -> None:
        """A robot standing at a node shows that the node is free, whatever failed there before."""
        grid = self._grid
        gaps, nodes = grid.tree.query(positions)
        news = ~grid.reached[nodes] | (grid.node_failures[nodes] > 0)
        for node in nodes[news & (gaps < 0.7 * self.radius(nodes))].tolist():
            self._clear(node)

    def succeed(self, tail: int, head: int) -> None:
        self._grid.attempts[head] += 1
        self._grid.successes[head] += 1
        self._clear(head)
        self.clear_edge(tail, head)

    def prove(self, walked: list[list[int]]) -> None:
        """These (tail, head) legs have taken a robot to its goal."""
        for tail, head in walked:
            if (edge := self._grid.edge(tail, head)) is not None:
                self._grid.proven[edge] = True
                self._search.changed(head)

    def fail(self, tail: int, head: int, clock: int) -> None:
        grid = self._grid
        grid.attempts[head] += 1
        # At a node known to be free, the way in is the likelier culprit; the others get a hint.
        if self._settings.edge_evidence and grid.reached[head]:
            grid.node_failures[head] = _HINT
        else:
            grid.node_failures[head] += 1
        self.fail_edge(tail, head, clock)

    def fail_edge(self, tail: int, head: int, clock: int) -> None:
        if self._settings.edge_evidence and (edge := self._grid.edge(tail, head)) is not None:
            self._grid.edge_failures[edge] += self._rules.blame(self._grid, head)
        self.failed_at[head] = clock
        self._search.changed(head)

    def bypass(self, failed: list[list[int]]) -> None:
        """A robot at work failed on these (tail, head) legs and arrived another way. Every way in
        from the same side stays dear, so that it goes straight round until this fades."""
        grid, settings = self._grid, self._settings
        if settings.failure_cost == 1 or not settings.edge_evidence:
            return
        lasting = min(
            np.log(_BYPASSED_COST) / np.log(settings.failure_cost), settings.failure_limit
        )
        for tail, head in failed:
            if NO_NODE not in (tail, head) and grid.node_failures[head]:  # it never got there
                ways = grid.into_any(np.array([head]))
                sides = grid.position[[tail, *grid.tail[ways]]] - grid.position[head]
                ways = ways[sides[1:] @ sides[0] >= 0]
                grid.edge_failures[ways] = np.maximum(grid.edge_failures[ways], lasting)
                self._search.changed(head)

    def clear_edge(self, tail: int, head: int) -> None:
        edge = self._grid.edge(tail, head)
        if edge is not None and self._grid.edge_failures[edge]:
            self._grid.edge_failures[edge] = 0
            self._search.changed(head)

    def learn_pace(self, tail: int, head: int, steps: float, metres: float) -> None:
        if NO_NODE not in (tail, head) and (edge := self._grid.edge(tail, head)) is not None:
            self._grid.pace[edge] = max(steps, 1) / metres
            self._search.rebuild()  # the mean pace scales every learned length

    def age(self, clock: int) -> None:
        half_life, grid = self._settings.memory_steps, self._grid
        if half_life is None or clock % (period := max(half_life // _AGEING_ROUNDS, 1)):
            return

        def kept(nodes: np.ndarray) -> np.ndarray:
            return 0.5 ** (period / half_life / np.where(grid.reached[nodes], 1, UNREACHED_MEMORY))

        nodes, edges = (
            np.flatnonzero(grid.node_failures > 0),
            np.flatnonzero(grid.edge_failures > 0),
        )
        grid.node_failures[nodes] *= kept(nodes)
        grid.edge_failures[edges] *= kept(grid.head[edges])
        self._search.faded([*nodes.tolist(), *grid.head[edges].tolist()])

    def refine_cut(self, start: int, goal: np.ndarray) -> bool:
        """Refine one node on the border of what `start` can reach. False if none is left."""
        grid = self._grid
        inside = self._search.costs_from(start, []) < CLOSED
        return self.refine(np.unique(grid.head[inside[grid.tail] & ~inside[grid.head]]), goal)

    def refine_retry(self, route: list[int], goal: np.ndarray) -> bool:
        """Refine the first node of `route` that has failed and was never reached: a gap beside it
        is likelier than luck. Only once, so that the whole grid is refined coarse before fine."""
        if self._settings.refinement != "before_retry":
            return False
        grid, nodes = self._grid, np.array([node for node in route if node != NO_NODE], int)
        failed = (grid.node_failures[nodes] > 0.5) & ~grid.reached[nodes]
        return self.refine(nodes[failed & (grid.depth[nodes] == 0)][:1], goal)

    def end_episode(self, goal: np.ndarray) -> None:
        self._episodes += 1
        settings = self._settings
        if settings.refinement == "periodic" and self._episodes % settings.refine_episodes == 0:
            reached = int(self._grid.reached.sum())
            if reached == self._reached_at_last_check:
                self.refine(np.flatnonzero(marked(self._grid, settings)), goal)
            self._reached_at_last_check = reached

    def state(self) -> State:
        return {
            "failed_at": self.failed_at.copy(),
            "counts": [self.refinements, self._episodes, self._reached_at_last_check],
            "rng": self._rng.bit_generator.state,
        }

    def restore(self, state: State) -> None:
        self.failed_at = state["failed_at"].copy()
        self.refinements, self._episodes, self._reached_at_last_check = state["counts"]
        self._rng.bit_generator.state = state["rng"]

    def _clear(self, node: int) -> None:
        grid = self._grid
        if grid.node_failures[node] or not grid.reached[node]:
            grid.reached[node], grid.node_failures[node] = True, 0
            self._search.changed(node)

    def refine(self, candidates: np.ndarray, goal: np.ndarray) -> bool:
        """Refine one of `candidates`, unless the limits on depth and size leave none."""
        grid, settings = self._grid, self._settings
        allowed = grid.depth[candidates] < settings.refine_depth
        candidates = candidates[allowed & (grid.spacing(candidates) / 2 >= settings.min_spacing)]
        most_added = len(grid) - grid.coarse_count + 5 ** grid.position.shape[1]
        if not len(candidates) or most_added > settings.refine_nodes:
            return False
        nodes = np.arange(len(grid))
        radii = self.radius(nodes)
        grid.refine(self._rules.node_to_refine(grid, candidates, goal, self._rng))
        if settings.refinement == "before_retry":
            # A node just inside a wall may have been reached only by its wider radius.
            grid.reached[nodes[self.radius(nodes) < radii]] = False
        self.failed_at = np.pad(self.failed_at, (0, len(grid) - len(self.failed_at)))
        self.refinements += 1
        self._search.rebuild()
        return True
