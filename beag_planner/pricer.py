"""What one robot's edges cost, by its foresight and its real failures, and the work of asking."""

import math
from typing import Literal

import numpy as np

from beag_core.foresight import Foresight
from beag_planner.rules import Rules
from beag_planner.snags import Snags

Care = Literal["costs", "blocked", "plainly_blocked"]
"""Which of foresight's questions to ask. To the last two, all that is open is roomy."""

_CALL = 15  # the planner's own work round one question, in checks


class Pricer:
    def __init__(self, foresight: Foresight, robot: int, lasting: Snags, rules: Rules) -> None:
        self.foresight, self.robot, self._lasting = foresight, robot, lasting
        self._tries = rules.settings.episode_tries
        self.recent = Snags(rules, lasting.centres.shape[1])
        """Failures on the way to the present goal. Only these can close a way."""
        self.own_work = 0.0

    def swap(self, foresight: Foresight) -> None:
        self.own_work += self.foresight.work - foresight.work
        self.foresight = foresight

    @property
    def has_snags(self) -> bool:
        return bool(len(self._lasting) or len(self.recent))

    @property
    def work(self) -> float:
        return self.foresight.work + self.own_work

    def factors(
        self, tails: np.ndarray, heads: np.ndarray, leaving: bool = False, care: Care = "costs"
    ) -> np.ndarray:
        """Costs per unit of length [E]."""
        self.own_work += _CALL
        factors: np.ndarray = getattr(self.foresight, care)(self.robot, tails, heads, leaving)
        if care != "costs":
            factors = np.where(factors, np.inf, 1.0)
        for snags, limit in ((self._lasting, math.inf), (self.recent, self._tries)):
            if len(snags) and len(tails):
                factors = factors + snags.tolls(tails, heads, limit)
                self.own_work += 4 * _CALL + len(tails) / 4
        return factors

    def prices(self, tails: np.ndarray, heads: np.ndarray, leaving: bool = False) -> np.ndarray:
        """Whole costs [E]: lengths, where all is roomy."""
        lengths = np.sqrt(np.square(heads - tails).sum(axis=1)) + 1e-12
        prices: np.ndarray = lengths * self.factors(tails, heads, leaving)
        return prices

    def way_prices(self, way: np.ndarray) -> np.ndarray:
        """Of the legs [P - 1] between points [P, k], of which the robot stands at the first."""
        first = self.prices(way[:1], way[1:2], leaving=True)
        return np.append(first, self.prices(way[1:-1], way[2:])) if len(way) > 2 else first
