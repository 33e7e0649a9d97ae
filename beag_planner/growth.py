"""Refinement where there is no lattice: both sides of the cut grow until an edge bridges it."""

from collections.abc import Callable, Generator

import numpy as np

from beag_core.compiling import compiled, inner
from beag_planner.links import UNASKED, Links, add_node, join, next_into, squared_gap, tail_of
from beag_planner.roadmap import Roadmap

_FIRST_BATCH, _BATCH = 8, 32  # steps tried in a round; most cuts are easy
_SHORTEST = 0.4  # of the longest step
_FAR_SHARE = 0.25  # of the steps head for a random place, which spreads a side over open space
_MOMENTUM = 2.0  # a step tends to go on as the one before it, which leads out of a pocket
_PATIENCE = 200  # blocked steps in a row, after which a side's steps are halved
_MOST_HALVINGS = 5
_ROUND = 40  # the work of one round, in checks, beside foresight's and the nearest nodes'
_NODES_PER_CHECK = 150  # that can be measured in the time of one


class Growth:
    """New edges are only glanced at, and so stay unasked until they lie on a route.

    `glance` gives the factors [E] of edges from nodes [E], which lie at tails [E, k], to heads.
    """

    def __init__(
        self,
        roadmap: Roadmap,
        box: np.ndarray,
        interval: float,
        rng: np.random.Generator,
        glance: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray],
    ) -> None:
        self._roadmap, self._box, self._interval, self._rng = roadmap, box, interval, rng
        self._glance, self._batch = glance, _FIRST_BATCH
        self._blocked = np.zeros(3, np.int64)  # by side, lately

    def bridge(self, start: int, ends: np.ndarray) -> Generator[float, None, None]:
        """Yields the work of each round, until the sides are joined."""
        roadmap, dimensions = self._roadmap, self._roadmap.dimensions
        sides = np.zeros(len(roadmap.links.position), np.int8)
        _flood(roadmap.links, np.array([start]), 1, sides, np.empty(len(sides), np.int64))
        _flood(roadmap.links, ends, 2, sides, np.empty(len(sides), np.int64))
        sizes = np.bincount(sides, minlength=3)
        while True:
            batch, self._batch = self._batch, min(self._batch + _FIRST_BATCH // 2, _BATCH)
            roadmap.make_room(batch, 2 * batch)
            links, first = roadmap.links, roadmap.size[0]
            if len(sides) < len(links.position):
                sides = np.pad(sides, (0, len(links.position) - len(sides)))
            nodes, (tails, heads) = np.empty(batch, np.int64), np.empty((2, batch, dimensions))
            steps = self._interval * 0.5 ** (self._blocked // _PATIENCE % (_MOST_HALVINGS + 1))
            draws = self._rng.random((batch, dimensions + 4))
            _propose(links, sides, sizes, steps, self._box, draws, nodes, tails, heads)
            factors = self._glance(nodes, tails, heads)
            count = _adopt(links, sides, sizes, self._blocked, factors, nodes, tails, heads)
            if count:
                factors = self._glance(nodes[:count], tails[:count], heads[:count])
                if factors.min() < np.inf:
                    for row in np.flatnonzero(factors < np.inf).tolist():
                        roadmap.join(int(nodes[row]), first + row)
                    return
            yield _ROUND + (batch / 2 + count) * first / _NODES_PER_CHECK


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
    """Fill in random steps, mostly from the smaller side, which has less room. `draws`
    [steps, k + 4] are uniform from 0 to 1."""
    for row in range(len(nodes)):
        tail, head, draw = tails[row], heads[row], draws[row]
        side = 1 if draw[-1] * (sizes[1] ** 2 + sizes[2] ** 2) < sizes[2] ** 2 else 2
        for axis in range(len(head)):
            head[axis] = box[0, axis] + draw[axis] * (box[1, axis] - box[0, axis])
        far = draw[-2] < _FAR_SHARE
        node = (
            _nearest(links, sides, side, head) if far else _nth(sides, side, draw[-3] * sizes[side])
        )
        nodes[row], last = node, links.position[_oldest_neighbour(links, node)]
        push = _MOMENTUM * draw[-2] / (np.sqrt(squared_gap(links.position[node], last)) + 1e-12)
        for axis in range(len(head)):
            tail[axis] = links.position[node, axis]
            if not far:
                move = 2 * draw[axis] - 1 + push * (tail[axis] - last[axis])
                head[axis] = min(max(tail[axis] + steps[side] * move, box[0, axis]), box[1, axis])
        length = steps[side] * (_SHORTEST + (1 - _SHORTEST) * draw[-4])
        share = min(1.0, length / (np.sqrt(squared_gap(head, tail)) + 1e-12))
        for axis in range(len(head)):
            head[axis] = tail[axis] + share * (head[axis] - tail[axis])


@inner
def _nth(sides: np.ndarray, side: int, rank: float) -> int:
    for node in range(len(sides)):
        rank -= sides[node] == side
        if rank < 0:
            return node
    return 0


@inner
def _oldest_neighbour(links: Links, node: int) -> int:
    """The node that it grew from, or itself."""
    oldest, edge = node, next_into(links, node, -1)
    while edge >= 0:
        oldest, edge = min(oldest, tail_of(links, edge)), next_into(links, node, edge)
    return oldest


@compiled
def _adopt(
    links: Links,
    sides: np.ndarray,
    sizes: np.ndarray,
    blocked: np.ndarray,
    factors: np.ndarray,
    nodes: np.ndarray,
    tails: np.ndarray,
    heads: np.ndarray,
) -> int:
    """Add the steps that looked free. The first rows then become the bridges to try: to each new
    node from the nearest across the cut. Returns how many."""
    count = 0
    for row in range(len(nodes)):
        side = sides[nodes[row]]
        blocked[side] += 1
        if factors[row] < np.inf:
            node = add_node(links, heads[row])
            join(links, nodes[row], node, UNASKED)
            sides[node], sizes[side] = side, sizes[side] + 1
            blocked[side] = max(blocked[side] - _PATIENCE, 0) // _PATIENCE * _PATIENCE
            nodes[count] = across = _nearest(links, sides, 3 - side, heads[row])
            for axis in range(heads.shape[1]):
                tails[count, axis] = links.position[across, axis]
                heads[count, axis] = heads[row, axis]
            count += 1
    return count
