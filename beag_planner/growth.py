"""Refinement where there is no lattice: both sides of the cut grow until an edge bridges it."""

from collections.abc import Callable, Generator

import numpy as np

from beag_core.compiling import compiled, inner
from beag_planner.links import Links, add_node, join, next_into, squared_gap, tail_of
from beag_planner.roadmap import Roadmap

_BATCH = 8
_LEAST_STEP = 1 / 16  # of the interval
_ROUND = 40  # the work of one round, in checks, beside foresight's and the nearest nodes'
_NODES_PER_CHECK = 150  # that can be measured in the time of one


class Growth:
    """A node's step halves when an edge from it is blocked, so the graph gets fine only where
    there is little room. `ask` gives the factors [E] of edges from nodes [E] to points [E, k]."""

    def __init__(
        self,
        roadmap: Roadmap,
        box: np.ndarray,
        interval: float,
        rng: np.random.Generator,
        ask: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray],
    ) -> None:
        self._roadmap, self._box, self._interval, self._rng = roadmap, box, interval, rng
        self._ask = ask
        self._steps = np.zeros(0)
        self.attempts = 0

    def bridge(self, start: int, ends: np.ndarray, most: int) -> Generator[float, None, bool]:
        """Yields the work of each round. False once `most` edges have been tried in all."""
        roadmap, dimensions = self._roadmap, self._roadmap.dimensions
        sides = np.zeros(len(roadmap.links.position), np.int8)
        _flood(roadmap.links, np.array([start]), 1, sides, np.empty(len(sides), np.int64))
        _flood(roadmap.links, ends, 2, sides, np.empty(len(sides), np.int64))
        sizes = np.bincount(sides, minlength=3)
        nodes, (tails, heads) = np.empty(_BATCH, np.int64), np.empty((2, _BATCH, dimensions))
        while self.attempts < most:
            self.attempts += _BATCH
            roadmap.make_room(_BATCH, 2 * _BATCH)
            links = roadmap.links
            if len(self._steps) < len(links.position):
                more = len(links.position) - len(self._steps)
                self._steps = np.append(self._steps, np.full(more, self._interval))
                sides = np.append(sides, np.zeros(len(self._steps) - len(sides), np.int8))
            draws = self._rng.random((_BATCH, dimensions + 2))
            _propose(links, sides, sizes, self._steps, self._box, draws, nodes, tails, heads)
            factors = self._ask(nodes, tails, heads)
            first = int(links.used[0])
            count = _adopt(
                links, sides, sizes, self._steps, self._interval, factors, nodes, tails, heads
            )
            if count:
                factors = self._ask(nodes[:count], tails[:count], heads[:count])
                if factors.min() < np.inf:
                    for row in np.flatnonzero(factors < np.inf).tolist():
                        roadmap.join(int(nodes[row]), first + row, float(factors[row]))
                    return True
            yield _ROUND + (_BATCH + count) * first / _NODES_PER_CHECK
        return False


@compiled
def _flood(
    links: Links, seeds: np.ndarray, side: int, sides: np.ndarray, stack: np.ndarray
) -> None:
    count = 0
    for seed in seeds:
        if not sides[seed]:
            sides[seed], stack[count], count = side, seed, count + 1
    while count:
        node, count = stack[count - 1], count - 1
        edge = next_into(links, node, -1)
        while edge >= 0:
            other = tail_of(links, edge)
            if links.factor[edge] < np.inf and not sides[other]:
                sides[other], stack[count], count = side, other, count + 1
            edge = next_into(links, node, edge)


@inner
def _nearest(links: Links, sides: np.ndarray, side: int, point: np.ndarray) -> int:
    best, least = 0, np.inf
    for node in range(links.used[0]):
        gap = squared_gap(point, links.position[node]) if sides[node] == side else np.inf
        if gap < least:
            best, least = node, gap
    return best


@compiled
def _propose(
    links: Links,
    sides: np.ndarray,
    sizes: np.ndarray,
    steps: np.ndarray,
    box: np.ndarray,
    draws: np.ndarray,
    nodes: np.ndarray,
    tails: np.ndarray,
    heads: np.ndarray,
) -> None:
    """Steps towards random points, mostly from the smaller side, which has less room."""
    for row in range(len(nodes)):
        head = heads[row]
        side = 1 if draws[row, -1] * (sizes[1] ** 2 + sizes[2] ** 2) < sizes[2] ** 2 else 2
        for axis in range(len(head)):
            head[axis] = box[0, axis] + draws[row, axis] * (box[1, axis] - box[0, axis])
        nodes[row] = node = _nearest(links, sides, side, head)
        share = min(1.0, steps[node] / (np.sqrt(squared_gap(head, links.position[node])) + 1e-12))
        for axis in range(len(head)):
            tails[row, axis] = links.position[node, axis]
            head[axis] = tails[row, axis] + share * (head[axis] - tails[row, axis])


@compiled
def _adopt(
    links: Links,
    sides: np.ndarray,
    sizes: np.ndarray,
    steps: np.ndarray,
    interval: float,
    factors: np.ndarray,
    nodes: np.ndarray,
    tails: np.ndarray,
    heads: np.ndarray,
) -> int:
    """Add the steps that were free. The first rows then become the bridges to try: to each new
    node from the nearest across the cut. Returns how many."""
    count = 0
    for row in range(len(nodes)):
        parent = nodes[row]
        if factors[row] == np.inf:
            steps[parent] = max(steps[parent] / 2, _LEAST_STEP * interval)
            continue
        node = add_node(links, heads[row])
        join(links, parent, node, factors[row])
        sides[node], steps[node] = sides[parent], min(2 * steps[parent], interval)
        sizes[sides[node]] += 1
        nodes[count] = across = _nearest(links, sides, 3 - sides[node], heads[row])
        for axis in range(heads.shape[1]):
            tails[count, axis], heads[count, axis] = links.position[across, axis], heads[row, axis]
        count += 1
    return count
