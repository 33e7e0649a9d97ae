"""An A* search that can be paused, and that an earlier search for the same goal makes cheap."""

from typing import NamedTuple

import numpy as np

from beag_core.compiling import compiled, inner
from beag_core.storage import State
from beag_planner.links import (
    UNASKED,
    Links,
    next_into,
    other_way,
    place,
    squared_gap,
    tail_of,
)

FOUND, EXHAUSTED, PAUSED = -1, -2, -3
"""How an advance ends, unless it stopped at a node with unasked edges."""

_CLOSED = -1
_DIAGONAL = 2**0.5 - 1


class Front(NamedTuple):
    cost: np.ndarray  # [nodes] from the seeds
    via: np.ndarray  # [nodes] 1 + the edge from each node towards the seeds, or 0
    slot: np.ndarray  # [nodes] its place in the heap, from 1; 0 if unseen, or _CLOSED
    heap: np.ndarray  # [nodes + 1]
    key: np.ndarray  # [nodes + 1] in the heap's order
    marks: np.ndarray  # the heap's size, nodes expanded, the best target, its cost, the last key


class Aim(NamedTuple):
    """Where a search leads, and how it guesses the cost that is left."""

    targets: np.ndarray  # [T] nodes
    last_costs: np.ndarray  # [T] what ending at each adds
    points: np.ndarray  # [G, k] that the targets stand for
    origin: np.ndarray  # [k] where the seeds lie
    backward: bool  # it runs against the edges, from the goal to the robot
    octile: bool  # the graph is a flat lattice with diagonals
    greed: float  # the share of the cost that it may give up for speed and straightness
    unasked: float = 1.0  # the factor that it takes an unasked edge to have


class Wave:
    """Spreads from `seeds` [S], which start at `costs`.

    `earlier` is a wave that spread from this one's targets. What it found is still nearly right,
    so this one looks only round what has changed since.
    """

    def __init__(
        self,
        links: Links,
        seeds: np.ndarray,
        costs: np.ndarray,
        aim: Aim,
        earlier: "Wave | None" = None,
    ) -> None:
        count = len(links.newest) + 1
        indices = (np.zeros(count, np.int32) for _ in range(3))
        marks = np.array([0, 0, -1, np.inf, 0])
        self._front = Front(np.zeros(count), *indices, np.zeros(count), marks)  # type: ignore[call-arg]
        self._aim = aim
        self._earlier = (
            (earlier._front, earlier._aim.points[0]) if earlier else (_NO_FRONT, aim.origin)
        )
        _seed(self._front, seeds, costs)

    @property
    def expanded(self) -> float:
        return float(self._front.marks[1])

    @property
    def cost(self) -> float:
        return float(self._front.marks[3])

    def advance(self, links: Links, most: int, careful: bool) -> int:
        """Expand up to `most` nodes. If `careful`, stop before one with unasked edges and
        return it."""
        self._fit(links)
        return _advance(links, self._front, self._aim, *self._earlier, most, careful)

    def reopen(self, links: Links, nodes: np.ndarray) -> None:
        """Expand these nodes again if they were, since they have gained edges."""
        self._fit(links)
        nodes = nodes[self._front.slot[nodes] == _CLOSED]
        _seed(self._front, nodes, self._front.cost[nodes])

    def route(self, links: Links) -> np.ndarray:
        """[legs, 4] as (edge, its other way, tail, head), from the robot to the goal."""
        legs = np.empty((_trace(links, self._front, _NO_LEGS), 4), np.int64)
        _trace(links, self._front, legs)
        return legs if self._aim.backward else legs[::-1, [1, 0, 3, 2]]

    def state(self) -> State:
        """All that a later wave reads of it."""
        nodes = np.flatnonzero(self._front.slot == _CLOSED)
        return {
            "aim": self._aim.points[0],
            "nodes": nodes,
            "costs": self._front.cost[nodes],
            "marks": self._front.marks.copy(),
        }

    def restore(self, state: State) -> None:
        front, nodes = self._front, state["nodes"]
        front.slot[nodes], front.cost[nodes] = _CLOSED, state["costs"]
        front.marks[:] = state["marks"]

    def _fit(self, links: Links) -> None:
        if (spare := len(links.newest) + 1 - len(self._front.cost)) > 0:
            *arrays, marks = self._front
            self._front = Front(*[np.pad(array, (0, spare)) for array in arrays], marks)  # type: ignore[call-arg]


_NO_FRONT = Front(np.zeros(0), *[np.zeros(0, np.int32)] * 3, np.zeros(0), np.zeros(5))  # type: ignore[call-arg]
_NO_LEGS = np.zeros((0, 4), np.int64)


@compiled
def _advance(
    links: Links,
    front: Front,
    aim: Aim,
    earlier: Front,
    earlier_aim: np.ndarray,
    most: int,
    careful: bool,
) -> int:
    marks, fixed = front.marks, len(links.grid_tail)
    straight = np.sqrt(squared_gap(aim.origin, aim.points[0]))
    for _ in range(most):
        if marks[0] == 0 or front.key[1] >= marks[3]:
            return FOUND if marks[2] >= 0 else EXHAUSTED
        node = int(front.heap[1])
        edge = next_into(links, node, -1) if careful else -1
        while edge >= 0:
            if links.factor[edge] == UNASKED:
                return node
            edge = next_into(links, node, edge)
        marks[1], marks[4] = marks[1] + 1, front.key[1]
        _pop(front)
        for target in range(len(aim.targets)):
            if aim.targets[target] == node and front.cost[node] + aim.last_costs[target] < marks[3]:
                marks[2], marks[3] = node, front.cost[node] + aim.last_costs[target]
        edge = next_into(links, node, -1)
        while edge >= 0:
            other, factor = tail_of(links, edge), links.factor[edge]
            if front.slot[other] != _CLOSED and factor < np.inf:
                if edge >= fixed:
                    cost = links.length[edge - fixed]
                else:
                    cost = links.grid_cost[edge if aim.backward else other_way(links, edge, node)]
                cost = front.cost[node] + cost * (aim.unasked if factor == UNASKED else factor)
                if cost < (front.cost[other] if front.slot[other] else np.inf):
                    front.cost[other], front.via[other] = cost, edge + 1
                    left = _guess(place(links, other), other, aim, earlier, earlier_aim, straight)
                    _lift(front, other, cost + left)
            edge = next_into(links, node, edge)
    return PAUSED


@inner
def _guess(
    point: np.ndarray, node: int, aim: Aim, earlier: Front, earlier_aim: np.ndarray, straight: float
) -> float:
    left = np.inf
    for row in range(len(aim.points)):
        left = min(left, _shortest(point, aim.points[row], aim.octile))
    if node < len(earlier.slot) and earlier.slot[node] == _CLOSED:
        left = earlier.cost[node]
    elif len(earlier.slot):  # the earlier wave would have got here, were it any cheaper
        behind = (1 + aim.greed) * _shortest(point, earlier_aim, aim.octile)
        left = max(left, earlier.marks[4] - behind)
    if not aim.octile:
        return left * (1 + aim.greed)
    # A lattice has many equal ways. The one nearest the straight line shortens best.
    bend = np.sqrt(squared_gap(point, aim.origin)) + np.sqrt(squared_gap(point, aim.points[0]))
    return float(left + aim.greed * (left + bend - straight))


@inner
def _shortest(one: np.ndarray, other: np.ndarray, octile: bool) -> float:
    if not octile:
        return float(np.sqrt(squared_gap(one, other)))
    across, along = abs(one[0] - other[0]), abs(one[1] - other[1])
    return float(max(across, along) + _DIAGONAL * min(across, along))


@compiled
def _seed(front: Front, nodes: np.ndarray, costs: np.ndarray) -> None:
    for row in range(len(nodes)):
        if costs[row] < np.inf and front.slot[nodes[row]] <= 0:
            front.cost[nodes[row]] = costs[row]
            _lift(front, nodes[row], costs[row])


@inner
def _lift(front: Front, node: int, key: float) -> None:
    """Put a node in the heap, or lower its key."""
    slot = int(front.slot[node])
    if slot <= 0:
        front.marks[0] += 1
        slot = int(front.marks[0])
    while slot > 1 and key < front.key[slot // 2]:
        _put(front, slot, front.heap[slot // 2], front.key[slot // 2])
        slot //= 2
    _put(front, slot, node, key)


@inner
def _pop(front: Front) -> None:
    top, size, slot = front.heap[1], int(front.marks[0]), 1
    node, key = front.heap[size], front.key[size]
    front.marks[0] -= 1
    while 2 * slot < size:
        child = 2 * slot
        if child + 1 < size and front.key[child + 1] < front.key[child]:
            child += 1
        if key <= front.key[child]:
            break
        _put(front, slot, front.heap[child], front.key[child])
        slot = child
    _put(front, slot, node, key)
    front.slot[top] = _CLOSED


@inner
def _put(front: Front, slot: int, node: int, key: float) -> None:
    front.heap[slot], front.key[slot], front.slot[node] = node, key, slot


@compiled
def _trace(links: Links, front: Front, legs: np.ndarray) -> int:
    """Walk from the best target to the seeds, filling `legs` if it has rows. Returns how many."""
    node, count = int(front.marks[2]), 0
    while front.via[node]:
        edge = front.via[node] - 1
        head = _head_of(links, edge, node)
        if len(legs):
            legs[count, 0], legs[count, 1] = edge, other_way(links, edge, head)
            legs[count, 2], legs[count, 3] = node, head
        node, count = head, count + 1
    return count


@inner
def _head_of(links: Links, edge: int, tail: int) -> int:
    if edge >= len(links.grid_tail):
        return tail_of(links, other_way(links, edge, -1))
    for back in range(links.first_edge[tail], links.first_edge[tail + 1]):
        head = links.grid_tail[back]
        if links.first_edge[head] <= edge < links.first_edge[head + 1]:
            return int(head)
    return tail
