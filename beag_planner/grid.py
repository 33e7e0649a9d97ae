"""The graph over the goal box, what has been learned about it, and its refinement."""

import itertools
import math

import numpy as np
import scipy  # loads its modules on first use, which the nodes without a grid are spared

from beag_core.errors import InputError
from beag_core.storage import State
from beag_planner.settings import MAX_NODES, PlannerSettings

_SLACK = 1 + 1e-6  # keeps exact lattice distances inside a search radius

_NODE_COLUMNS = {
    "depth": np.int8,  # times its spacing was halved
    "attempts": np.int32,
    "successes": np.int32,
    "reached": np.bool_,  # a robot has been there, on purpose or not
    "node_failures": np.float32,  # recent ones: they fade, and a success clears them
}
_EDGE_COLUMNS = {
    "edge_failures": np.float32,
    "proven": np.bool_,  # it was part of a way that took a robot to its goal
    "pace": np.float32,  # the critic's steps per metre; 0 until it was asked
}


class Grid:
    """Nodes in k dimensions, joined both ways by directed edges.

    Edges are sorted by head, then tail, so those into a node are one slice, and the arrays are
    the reversed graph in CSR form. Refinement renumbers edges but never nodes.
    """

    depth: np.ndarray
    attempts: np.ndarray
    successes: np.ndarray
    reached: np.ndarray
    node_failures: np.ndarray
    edge_failures: np.ndarray
    proven: np.ndarray
    pace: np.ndarray

    def __init__(
        self, low: np.ndarray, high: np.ndarray, settings: PlannerSettings, rng: np.random.Generator
    ) -> None:
        self._interval = settings.interval
        self._lattice = lattice = settings.graph != "random"
        self.link_range = _SLACK * (math.sqrt(2) if settings.diagonals and lattice else 1)
        """The longest edge, in units of the local spacing."""
        self.low, self.high, self.longest_edge = low, high, settings.interval * self.link_range
        self.octile = settings.graph == "grid" and settings.diagonals and len(low) == 2
        """Whether its edges run in eight directions on a plane."""
        self._axes: list[np.ndarray] = []
        if settings.graph == "grown":
            self.position = np.zeros((0, len(low)))
        elif lattice:
            self._axes = grid_axes(low, high, settings)
            axes = np.meshgrid(*self._axes, indexing="ij")
            self.position = np.stack(axes, axis=-1).reshape(-1, len(low))
        else:
            self.position = rng.uniform(low, high, (settings.random_nodes, len(low)))
        self.coarse_count = len(self.position)
        for name, dtype in _NODE_COLUMNS.items():
            setattr(self, name, np.zeros(len(self), dtype))
        self.tree = _tree(self.position)
        pairs = self.tree.query_pairs(settings.interval * self.link_range, output_type="ndarray")
        self.head, self.tail = _unpack(np.sort(_both_ways(pairs)))
        for name, dtype in _EDGE_COLUMNS.items():
            setattr(self, name, np.zeros(len(self.head), dtype))
        self.length = self._lengths(self.tail, self.head)
        self._index_edges()

    def __len__(self) -> int:
        return len(self.position)

    def spacing(self, nodes: np.ndarray | int) -> np.ndarray:
        """The paper's h, in metres."""
        spacing: np.ndarray = self._interval * 0.5 ** self.depth[nodes].astype(float)
        return spacing

    def room(self, nodes: np.ndarray | int) -> np.ndarray:
        """Metres to the next node that is another place. Random nodes may nearly coincide."""
        return self.shortest_edge[nodes] if self._lattice else self.spacing(nodes)

    def nearest(self, point: list[float]) -> int:
        return int(self.tree.query(point)[1])

    def within(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """The nodes in a box, in order. On a lattice, this costs nothing for those outside."""
        nodes = np.zeros(1 if self._axes else 0, np.int64)
        for axis, first, last in zip(self._axes, low, high, strict=False):
            steps = np.arange(axis.searchsorted(first), axis.searchsorted(last, "right"))
            nodes = (nodes[:, None] * len(axis) + steps).ravel()
        first = self.coarse_count if self._axes else 0
        if len(others := self.position[first:]):
            inside = ((others >= low) & (others <= high)).all(axis=1)
            nodes = np.append(nodes, first + np.flatnonzero(inside))
        return nodes

    def into(self, node: int) -> slice:
        """The edges that end at `node`."""
        return slice(self.first_edge[node], self.first_edge[node + 1])

    def into_any(self, nodes: np.ndarray) -> np.ndarray:
        """The edges that end at any of `nodes`."""
        first = self.first_edge[nodes]
        counts = self.first_edge[nodes + 1] - first
        edges: np.ndarray = np.arange(counts.sum()) + np.repeat(
            first - counts.cumsum() + counts, counts
        )
        return edges

    def edge(self, tail: int, head: int) -> int | None:
        edges = self.into(head)
        tails = self.tail[edges].tolist()
        return edges.start + tails.index(tail) if tail in tails else None

    def refine(self, node: int) -> None:
        """Halve the node's spacing, lay the 5^k lattice around it, and give it a fresh trial."""
        self.depth[node] += 1
        spacing = float(self.spacing(node))
        steps = np.array(list(itertools.product(range(-2, 3), repeat=self.position.shape[1])))
        points = self.position[node] + spacing * steps
        margin = spacing * 1e-6
        inside = (points >= self.tree.mins - margin) & (points <= self.tree.maxes + margin)
        points = points[inside.all(axis=1)]
        gap, patch = self.tree.query(points)
        new = gap > margin
        patch[new] = len(self) + np.arange(new.sum())
        self.position = np.concatenate([self.position, points[new]])
        for name in _NODE_COLUMNS:
            setattr(self, name, np.pad(getattr(self, name), (0, new.sum())))
        self.depth[patch[new]] = self.depth[node]
        self.node_failures[node] = 0
        self.tree = _tree(self.position)
        nearby = self.tree.query_ball_point(points, spacing * self.link_range)
        pairs = [(one, other) for one, near in zip(patch, nearby, strict=True) for other in near]
        self._join(np.array([pair for pair in pairs if pair[0] != pair[1]]).reshape(-1, 2))

    def state(self) -> State:
        names = ["position", "head", "tail", *_NODE_COLUMNS, *_EDGE_COLUMNS]
        return {name: getattr(self, name).copy() for name in names}

    def restore(self, state: State) -> None:
        coarse, nodes = slice(self.coarse_count), len(state["position"])
        if self._lattice and not np.array_equal(state["position"][coarse], self.position[coarse]):
            raise ValueError("it is the grid of another box, interval or offset")
        # SciPy's search trusts these indices.
        if any(((state[end] < 0) | (state[end] >= nodes)).any() for end in ("head", "tail")):
            raise ValueError("its edges lead to nodes that it does not have")
        state = {"proven": np.zeros(len(state["head"]), bool)} | state  # earlier grids have none
        for name in ["position", "head", "tail", *_NODE_COLUMNS, *_EDGE_COLUMNS]:
            setattr(self, name, state[name].copy())
        self.tree = _tree(self.position)
        self.length = self._lengths(self.tail, self.head)
        self._index_edges()

    def _join(self, pairs: np.ndarray) -> None:
        existing = self.head.astype(np.int64) << 32 | self.tail
        wanted = np.unique(_both_ways(pairs))
        places = np.searchsorted(existing, wanted)
        missing = np.append(existing, -1)[places] != wanted
        (head, tail), places = _unpack(wanted[missing]), places[missing]
        values = {"head": head, "tail": tail, "length": self._lengths(tail, head)}
        for name in [*values, *_EDGE_COLUMNS]:
            setattr(self, name, np.insert(getattr(self, name), places, values.get(name, 0)))
        self._index_edges()

    def _lengths(self, tail: np.ndarray, head: np.ndarray) -> np.ndarray:
        lengths: np.ndarray = np.sqrt(
            sum(np.square(axis[head] - axis[tail]) for axis in self.position.T)
        )
        return lengths

    def _index_edges(self) -> None:
        counts = np.bincount(self.head, minlength=len(self))
        self.first_edge = np.concatenate([[0], counts.cumsum()]).astype(np.int32)
        self.shortest_edge = np.full(len(self), self._interval)
        linked = counts > 0
        self.shortest_edge[linked] = np.minimum.reduceat(self.length, self.first_edge[:-1][linked])


def grid_axes(low: np.ndarray, high: np.ndarray, settings: PlannerSettings) -> list[np.ndarray]:
    """Node coordinates on each axis: the fewest that enclose the box. Refuses a huge grid."""
    interval = settings.interval
    offset = np.array(interval / 2 if settings.offset is None else settings.offset)
    if offset.size not in (1, len(low)):
        raise InputError(f"planner.offset: give one number or {len(low)}")
    first = low - (-offset % interval)
    counts = np.ceil((high - first) / interval - 1e-9) + 1
    if (nodes := math.prod(counts.tolist())) > MAX_NODES:
        fitting = float(np.prod(high - low) / MAX_NODES) ** (1 / len(low))
        while np.prod((high - low) / fitting + 3) > MAX_NODES:
            fitting *= 1.01
        raise InputError(
            f"planner.interval: {interval:g} gives {nodes:,.0f} nodes, past the limit of "
            f"{MAX_NODES:,}; an interval of {fitting * 1.01:.3g} would fit"
        )
    return [start + interval * np.arange(count) for start, count in zip(first, counts, strict=True)]


def _tree(points: np.ndarray) -> "scipy.spatial.cKDTree":
    return scipy.spatial.cKDTree(points, balanced_tree=False, compact_nodes=False)


def _both_ways(pairs: np.ndarray) -> np.ndarray:
    """Each pair as two edges, packed into integers that sort by head and then by tail."""
    one, other = pairs.astype(np.int64).T
    return np.concatenate([one << 32 | other, other << 32 | one])


def _unpack(packed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return (packed >> 32).astype(np.int32), (packed & 0xFFFFFFFF).astype(np.int32)
