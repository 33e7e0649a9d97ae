"""What the arm does with the freedom that a tool position leaves it.

Following the tool alone can wedge a wrist where another posture would pass, so an arm that
stays blocked tries others. One that is blocked far from its usual postures, such as with the
elbow down, cannot get back without moving the tool: it goes home first.
"""

from dataclasses import dataclass

import numpy as np

from beag_robots.arm.control.shaper import PERIOD, Limits

_TURN = 2 * np.pi
_HOMEWARD, _AWAY, _INWARD, _ASIDE = 1.5, 1.2, 1.0, 0.8  # rad/s of drift at the most
_LIMIT_ZONE = 0.3  # radians before a position limit in which a joint drifts back
_PATIENCE, _RELIEF = 20, 0.15  # blocked ticks before another posture; what a free tick takes off
_TRYING_TICKS, _HOMING_TICKS = 30, 120
_UNUSUAL, _AT_HOME = 1.75, 0.4  # radians from home


@dataclass
class Struggle:
    strain: float = 0.0  # recent blocked ticks
    tries: int = 0  # other postures tried since the arm last moved freely
    trying: int = 0  # ticks left for the present one
    homing: float = 0.0  # ticks at full speed left to get home


class Posture:
    def __init__(self, limits: Limits, home: np.ndarray) -> None:
        self._limits, self._home = limits, home
        draws = np.random.default_rng(0).uniform(-0.75, 0.75, (8, len(home)))
        offsets = (draws + 0.75 * np.sign(draws)) * limits.unit
        self._others = np.stack([offsets, -offsets], axis=1).reshape(-1, len(home))
        self.struggle = Struggle()

    def from_home(self, q: np.ndarray) -> np.ndarray:
        """Measured from home whole turns away, where that is nearer and within the limits."""
        limits = self._limits
        turned = self._home + _TURN * np.round((q - self._home) / _TURN)
        allowed = (turned > limits.low) & (turned < limits.high) & (limits.unit == 1)
        return np.asarray(q - np.where(allowed, turned, self._home))

    def note(self, q: np.ndarray, blocked: bool, speed_scale: float) -> None:
        """Count one tick. The first joint aims the arm and the last spins the tool, so neither
        makes a posture unusual."""
        now = self.struggle
        if now.homing:
            arrived = self._radians_from_home(q)[:-1].max() < _AT_HOME
            now.homing = 0.0 if arrived else max(now.homing - (5 if blocked else speed_scale), 0.0)
            return
        now.trying = max(now.trying - 1, 0)
        now.strain = now.strain + 1 if blocked else max(now.strain - _RELIEF, 0.0)
        if not (now.strain or now.trying):
            now.tries = 0
        elif now.strain >= _PATIENCE:
            unusual = now.tries and self._radians_from_home(q)[1:-1].max(initial=0) > _UNUSUAL
            self.struggle = (
                Struggle(homing=_HOMING_TICKS)
                if unusual
                else Struggle(strain=1.0, tries=now.tries + 1, trying=_TRYING_TICKS)
            )

    def drift(self, q: np.ndarray, away: np.ndarray) -> np.ndarray:
        """The step [n] that the joints would take if the tool did not matter: towards the wanted
        posture, `away` from obstacles, and back from position limits."""
        limits, now, off = self._limits, self.struggle, self.from_home(q)
        if now.homing:
            step = -0.3 * off
            step /= max(1.0, (np.abs(step) / (limits.speed * PERIOD)).max())
            return np.asarray(step + 0.3 * away * limits.unit * PERIOD)
        if now.trying:
            off -= self._others[(now.tries - 1) % len(self._others)]
        pull = -(_ASIDE if now.trying else _HOMEWARD) * (off / limits.unit).clip(-1, 1)
        pull[0] = 0
        room = np.array([q - limits.low, limits.high - q]) / (_LIMIT_ZONE * limits.unit)
        below, above = room.clip(0, 1)
        return np.asarray((pull + _AWAY * away + _INWARD * (above - below)) * limits.unit * PERIOD)

    def _radians_from_home(self, q: np.ndarray) -> np.ndarray:
        return np.asarray(np.abs(self.from_home(q) / self._limits.unit))
