"""The limits on each joint: position, speed, acceleration and lead over the measured pose."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from beag_core.spaces import Postures
from beag_robots.arm.geometry.chain import Chain

PERIOD = 0.05
"""Seconds between commands."""
MAX_LEAD = 0.19
"""Radians by which any point of a command may differ from the measured pose. UR's controller
aborts at 0.2."""
SLIDE_PER_RADIAN = 0.25
"""Metres of a sliding joint that count as one radian in every limit."""

_END_STOP = 0.02  # radians left free before a position limit, for a servo's overshoot
_LAST_STOP = 0.003  # the same, on the way to a goal that lies nearer to the limit than that
_APPROACH = 0.25  # the share of the room before a limit that one tick may use
_SLACK = 1e-9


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


class Command(NamedTuple):
    """Pass `position` at `velocity` one period from now. If nothing follows, brake evenly along
    a straight line and stand at `stop`, `braking_time` seconds later."""

    position: np.ndarray
    velocity: np.ndarray
    stop: np.ndarray
    braking_time: float


class Shaper:
    """Works in steps: the change [n] of the commanded position over one period."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.speed_scale = 1.0
        self._top, self._change = limits.speed * PERIOD, limits.acceleration * PERIOD**2
        self._lead = limits.lead
        self.seed(np.zeros_like(limits.speed))

    def seed(self, position: np.ndarray) -> None:
        self.position, self.step = position.astype(float), np.zeros(len(position))

    def smooth(self, wish: np.ndarray, measured: np.ndarray) -> tuple[np.ndarray, ...]:
        """`wish`, slowed without turning it, and the lowest and highest step allowed."""
        limits, position = self.limits, self.position
        # A step brings a stop this many times as far; the next may take a tick longer to brake.
        ticks = min(self._braking_ticks(self.step) + 1, self._braking_ticks(self._top))
        stretch = 1 + ticks / 2
        top, lead = self._top * self.speed_scale, position - measured
        up = np.minimum(top, (self._lead - lead) / stretch).clip(min=0)
        down = np.minimum(top, (self._lead + lead) / stretch).clip(min=0)
        wish = wish / max(1.0, (np.abs(wish) / (np.where(wish > 0, up, down) + _SLACK)).max())
        change = wish - self.step
        wish = self.step + change / max(1.0, (np.abs(change) / self._change).max())
        approach = min(_APPROACH, 1 / stretch)
        up = np.minimum(up, approach * (limits.high - position).clip(min=0))
        down = np.minimum(down, approach * (position - limits.low).clip(min=0))
        slowest, fastest = self.step - self._change, self.step + self._change
        return wish, (-down).clip(slowest, fastest), up.clip(slowest, fastest)

    def braking(self) -> np.ndarray:
        """The next step along the way to the last command's stop."""
        return self.step * (1 - 1 / max(self._braking_ticks(self.step), 1.0))

    def command(self, step: np.ndarray) -> Command:
        position, ticks = self.position + step, self._braking_ticks(step)
        return Command(position, step / PERIOD, position + step * (ticks / 2), ticks * PERIOD)

    def allows(self, command: Command, measured: np.ndarray) -> bool:
        """Whether even its stop is within the limits, or no further outside than we are."""
        limits, stop = self.limits, command.stop
        low = np.minimum(np.maximum(limits.low, measured - self._lead), self.position)
        high = np.maximum(np.minimum(limits.high, measured + self._lead), self.position)
        return bool(((stop >= low - _SLACK) & (stop <= high + _SLACK)).all())

    def take(self, step: np.ndarray) -> Command:
        command = self.command(step)
        self.position, self.step = command.position.copy(), step
        return command

    def _braking_ticks(self, step: np.ndarray) -> float:
        return float((np.abs(step) / self._change).max())
