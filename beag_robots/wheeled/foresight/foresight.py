"""What a base can tell its planner from its scans, and from its map if it has one."""

import copy
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np

from beag_core.foresight import Change, Foresight
from beag_core.storage import State
from beag_core.tick import Tick
from beag_robots.wheeled.foresight.gaps import gap_chains
from beag_robots.wheeled.foresight.passage import Layers, Needs, edge_costs, sort_points
from beag_robots.wheeled.foresight.sightings import Sightings
from beag_robots.wheeled.poses import ORIGIN
from beag_robots.wheeled.scans.sensing import Scan
from beag_robots.wheeled.settings import BaseSettings
from beag_robots.wheeled.target import GOAL_RADIUS

_SPARE = 0.005  # metres, so that the shield's margin is not grazed
_AROUND = np.exp(2j * np.pi * np.arange(12) / 12)[:, None] * GOAL_RADIUS * np.array([0.4, 0.8])
_NEAR_ENOUGH = np.column_stack([_AROUND.real.ravel(), _AROUND.imag.ravel()])


@cache
def _load_compiled(needs: Needs) -> None:
    """Use each once, or the first tick would wait for them."""
    nothing, points = sort_points(np.empty((0, 2)), 1.0), np.zeros((1, 2))
    seen = Sightings(nothing, mapped=False)
    for _ in range(2):
        seen.see(Scan(np.ones(8), 0.0, 0.1, 0.1, 2.0).view(ORIGIN), 0, 1.0)
    edge_costs((nothing, nothing), points, points, needs, False)
    gap_chains((nothing, nothing), points[0], points[0], needs, 1.0)


class BaseForesight(Foresight):
    """An edge is open if the body's width fits along it, and dear where it could not turn round
    or would have to slow down."""

    def __init__(self, settings: BaseSettings, known: np.ndarray, mapped: bool) -> None:
        """`known` [P, 2] are points along all that it must avoid without having seen it."""
        self.period, self._mapped = settings.period, mapped
        turning = settings.clearance + _SPARE
        comfort = turning + max(settings.max_speed * settings.reaction / 2, settings.margin)
        self._needs = Needs(settings.half_width + _SPARE, turning, comfort)
        self._fixed = sort_points(known, comfort / 1.5)
        self._start_afresh()
        _load_compiled(self._needs)

    def see(self, tick: Tick) -> list[Change]:
        changes, reach = [], self._needs.comfort
        for robot, view in enumerate(tick.context if tick.context.size else []):
            seen = self._seen[robot]
            if tick.paused[robot] and seen.last_view.tobytes() == view.tobytes():
                continue  # as when its episode is over, and the batch's is not
            if box := seen.see(view, int(tick.episode[robot]), self.period):
                changes.append(Change(robot, box[0] - reach, box[1] + reach))
        return changes

    def costs(
        self, robot: int, tails: np.ndarray, heads: np.ndarray, leaving: bool = False
    ) -> np.ndarray:
        return self._costs(self._layers(robot), tails, heads, leaving)

    def ends(self, robot: int, goal: np.ndarray) -> np.ndarray:
        """A goal too near something to stand on is met from within the goal's radius."""
        return goal + _NEAR_ENOUGH if self.blocked(robot, goal[None], goal[None])[0] else goal[None]

    def openings(
        self, robot: int, low: np.ndarray, high: np.ndarray, interval: float = 0.25
    ) -> Sequence[np.ndarray]:
        widest = self._needs.passing + 0.6 * interval
        chains = gap_chains(self._layers(robot), low, high, self._needs, widest)
        self.work += 0.1 * np.prod((high - low) / self._needs.passing) + 20 * sum(map(len, chains))
        return chains

    def may_clear(
        self, robot: int, tails: np.ndarray, heads: np.ndarray, moved: bool = False
    ) -> bool:
        newcomers = self._seen[robot].newcomers(moved)
        return bool(np.isinf(self._costs(newcomers, tails, heads, False)).any())

    def is_busy(self, robot: int) -> bool:
        return self._seen[robot].is_busy

    def reconsider(self, robot: int) -> bool:
        return self._seen[robot].doubt()

    def fresh(self) -> "BaseForesight":
        other = copy.copy(self)
        other._start_afresh()
        return other

    def state(self) -> State:
        return {str(robot): seen.state() for robot, seen in self._seen.items()}

    def restore(self, state: State) -> None:
        self._start_afresh()
        for robot, saved in state.items():
            self._seen[int(robot)].restore(saved)

    def _start_afresh(self) -> None:
        self._seen: dict[int, Sightings] = defaultdict(lambda: Sightings(self._fixed, self._mapped))

    def _layers(self, robot: int) -> Layers:
        return self._fixed, self._seen[robot].buckets

    def _costs(
        self, layers: Layers, tails: np.ndarray, heads: np.ndarray, leaving: bool
    ) -> np.ndarray:
        tails, heads = np.ascontiguousarray(tails, float), np.ascontiguousarray(heads, float)
        self.work += 0.5 * len(tails) + float(np.abs(heads - tails).sum()) / self._needs.passing / 2
        return edge_costs(layers, tails, heads, self._needs, bool(leaving))
