"""One robot's view of the graph: the grid, the nodes added to it, and imagined evidence."""

import numpy as np

from beag_core.storage import State
from beag_planner.grid import Grid
from beag_planner.links import (
    UNASKED,
    Links,
    add_node,
    doubt_at,
    join,
    join_nearest,
    places,
    take_back,
    unasked_at,
)

_FIRST_ROOM = 256  # nodes; there is room for four times as many edges
_MOST_AT_ONCE = 4_000


class Roadmap:
    """Robots share the grid but not what they see, so each has one of these. Its arrays over the
    whole grid start as zeros, which take no memory until they are written."""

    def __init__(self, grid: Grid, costs: np.ndarray) -> None:
        """`costs` [E] are those of the grid's edges, before foresight."""
        self._grid, self._costs = grid, costs
        self.dimensions = grid.position.shape[1]
        self.fixed_nodes, self.fixed_edges = len(grid), len(grid.tail)
        self.clear()

    def clear(self) -> None:
        room = _FIRST_ROOM + self.fixed_nodes // 16
        self.links = Links(
            self._grid.position,
            self._grid.first_edge,
            self._grid.tail,
            self._costs,
            np.zeros((room, self.dimensions)),
            np.zeros(8 * room, np.int32),
            np.zeros(8 * room),
            np.zeros(8 * room, np.int32),
            np.zeros(self.fixed_nodes + room, np.int32),
            np.zeros(self.fixed_edges + 8 * room, np.float32),
            np.zeros(2, np.int64),
        )

    @property
    def size(self) -> tuple[int, int]:
        """How many nodes and edges have been added."""
        nodes, edges = self.links.used.tolist()
        return nodes, edges

    @property
    def added(self) -> np.ndarray:
        """The added nodes' positions [M, k]."""
        return self.links.position[: self.links.used[0]]

    @property
    def lines(self) -> np.ndarray:
        """[L, 2] the nodes at the ends of each pair of added edges."""
        return self.links.tail[: self.links.used[1]].reshape(-1, 2)

    @property
    def line_factors(self) -> np.ndarray:
        """[L, 2] a view of those edges' factors."""
        return self.links.factor[self.fixed_edges :][: self.links.used[1]].reshape(-1, 2)

    def make_room(self, nodes: int, lines: int) -> None:
        """For this many more nodes, and pairs of edges."""
        links, (used_nodes, used_edges) = self.links, self.size
        if used_nodes + nodes > len(links.position):
            more = len(links.position) + nodes
            self.links = links = links._replace(
                position=np.pad(links.position, ((0, more), (0, 0))),
                newest=np.pad(links.newest, (0, more)),
            )
        if used_edges + 2 * lines > len(links.tail):
            more, names = len(links.tail) + 2 * lines, ("tail", "length", "older", "factor")
            self.links = links._replace(**{n: np.pad(getattr(links, n), (0, more)) for n in names})

    def add(self, point: np.ndarray) -> int:
        self.make_room(1, 0)
        return add_node(self.links, np.array(point, float))

    def join(self, one: int, other: int, factor: float = UNASKED) -> None:
        self.make_room(0, 1)
        join(self.links, one, other, factor)

    def join_nearest(self, node: int, count: int, among: int, reach: float = np.inf) -> None:
        """To `count` of the first `among` added nodes."""
        self.make_room(0, count)
        join_nearest(self.links, node, among, reach, np.empty((count, 2)))

    def take_back(self, size: tuple[int, int]) -> None:
        take_back(self.links, *size)

    def drop_oldest(self, count: int) -> None:
        """Of a graph without a grid, whose imagined evidence goes too."""
        lines = self.lines - count
        self.restore(blank(self.added[count:], lines[lines.min(axis=1) >= 0]))

    def points(self, nodes: np.ndarray) -> np.ndarray:
        points = np.empty((len(nodes), self.dimensions))
        places(self.links, np.array(nodes, np.int64), points)
        return points

    def within(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """The nodes in a box, in order."""
        added = self.added
        rows = np.flatnonzero((added[:, 0] >= low[0]) & (added[:, 0] <= high[0]))
        rows = rows[((added[rows] >= low) & (added[rows] <= high)).all(axis=1)]
        return np.append(self._grid.within(low, high), self.fixed_nodes + rows)

    def unasked_at(self, nodes: np.ndarray) -> np.ndarray:
        """[L, 4] as (edge, its other way, tail, head), for `nodes` in rising order."""
        found = np.empty((_MOST_AT_ONCE, 4), np.int64)
        return found[: unasked_at(self.links, nodes, found)]

    def note(self, legs: np.ndarray, factors: np.ndarray) -> None:
        """Keep foresight's answers [L] about `legs` [L, 4]."""
        self.links.factor[legs[:, :2]] = factors[:, None]

    def doubt_at(self, nodes: np.ndarray) -> None:
        doubt_at(self.links, nodes)

    def doubt(self, low: np.ndarray, high: np.ndarray) -> None:
        """Drop the imagined evidence on every edge that may pass through a box."""
        grid = self._grid
        if np.all(low <= grid.low) and np.all(high >= grid.high):
            self.links = self.links._replace(factor=np.zeros(len(self.links.factor), np.float32))
            return
        self.doubt_at(grid.within(low - grid.longest_edge, high + grid.longest_edge))
        one, other = self.points(self.lines[:, 0]), self.points(self.lines[:, 1])
        near = (np.minimum(one, other) <= high) & (np.maximum(one, other) >= low)
        self.line_factors[near.all(axis=1)] = UNASKED

    def state(self) -> State:
        asked = np.flatnonzero(self.links.factor[: self.fixed_edges + self.size[1]] != UNASKED)
        return {
            "position": self.added.copy(),
            "lines": self.lines.copy(),
            "asked": asked.astype(np.int32),
            "factors": self.links.factor[asked],
        }

    def restore(self, state: State) -> None:
        position, lines = state["position"], state["lines"]
        # The compiled loops trust these.
        if position.shape[1:] != (self.dimensions,) or not np.isfinite(position).all():
            raise ValueError("its nodes are those of another robot")
        if ((lines < 0) | (lines >= self.fixed_nodes + len(position))).any():
            raise ValueError("its edges lead to nodes that it does not have")
        self.clear()
        for point in position:
            self.add(point)
        for one, other in lines.tolist():
            self.join(one, other)
        self.links.factor[state["asked"]] = state["factors"]


def blank(position: np.ndarray, lines: np.ndarray) -> State:
    """The state of a roadmap with these added nodes and lines, and no imagined evidence."""
    nothing = {"asked": np.zeros(0, np.int32), "factors": np.zeros(0, np.float32)}
    return {"position": position.copy(), "lines": lines.copy()} | nothing
