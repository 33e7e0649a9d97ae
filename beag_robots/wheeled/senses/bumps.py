"""Things too low for the scanner, which the base finds by running into them.

Wheels that stall look just like an emergency stop. But a base that is only blocked can still turn,
so it tries that for a moment. If it can, it drives that way no more, and so gets no further along
its route: the planner then records a failure, remembers it, and goes round.
"""

import math

import numpy as np

from beag_robots.wheeled.poses import Pose
from beag_robots.wheeled.settings import BaseSettings

_TRYING_SECONDS = 0.4  # after the next command
_TURNED_RADIANS = 0.03
_BARRED_RADIANS = 0.8  # to each side of the way that was blocked
_BARRED_METRES = 0.1  # from where it was


class Bumps:
    """Poses are in the odometry's frame. It serves one goal."""

    def __init__(self, settings: BaseSettings) -> None:
        self._turn_rate, self._seconds = settings.max_turn_rate, settings.period + _TRYING_SECONDS
        self._bumps: list[Pose] = []
        self._stalled_at: Pose | None = None
        self._stalled_since = -math.inf

    def is_trying(self, now: float) -> bool:
        return self._stalled_at is not None and now - self._stalled_since < self._seconds

    def feel(self, odometry: Pose, stalled: bool, now: float) -> None:
        """`stalled`: the base was driving, and now stands although it is told to go on."""
        if (start := self._stalled_at) is None:
            if stalled:
                self._stalled_at, self._stalled_since = odometry, now
        elif self.is_trying(now):
            if abs(math.remainder(odometry[2] - start[2], math.tau)) > _TURNED_RADIANS:
                self._bumps.append(start)
                self._stalled_at = None
        elif math.dist(odometry[:2], start[:2]) > _BARRED_METRES:
            self._stalled_at = None  # it was only late

    def steered(self, action: np.ndarray, odometry: Pose, now: float) -> np.ndarray:
        """The policy's `action`, or what must take its place."""
        if self.is_trying(now):
            return np.array([0.0, math.copysign(self._turn_rate, action[1])])
        barred = any(
            math.dist(odometry[:2], bump[:2]) < _BARRED_METRES
            and math.cos(odometry[2] - bump[2]) > math.cos(_BARRED_RADIANS)
            for bump in self._bumps
        )
        return np.array([0.0, action[1]]) if barred else action
