"""A roadmap's arrays, and the compiled loops that read and extend them.

Nodes are numbered through the grid's N and on through those that were added. So are edges, of
which the added ones come in pairs: 2j and 2j + 1 are the two ways along one line.
"""

from typing import NamedTuple

import numpy as np

from beag_core.compiling import compiled, inlined, inner

UNASKED = 0.0
"""The factor of an edge that foresight has not been asked about."""


class Links(NamedTuple):
    grid_position: np.ndarray  # [N, k]
    first_edge: np.ndarray  # [N + 1] as on the grid
    grid_tail: np.ndarray  # [E]
    grid_cost: np.ndarray  # [E]
    position: np.ndarray  # [room for nodes, k] of the added nodes
    tail: np.ndarray  # [room for edges] of the added edges; the head is the tail of the other way
    length: np.ndarray  # the same
    older: np.ndarray  # the same: 1 + the added edge into the same head before this one, or 0
    newest: np.ndarray  # [N + room for nodes] 1 + the last added edge into each node, or 0
    factor: np.ndarray  # [E + room for edges] imagined cost per unit of length
    used: np.ndarray  # [2] how many nodes and edges have been added


@inlined
def place(links: Links, node: int) -> np.ndarray:
    fixed = len(links.grid_position)
    point: np.ndarray = links.grid_position[node] if node < fixed else links.position[node - fixed]
    return point


@inner
def squared_gap(one: np.ndarray, other: np.ndarray) -> float:
    total = 0.0
    for axis in range(len(one)):
        total += (one[axis] - other[axis]) ** 2
    return total


@inner
def other_way(links: Links, edge: int, head: int) -> int:
    fixed = len(links.grid_tail)
    if edge >= fixed:
        return fixed + ((edge - fixed) ^ 1)
    tail = links.grid_tail[edge]
    for back in range(links.first_edge[tail], links.first_edge[tail + 1]):
        if links.grid_tail[back] == head:
            return back
    return edge


@inner
def next_into(links: Links, node: int, edge: int) -> int:
    """The edge into `node` after `edge`; the first for -1, and -1 after the last."""
    fixed = len(links.grid_tail)
    if edge < fixed and node < len(links.grid_position):
        following = links.first_edge[node] if edge < 0 else edge + 1
        if following < links.first_edge[node + 1]:
            return int(following)
    added = links.newest[node] if edge < fixed else links.older[edge - fixed]
    return int(fixed + added - 1) if added else -1


@inner
def tail_of(links: Links, edge: int) -> int:
    fixed = len(links.grid_tail)
    return int(links.grid_tail[edge] if edge < fixed else links.tail[edge - fixed])


@compiled
def add_node(links: Links, point: np.ndarray) -> int:
    row = int(links.used[0])
    for axis in range(len(point)):
        links.position[row, axis] = point[axis]
    links.used[0] += 1
    return len(links.grid_position) + row


@compiled
def join(links: Links, one: int, other: int, factor: float) -> None:
    """Add the two edges between two nodes, unless they are there."""
    edge = next_into(links, one, -1)
    while edge >= 0 and tail_of(links, edge) != other:
        edge = next_into(links, one, edge)
    if edge >= 0 or one == other:
        return
    length = np.sqrt(squared_gap(place(links, one), place(links, other)))
    for way in range(2):
        added, head = links.used[1], one if way else other
        links.tail[added], links.length[added] = other if way else one, length
        links.older[added], links.newest[head] = links.newest[head], added + 1
        links.factor[len(links.grid_tail) + added] = factor
        links.used[1] += 1


@compiled
def join_nearest(links: Links, node: int, among: int, reach: float, gaps: np.ndarray) -> None:
    """Join `node` to the nearest of the first `among` added nodes within `reach`: as many as
    `gaps` [count, 2], which is scratch, has rows."""
    point, fixed = place(links, node), len(links.grid_position)
    gaps[:, 0], gaps[:, 1] = reach**2, node
    for row in range(among):
        gap, rank = squared_gap(point, links.position[row]), len(gaps) - 1
        if gap < gaps[rank, 0] and fixed + row != node:
            while rank and gap < gaps[rank - 1, 0]:
                gaps[rank, 0], gaps[rank, 1] = gaps[rank - 1, 0], gaps[rank - 1, 1]
                rank -= 1
            gaps[rank, 0], gaps[rank, 1] = gap, fixed + row
    for rank in range(len(gaps)):
        join(links, node, int(gaps[rank, 1]), UNASKED)


@compiled
def take_back(links: Links, nodes: int, edges: int) -> None:
    """Drop all that was added after the first `nodes` and `edges`."""
    for added in range(links.used[1] - 1, edges - 1, -1):
        links.newest[links.tail[added ^ 1]] = links.older[added]
    links.used[0], links.used[1] = nodes, edges


@compiled
def unasked_at(links: Links, nodes: np.ndarray, found: np.ndarray) -> int:
    """Fill `found` [rows, 4] with (edge, its other way, tail, head) for the unasked edges at
    `nodes`, which are in order, each line once. Returns how many."""
    count = 0
    for node in nodes:
        edge = next_into(links, node, -1)
        while edge >= 0 and count < len(found):
            tail = tail_of(links, edge)
            if links.factor[edge] == UNASKED and not (tail < node and _among(nodes, tail)):
                found[count, 0], found[count, 1] = edge, other_way(links, edge, node)
                found[count, 2], found[count, 3] = tail, node
                count += 1
            edge = next_into(links, node, edge)
    return count


@inner
def _among(nodes: np.ndarray, node: int) -> bool:
    low, high = 0, len(nodes) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if nodes[middle] < node else (low, middle)
    return bool(nodes[low] == node)


@compiled
def doubt_at(links: Links, nodes: np.ndarray) -> None:
    """Make every edge at `nodes` unasked again."""
    for node in nodes:
        edge = next_into(links, node, -1)
        while edge >= 0:
            if links.factor[edge] != UNASKED:
                links.factor[edge] = links.factor[other_way(links, edge, node)] = UNASKED
            edge = next_into(links, node, edge)


@compiled
def places(links: Links, nodes: np.ndarray, points: np.ndarray) -> None:
    for row in range(len(nodes)):
        point = place(links, nodes[row])
        for axis in range(len(point)):
            points[row, axis] = point[axis]
