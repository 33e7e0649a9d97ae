"""Joining a robot to the graph, and what to do when the graph does not reach its goal."""

import math
from functools import partial

import numpy as np

from beag_core.tick import Progress
from beag_planner.grid import Grid
from beag_planner.journey import NO_NODE, Journey
from beag_planner.memory import Memory
from beag_planner.rules import CLOSED
from beag_planner.search import Search


class Router:
    def __init__(self, grid: Grid, search: Search, refiner: Memory | None) -> None:
        self._grid, self._search, self._refiner = grid, search, refiner

    def route(self, journey: Journey, start: int, claimed: list[int]) -> list[int]:
        """The nodes after `start`, away from those that other robots have `claimed`.

        With no open way to the goal, refine the cut. If that does not help, the journey is
        UNREACHABLE: it goes as near as open edges lead, and from there retries the closed ones.
        """
        goal = np.array(journey.goal)
        target = goal if journey.shifted_to == NO_NODE else journey.shifted_to
        search = partial(self._search.route, start, target, journey.failed, claimed)
        route, cost = search()
        while cost < CLOSED and self._refiner and self._refiner.refine_retry(route, goal):
            route, cost = search()
        if cost >= CLOSED and self._refiner:
            while self._search.route(start, target, [])[1] >= CLOSED:
                if not self._refiner.refine_cut(start, goal):
                    break
            route, cost = search()
        if cost < CLOSED:
            return route
        journey.progress = Progress.UNREACHABLE
        if journey.relaxed and route:
            return route
        gaps = np.linalg.norm(self._grid.position - goal, axis=1)
        gaps[self._search.costs_from(start, journey.failed) >= CLOSED] = np.inf
        return self._search.route(start, int(gaps.argmin()), journey.failed)[0]

    def anchor(self, journey: Journey, position: list[float]) -> int:
        """Where a route starts: the node last stood at or, failing that, a near, good one."""
        grid = self._grid
        if journey.anchor != NO_NODE:
            gap = math.dist(position, grid.position[journey.anchor])
            if gap <= grid.spacing(journey.anchor) * 1.5:
                return journey.anchor
        gaps, nodes = grid.tree.query(position, min(2 ** len(position) + 1, len(grid)))
        doubt = grid.node_failures[nodes] + ~grid.reached[nodes]
        doubt += [journey.failed.count([NO_NODE, node]) for node in nodes.tolist()]
        journey.anchor = int(nodes[(gaps * (1 + 2 * doubt)).argmin()])
        journey.before_anchor = NO_NODE
        return journey.anchor
