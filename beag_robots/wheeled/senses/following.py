"""Whether the wheels do what they are told, and nothing else. Twists are m/s and rad/s."""

import math
from collections import deque

import numpy as np

from beag_robots.piloting.profile import BaseProfile
from beag_robots.wheeled.poses import ORIGIN, Pose
from beag_robots.wheeled.senses.locating import differ
from beag_robots.wheeled.settings import BaseSettings

STALLED = "the base is not following; is it stopped or stuck, or its motors off?"
STILL = np.array([0.03, 0.15])
"""Below this, a twist may be the odometry's noise."""

_STRAY, _STRAY_SHARE = np.array([0.02, 0.18]), 0.15  # by which wheels may miss a command
_LAG_SECONDS = 0.4  # beyond the run's latency, in which wheels settle on a command
_STRAY_SECONDS = 0.25  # a bump or a noisy measurement is over sooner
_RESPONSE_SECONDS = 0.4  # after which a base that still stands is not just late
_MOVED = (0.005, 0.02)  # metres and radians
_OWED = (0.015, 0.08)  # of commanded travel that must show in the odometry
_STICKY_SPEED = 0.055  # m/s of a wheel, under which a cheap motor may not turn
_URGING = 0.008  # m/s by which each ignored command raises the next
_HALF_TRACK = 0.6  # of half the body's width


class Following:
    def __init__(self, settings: BaseSettings, profile: BaseProfile) -> None:
        self._patience = profile.stall_timeout
        self._window = settings.period + settings.latency + _LAG_SECONDS
        self._wheel = np.array([1, _HALF_TRACK * (settings.half_width - settings.margin)])
        self._rates = np.array([settings.max_acceleration, settings.max_turn_acceleration])
        self.begin(0.0)

    def begin(self, now: float) -> None:
        """The base is at rest."""
        self._sent = deque([(now, np.zeros(2))])
        self._wanted, self._owed, self._judged_at = False, np.zeros(2), now
        self._stood_at, self._stood_since = ORIGIN, now
        self._owing_since = self._astray_since = math.inf
        self._least = self._credit = self._slowest = 0.0
        self._under_way = False

    def in_doubt(self, now: float) -> bool:
        """Whether a base that gets nowhere may not be to blame on its way."""
        owing = now - self._owing_since > _RESPONSE_SECONDS
        return owing or now - self._astray_since > _STRAY_SECONDS / 2

    def is_blocked(self, now: float) -> bool:
        """Whether it was under way, and now stands although it is told to drive on."""
        standing = now - self._stood_since > _RESPONSE_SECONDS and self._owed[0] >= _OWED[0]
        return bool(standing and self._under_way and self._sent[-1][1][0] > 0)

    def urged(self, twist: np.ndarray, now: float) -> np.ndarray:
        """What to send for `twist`. Once wheels have ignored a crawl, it becomes pulses that they
        obey, which never get ahead of the crawl."""
        level, last = self._level(twist), self._level(self._sent[-1][1])
        if 0 < last < _STICKY_SPEED and now - self._stood_since > _RESPONSE_SECONDS:
            self._least = min(max(self._least, last) + _URGING, _STICKY_SPEED + 1e-9)
        if not 0 < level < self._least:
            self._credit = 0.0
            return twist
        pulse, self._credit = divmod(self._credit + level / self._least, 1)
        return pulse * twist * self._least / level

    def sent(self, twist: np.ndarray, wanted: bool, now: float) -> None:
        """`wanted`: the base is meant to move, be it by a later pulse."""
        self._sent.append((now, twist))
        self._wanted = wanted
        while len(self._sent) > 1 and self._sent[1][0] < now - 10 * self._window:
            self._sent.popleft()

    def problem(self, odometry: Pose, twist: np.ndarray, now: float) -> str | None:
        return self._stalled(odometry, now) or self._strayed(twist, now)

    def _level(self, twist: np.ndarray) -> float:
        """m/s of the faster wheel."""
        return float(np.abs(twist) @ self._wheel)

    def _strayed(self, twist: np.ndarray, now: float) -> str | None:
        """A twist must lie between the commands that may still be acting."""
        acting, until, stopping = [], now, not self._sent[-1][1].any()
        for time, command in reversed(self._sent):
            # After a sudden stop the wheels still need their braking time.
            braking = (np.abs(command) / self._rates).max() if stopping else 0.0
            if now - until <= self._window + braking:
                acting.append(command)
            until = time
        low, high = np.min(acting, axis=0), np.max(acting, axis=0)
        # Wrong odometry makes walls seem to move, and the base brakes for them. That is no excuse.
        if now - self._astray_since > _STRAY_SECONDS / 2:
            low[0] = max(low[0], self._slowest)
        self._slowest = low[0]
        slack = np.maximum(_STRAY + _STRAY_SHARE * np.maximum(-low, high), STILL)
        obeys = ((twist >= low - slack) & (twist <= high + slack)).all()
        # Standing still when told to move is a stall, which has a timeout of its own.
        if obeys or (np.abs(twist) < STILL).all():
            self._astray_since = math.inf
            return None
        self._astray_since = min(self._astray_since, now)
        if now - self._astray_since < _STRAY_SECONDS:
            return None
        speeds = f"{twist.round(2).tolist()}, not {self._sent[-1][1].round(2).tolist()}"
        return f"something else moved the base, or it cannot keep up: its twist is {speeds}"

    def _stalled(self, odometry: Pose, now: float) -> str | None:
        """Judged on the net travel commanded: a base that dithers at a wall goes nowhere either."""
        command = self._sent[-1][1]
        if self._level(command) >= _STICKY_SPEED:
            self._owed = self._owed + command * (now - self._judged_at)
        self._judged_at = now
        if differ(odometry, self._stood_at, *_MOVED) or not self._wanted:
            self._stood_at, self._stood_since, self._owed = odometry, now, np.zeros(2)
            self._under_way = self._wanted
        if (np.abs(self._owed) < _OWED).all():
            self._owing_since = now
        if now - self._owing_since < self._patience:
            return None
        return STALLED
