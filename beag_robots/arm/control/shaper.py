"""Keeping each command within the limits of position, speed, acceleration and lead."""

from typing import NamedTuple

import numpy as np

from beag_robots.arm.geometry.limits import Limits

PERIOD = 0.05
"""Seconds between commands."""

_APPROACH = 0.25  # the share of the room before a limit that one tick may use
_SLACK = 1e-9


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
