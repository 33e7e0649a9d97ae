"""How hard a dependency graph is to explore: a lazy random walk on its augmented graph.

The paper draws one augmented graph and gives no rule. This one reproduces 8 of its 14 values.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from beag_studies.escape_room.graph import PUBLISHED_NAMES, Graph
from beag_studies.hitting import hitting_times

MOVE, RESTART = 0.19, 0.01
"""Chances of following an edge and of returning to the start. Otherwise the walk stays."""


class Node(NamedTuple):
    kind: Literal["room", "key", "exit"]
    room: int = 0  # the room itself, or the one that the key opens
    opened: frozenset[int] = frozenset()


START, EXIT = Node("room"), Node("exit")


def augmented_graph(graph: Graph, drop: bool) -> dict[Node, list[Node]]:
    """Each node that can be reached, `START` first, with the nodes that it leads to."""
    edges: dict[Node, list[Node]] = {}
    pending = [START]
    while pending:
        if (node := pending.pop()) not in edges:
            edges[node] = _successors(graph, node, drop)
            pending += edges[node]
    return edges


def _successors(graph: Graph, node: Node, drop: bool) -> list[Node]:
    if node == EXIT:
        return []
    accessible = [0, *sorted(node.opened)]
    rooms = [Node("room", room, node.opened) for room in accessible]
    if node.kind == "key":
        return [Node("room", node.room, node.opened | {node.room}), *(rooms if drop else [])]
    keys = [
        Node("key", room, node.opened)
        for room, holder in graph.key_rooms.items()
        if room not in accessible and holder in accessible
    ]
    way_out = [EXIT] if node.room == graph.exit_room else []
    return [room for room in rooms if room != node] + keys + way_out


@dataclass(frozen=True)
class Walk:
    transitions: sparse.csr_matrix  # [nodes, nodes]; node 0 is the start
    is_exit: np.ndarray  # [nodes] bool

    @classmethod
    def on(cls, graph: Graph, drop: bool) -> "Walk":
        edges = augmented_graph(graph, drop)
        number = {node: index for index, node in enumerate(edges)}
        entries = []
        for tail, heads in enumerate(edges.values()):
            entries += [(MOVE / len(heads), tail, number[head]) for head in heads]
            entries += [(RESTART, tail, 0), (1 - RESTART - MOVE * bool(heads), tail, tail)]
        chances, rows, columns = zip(*entries, strict=True)
        is_exit = np.array([node == EXIT for node in edges])
        return cls(sparse.csr_matrix((chances, (rows, columns))), is_exit)

    def expected_steps(self) -> float:
        """The true hitting time from the start to the exit."""
        return float(hitting_times(self.transitions, self.is_exit)[0])

    def paper_score(self) -> float:
        """What the paper calls the hitting time: x at the start, where (I - W) x = b, x is 0 at
        the exit, and b is +1 at the start and -1 at the exit.

        On a directed graph that has no exact solution, so this is the least-squares one.
        """
        system = (sparse.identity(len(self.is_exit)) - self.transitions).tocsc()[:, ~self.is_exit]
        sources = -self.is_exit.astype(float)
        sources[0] = 1
        return float(spsolve((system.T @ system).tocsc(), system.T @ sources)[0])


def measure(graph: Graph) -> dict[str, float]:
    keeping, dropping = Walk.on(graph, drop=False), Walk.on(graph, drop=True)
    return {
        "depth": graph.depth,
        "width": graph.width,
        "nodes": len(keeping.is_exit),
        "paper_score": keeping.paper_score(),
        "paper_score_drop": dropping.paper_score(),
        "expected_steps": keeping.expected_steps(),
        "expected_steps_drop": dropping.expected_steps(),
    }


# Al-Shedivat et al. (2018), for graphs a to g.
_PUBLISHED = {
    "depth": (2, 2, 4, 2, 2, 4, 6),
    "width": (1, 2, 1, 2, 3, 2, 1),
    "paper_score": (8.4, 12.1, 15.1, 13.1, 13.9, 29.2, 27.5),
    "paper_score_drop": (16.5, 25.2, 39.5, 27.5, 26.7, 86.1, 82.5),
}
PUBLISHED: dict[str, dict[str, float]] = {
    name: {key: values[index] for key, values in _PUBLISHED.items()}
    for index, name in enumerate(PUBLISHED_NAMES)
}
