"""The limits on each joint: position, speed, acceleration and lead over the measured pose."""

from dataclasses import dataclass, replace

import numpy as np

from beag_core.spaces import Postures
from beag_robots.arm.geometry.chain import Chain

MAX_LEAD = 0.19
"""Radians by which any point of a command may differ from the measured pose. UR's controller
aborts at 0.2."""
SLIDE_PER_RADIAN = 0.25
"""Metres of a sliding joint that count as one radian in every limit."""

_END_STOP = 0.02  # radians left free before a position limit, for a servo's overshoot
_LAST_STOP = 0.003  # the same, on the way to a goal that lies nearer to the limit than that


@dataclass(frozen=True)
class Limits:
    """Arrays [n], in radians (metres for a sliding joint) and seconds."""

    low: np.ndarray  # -inf for a continuous joint
    high: np.ndarray
    speed: np.ndarray
    acceleration: np.ndarray
    unit: np.ndarray  # 1, or SLIDE_PER_RADIAN
    lowest: np.ndarray  # as far as a goal may move `low` and `high`
    highest: np.ndarray

    @classmethod
    def of(cls, chain: Chain, speed: float, acceleration: float) -> "Limits":
        unit = np.where(chain.slides, SLIDE_PER_RADIAN, 1.0)
        spare = np.minimum(_END_STOP * unit, (chain.high - chain.low) / 4)
        speeds = np.minimum(speed * unit, 0.9 * chain.speed)
        least = spare * (_LAST_STOP / _END_STOP)
        usual, widest = ((chain.low + room, chain.high - room) for room in (spare, least))
        return cls(*usual, speeds, acceleration * unit, unit, *widest)

    def taking_in(self, postures: np.ndarray) -> "Limits":
        """Widened for each joint that one of `postures` [P, n] has at or beyond a limit."""
        low = np.where(postures.min(axis=0) <= self.low, self.lowest, self.low)
        high = np.where(postures.max(axis=0) >= self.high, self.highest, self.high)
        return replace(self, low=low, high=high)

    @property
    def space(self) -> Postures:
        return Postures(continuous=tuple(np.flatnonzero(np.isinf(self.low)).tolist()))

    @property
    def lead(self) -> np.ndarray:
        return MAX_LEAD * self.unit
