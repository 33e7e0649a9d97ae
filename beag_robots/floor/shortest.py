"""The shortest ways across a floor, as a yardstick for the ways that a robot took."""

import math

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from beag_robots.floor.floor_plan import FloorPlan

_MOVES = [(0, 1), (1, 0), (1, 1), (1, -1), (1, 2), (1, -2), (2, 1), (2, -1)]


class ShortestWays:
    """Dijkstra's way through the pixels of `region` in 16 directions, pulled taut."""

    def __init__(self, plan: FloorPlan, region: np.ndarray) -> None:
        self._plan = plan = plan.coarsened(region)
        self._pixels = np.argwhere(plan.free)
        number = np.full(np.add(plan.free.shape, 4), -1, np.int32)
        number[*(self._pixels + 2).T] = np.arange(len(self._pixels))
        heads = np.column_stack([number[*(self._pixels + 2 + move).T] for move in _MOVES])
        tails, moves = np.nonzero(heads >= 0)
        lengths, size = np.hypot(*np.transpose(_MOVES))[moves], len(self._pixels)
        graph = sparse.csr_matrix((lengths, (tails, heads[tails, moves])), shape=(size, size))
        self._graph = graph + graph.T
        self._searched: tuple[int, float, np.ndarray] = (-1, 0.0, np.empty(0))

    def metres(self, start: np.ndarray, goal: np.ndarray, at_most: float) -> float:
        """`at_most` is the length of some way, which bounds the search."""
        plan = self._plan
        ends = plan.coordinates(np.array([start, goal]))
        first, last = (
            int(np.square(self._pixels + 0.5 - end).sum(axis=1).argmin()) for end in ends
        )
        limit = 1.1 * at_most / plan.resolution + 10
        if self._searched[0] != first or self._searched[1] < limit:
            limit = math.inf if self._searched[0] == first else limit
            found = dijkstra(self._graph, indices=first, return_predecessors=True, limit=limit)
            self._searched = first, limit, found[1]
        way = [last]
        while (before := self._searched[2][way[-1]]) >= 0:
            way.append(before)
        points = np.concatenate([ends[1:], self._pixels[way] + 0.5, ends[:1]])
        for _ in range(3):
            points = self._taut(points)[::-1]
        return float(np.linalg.norm(np.diff(points, axis=0), axis=1).sum() * plan.resolution)

    def _taut(self, points: np.ndarray) -> np.ndarray:
        """Straight from each point to a far one in sight, again with a point every pixel or so."""
        kept, anchor = [points[:1]], 0
        while anchor < len(points) - 1:
            good, bad, trial = anchor + 1, len(points), len(points) - 1
            while bad - good > 1:
                pixels = _line(points[anchor], points[trial], 0.3).astype(int)
                inside = pixels.clip(0, np.subtract(self._plan.free.shape, 1))
                good, bad = (trial, bad) if self._plan.free[*inside.T].all() else (good, trial)
                trial = (good + bad) // 2
            kept.append(_line(points[anchor], points[good], 1.0)[1:])
            anchor = good
        return np.concatenate(kept)


def _line(start: np.ndarray, end: np.ndarray, step: float) -> np.ndarray:
    return np.linspace(start, end, 2 + int(math.dist(start, end) / step))
