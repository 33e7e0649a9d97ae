"""Routes over a large grid, at the cost of what changed since the first search for their goal."""

import numpy as np

from beag_core.storage import State
from beag_planner.grid import Grid
from beag_planner.roadmap import Roadmap
from beag_planner.warming import load_compiled
from beag_planner.wave import FOUND, Aim, Wave

_GOALS = 8  # whose first searches are kept: one for each robot of a training
_GREED = 1e-4  # enough to choose between equal ways
_ALL = 2**62


class Repair:
    def __init__(self, grid: Grid, costs: np.ndarray) -> None:
        """Its owner keeps `costs` [E] up to date."""
        self._grid, self._links = grid, Roadmap(grid, costs).links
        self._first: dict[bytes, Wave] = {}
        load_compiled()

    def forget(self) -> None:
        self._first.clear()

    def aim_at(self, goal: np.ndarray, nodes: np.ndarray, costs: np.ndarray, start: int) -> None:
        """Routes now lead to `goal` [k], which is linked to `nodes` at `costs`."""
        origin, goal = self._grid.position[start], np.array(goal, float)
        self._aim = Aim(
            nodes.astype(np.int64),
            costs.copy(),
            goal[None],
            origin,
            False,
            self._grid.octile,
            _GREED,
        )
        if (wave := self._first.pop(goal.tobytes(), None)) is None:
            back = self._back(np.array([start]), origin, goal)
            wave = Wave(self._links, self._aim.targets, self._aim.last_costs, back)
            wave.advance(self._links, _ALL, careful=False)
        self._first[goal.tobytes()] = self._earlier = wave
        if len(self._first) > _GOALS:
            del self._first[next(iter(self._first))]

    def route(self, start: int) -> tuple[list[int], float]:
        """The nodes after `start`, and their cost."""
        wave = Wave(self._links, np.array([start]), np.zeros(1), self._aim, self._earlier)
        if wave.advance(self._links, _ALL, careful=False) != FOUND:
            return [], np.inf
        return wave.route(self._links)[:, 3].tolist(), wave.cost

    def state(self) -> list[State]:
        """The first searches, which decide between routes of nearly equal cost."""
        return [wave.state() | {"goal": np.frombuffer(goal)} for goal, wave in self._first.items()]

    def restore(self, searches: list[State]) -> None:
        none = np.zeros(0, np.int64)
        for search in searches:
            back = self._back(none, search["aim"], search["goal"])
            wave = self._first[search["goal"].tobytes()] = Wave(
                self._links, none, np.zeros(0), back
            )
            wave.restore(search)

    def _back(self, targets: np.ndarray, origin: np.ndarray, goal: np.ndarray) -> Aim:
        """Of a search from the goal to the robot."""
        costs = np.zeros(len(targets))
        return Aim(targets, costs, origin[None], goal, True, self._grid.octile, _GREED)
