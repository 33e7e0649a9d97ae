"""Keeping each setpoint near the arm, so that a controller which has missed some does not leap."""

import math

import numpy as np

from beag_robots.arm.control.shaper import PERIOD, Command
from beag_robots.arm.geometry.limits import Limits

_SAG = 0.75  # of the tolerance, by which an arm at rest may miss its setpoint
_TRAILING_SECONDS = 0.1  # that a moving arm may be behind, beyond the reach of one that stands
_STARTING_SECONDS = 0.11  # for which a setpoint may gather speed before a late arm shows any
_TRIED = np.linspace(0, 1, 11)


class Tether:
    """A servo goes as fast as its setpoint is far, and any command may be the first that a
    controller hears for a while. So the setpoint waits for an arm that slows down, and then goes on
    along the commanded way, never faster than the speed in use. It changes nothing while the arm
    follows. `tolerance` is the profile's `tracking_tolerance`.
    """

    def __init__(self, limits: Limits, tolerance: float) -> None:
        self._limits, self._sag = limits, _SAG * tolerance * limits.unit
        self._measured, self._speed = np.zeros((2, len(limits.unit)))
        self._measured_at = -math.inf
        self._owed: list[np.ndarray] = []  # if it is behind: the setpoint, and the way on from it

    @property
    def is_behind(self) -> bool:
        return bool(self._owed)

    def forget(self) -> None:
        """The setpoint is where the next command starts."""
        self._owed = []

    def note(self, measured: np.ndarray, velocity: np.ndarray, now: float) -> None:
        """Once a tick. A driver's own velocities may be missing, or outlive frozen positions."""
        if not 0 <= (seconds := now - self._measured_at) < PERIOD / 2:
            mean = np.abs(measured - self._measured) / max(seconds, PERIOD / 2)
            self._speed = np.where(np.isfinite(velocity), np.minimum(abs(velocity), 2 * mean), mean)
            self._measured, self._measured_at = measured, now

    def restrain(
        self, start: np.ndarray, command: Command, measured: np.ndarray | None, pace: float
    ) -> tuple[np.ndarray, Command]:
        """What to send for the step from `start`. `measured` is None if it cannot be trusted."""
        if not self._owed and self._strain(command.position, measured, pace) <= 1:
            return start, command
        way = np.array([*(self._owed or [start]), command.position, command.stop])
        shares = (np.abs(np.diff(way, axis=0)) / (self._limits.speed * PERIOD)).max(axis=1)
        # Each point's time from now, at the speed in use. The last two are the command's own.
        legs = shares / max(pace, shares[-2], 1e-3)
        ticks = np.cumsum([0, *(legs + 1e-9)])

        def at(tick: float | np.ndarray) -> np.ndarray:
            return np.array([np.interp(tick, ticks, joint) for joint in way.T]).T

        tried = min(ticks[-2], 1) * _TRIED
        strains = self._strain(at(tried), measured, pace)
        if not (within := tried[strains <= 1]).size:  # the arm has stood, and is left behind
            assert measured is not None
            position = measured + (way[0] - measured) / strains[0]
            self._owed = [position, *way[:-1]]
            return position, Command(position, np.zeros(len(position)), position, 0.0)
        position, gone = at(within[-1]), within[-1]
        self._owed = [position, *way[:-1][ticks[:-1] > gone]] if gone < ticks[-2] - 1e-6 else []
        velocity = (position - way[0]) / PERIOD
        seconds = float((np.abs(velocity) / self._limits.acceleration).max())
        stop = at(gone * (1 + seconds / PERIOD / 2)) if self._owed else command.stop
        return way[0], Command(position, velocity, stop, max(seconds, command.braking_time))

    def _strain(self, setpoint: np.ndarray, measured: np.ndarray | None, pace: float) -> np.ndarray:
        """For setpoints [..., n]: how far each is from the arm, as a share of how far it may be."""
        if measured is None:
            return np.zeros(setpoint.shape[:-1])
        starting = pace * self._limits.acceleration * _STARTING_SECONDS**2 / 2
        reach = self._sag + starting + _TRAILING_SECONDS * self._speed
        return np.asarray((np.abs(setpoint - measured) / reach).max(axis=-1))
