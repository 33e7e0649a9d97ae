"""A graph of visited states, whose edges cost estimated steps."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import dijkstra

from beag_core.storage import State

CUT = 1e6
"""Added to an edge past the cutoff, so that a route takes as few of those as it can."""

Steps = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Estimated steps from bodies [..., S] to goals [..., k], broadcast."""


class States(NamedTuple):
    body: np.ndarray  # [P, S]
    position: np.ndarray  # [P, k]

    def thinned(self, most: int) -> "States":
        kept = spread_out(self.position, most)
        return States(self.body[kept], self.position[kept])


def farthest_points(
    distances_from: Callable[[int], np.ndarray], most: int, enough: float = 0.0, least: int = 1
) -> list[int]:
    """Farthest-point sampling, from candidate 0. Once `least` are taken, it stops when every
    candidate is within `enough` of one."""
    taken, nearest = [0], distances_from(0).copy()
    nearest[0] = -np.inf
    while len(taken) < min(most, len(nearest)) and (len(taken) < least or nearest.max() > enough):
        taken.append(int(nearest.argmax()))
        nearest = np.minimum(nearest, distances_from(taken[-1]))
        nearest[taken[-1]] = -np.inf
    return taken


def spread_out(position: np.ndarray, most: int) -> list[int]:
    """Farthest-point sampling of `position` [P, k] by straight-line distance."""
    return farthest_points(lambda index: np.linalg.norm(position - position[index], axis=1), most)


def cut(steps: np.ndarray, cutoff: float) -> np.ndarray:
    costs: np.ndarray = steps.astype(float) + CUT * (steps >= cutoff)
    return costs


class Landmarks:
    def __init__(self, goal_size: int) -> None:
        self.connect(np.empty((0, 0)), np.empty((0, goal_size)), np.empty((0, 0)))

    def __len__(self) -> int:
        return len(self.position)

    def connect(self, body: np.ndarray, position: np.ndarray, costs: np.ndarray) -> None:
        """Replace the graph. `costs` [N, N] go from row to column; inf is no edge."""
        # scipy reads a zero as no edge, and no move takes less than a step.
        self.body, self.position, self.costs = body, position, np.maximum(costs, 1.0)
        self.total, self._before = self.costs, np.empty((0, 0), int)
        if len(self):
            self.total, self._before = dijkstra(self.costs, return_predecessors=True)

    def connect_all(self, nodes: States, steps: Steps, cutoff: float) -> None:
        """Replace the graph with one that joins every pair of `nodes`, as PIG and HIGL do."""
        self.connect(*nodes, cut(steps(nodes.body[:, None], nodes.position), cutoff))

    def towards(self, last_leg: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Given the cost [..., N] of one leg from each node to a goal: the least cost from each
        node to that goal, and the node at which that route leaves the graph."""
        costs = self.total + last_leg[..., None, :]
        return costs.min(-1), costs.argmin(-1)

    def path(self, first: int, last: int) -> list[int]:
        nodes = [last]
        while nodes[-1] != first:
            nodes.append(int(self._before[first, nodes[-1]]))
        return nodes[::-1]

    def edges(self) -> np.ndarray:
        """[E, 2] pairs of nodes with a trusted edge in either direction."""
        trusted = self.costs < CUT
        return np.argwhere(np.triu(trusted | trusted.T, 1))

    def state(self) -> State:
        return {"body": self.body, "position": self.position, "costs": self.costs}

    def restore(self, state: State) -> None:
        self.connect(state["body"], state["position"], state["costs"])


def first_landmarks(
    first_leg: np.ndarray, remaining: np.ndarray, direct: np.ndarray, cutoff: float, near: float
) -> np.ndarray:
    """The node [B] that PIG and HIGL head for, or -1 for the goal itself.

    Given steps [B, N] to each node, the cost [B, N] from there, and steps [B] straight to the goal.
    A node where the robot all but stands is passed over, or it would never leave.
    """
    costs = np.where(first_leg < near / 2, np.inf, cut(first_leg, cutoff) + remaining)
    straight = (direct < near) | (cut(direct, cutoff) <= costs.min(1))
    return np.where(straight, -1, costs.argmin(1))
