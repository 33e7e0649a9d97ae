"""What an arm tells its planner, from the model of its cell. Its graph holds postures."""

from collections.abc import Iterator

import numpy as np

from beag_core.foresight import Change, Foresight
from beag_core.tick import Tick
from beag_robots.arm.control.shaper import PERIOD
from beag_robots.arm.geometry.easing import corners, eased
from beag_robots.arm.geometry.rig import Rig
from beag_robots.arm.geometry.sweeps import GLANCE, GRADE, PROOF
from beag_robots.arm.targets import read_context

_CALL = 8  # the work of a question beside its checks


class ArmForesight(Foresight):
    """It is for one scene. When an obstacle or a held part changes, the planner gets another."""

    period = PERIOD

    def __init__(self, rig: Rig) -> None:
        self._rig, self._collisions = rig, rig.collisions
        self._configurations, self._contexts = rig.configurations, np.zeros((0, 0))
        self._collisions.crowding(rig.chain.middle[None])  # loads the code before the first tick

    def see(self, tick: Tick) -> list[Change]:
        self._contexts = tick.context
        return []

    def costs(
        self, robot: int, tails: np.ndarray, heads: np.ndarray, leaving: bool = False
    ) -> np.ndarray:
        return self._sweep(tails, heads, leaving, GRADE)

    def blocked(
        self, robot: int, tails: np.ndarray, heads: np.ndarray, leaving: bool = False
    ) -> np.ndarray:
        blocked: np.ndarray = self._sweep(tails, heads, leaving, PROOF) == np.inf
        return blocked

    def plainly_blocked(
        self, robot: int, tails: np.ndarray, heads: np.ndarray, leaving: bool = False
    ) -> np.ndarray:
        blocked: np.ndarray = self._sweep(tails, heads, leaving, GLANCE) == np.inf
        return blocked

    def ends(self, robot: int, goal: np.ndarray) -> np.ndarray | None:
        direct, others = read_context(self._contexts[robot], len(goal))
        return None if direct else np.concatenate([goal[None], others])

    def alike(self, robot: int, ends: np.ndarray) -> np.ndarray:
        alike: np.ndarray = self._configurations.flips(ends[0], ends) == 0
        return alike

    def eased(self, robot: int, way: np.ndarray) -> Iterator[np.ndarray]:
        limits = self._rig.limits.taking_in(way[-1:])  # as far as the shaper will let the arm go
        ways, work = eased(self._collisions, way, limits.low, limits.high)
        self.work += work
        return map(corners, ways[::-1])

    def fresh(self) -> "ArmForesight":
        return ArmForesight(self._rig)

    def _sweep(self, tails: np.ndarray, heads: np.ndarray, leaving: bool, care: int) -> np.ndarray:
        factors, work = self._collisions.sweep(tails, heads, leaving, care)
        self.work += _CALL + work
        return factors
