"""Where the servos may really be, given where they were sent.

Each joint trails its command by a time of its own, so the arm leaves the commanded way and cuts
its corners. It sags under a load that its controller does not know of, and a joint that speeds up
or slows down pushes the others aside. A delay that all
joints share moves nothing off the way, so it plays no part.
"""

from typing import NamedTuple

import numpy as np

from beag_core.storage import State
from beag_robots.arm.control.shaper import PERIOD

_LAGS = np.array([[0.022], [0.1]]) / PERIOD  # ticks by which the quickest and slowest servo trail
_ABSORBED = 8  # ticks after which a command has had its whole effect
_SETTLING = 1.5  # ticks past the stop, after which the arm only closes in on it
_FADING = 0.5  # the share of a push that is left a tick later
_MOST_BOXES = 16


class Boxes(NamedTuple):
    """Ranges of poses, each [..., n]."""

    middle: np.ndarray
    half: np.ndarray


class Slack:
    def __init__(self, sag: np.ndarray) -> None:
        """`sag` [n] is the most that each joint is expected to yield to a load."""
        self._expected = sag
        self.seed(np.zeros(len(sag)), np.zeros((len(sag), len(sag))))

    def seed(self, position: np.ndarray, sway: np.ndarray) -> None:
        """`sway` [n, n] is that of the servos at `position`."""
        self._sway = sway / PERIOD**2
        self._sent = np.tile(position.astype(float), (_ABSORBED, 1))
        self._trailing = np.zeros((2, len(position)))  # of each servo, from the last command
        self._pushed = np.zeros(len(position))  # what is left of the last accelerations
        self._rested = np.zeros(len(position))  # the sag when each joint last stood

    def note(self, position: np.ndarray, sway: np.ndarray) -> None:
        """Once for every command."""
        step, decay = position - self._sent[-1], np.exp(-1 / _LAGS)
        self._trailing = self._trailing * decay - step * _LAGS * (1 - decay)
        self._pushed, self._sway = _FADING * self._push(step), sway / PERIOD**2
        self._sent = np.concatenate([self._sent[1:], position[None]])

    def sag(self, measured: np.ndarray) -> Boxes:
        """How far from its command the arm may come to rest.

        Motion hides sag, so the expected one is assumed as far as measurements leave it possible.
        """
        least, most = measured - self._sent.max(axis=0), measured - self._sent.min(axis=0)
        self._rested = np.where(most - least < self._expected, (least + most) / 2, self._rested)
        low = np.minimum(-self._expected, self._rested).clip(least, most)
        high = np.maximum(self._expected, self._rested).clip(least, most)
        return Boxes((low + high) / 2, (high - low) / 2)

    def ahead(self, step: np.ndarray, braking: float) -> Boxes:
        """Where lag may put the arm at even times from now on, if it takes `step` and then
        brakes for `braking` ticks. The last box is the stop itself."""
        braking = max(braking, 1e-3)
        end = 1 + braking + _SETTLING
        count = min(int(2 * end), _MOST_BOXES)
        ticks = np.arange(count + 1) * (end / count)
        # The command is a ramp, less a parabola while braking. A lag's answer to each is known.
        since = (ticks - np.array([0, 1, 1 + braking])[:, None, None]).clip(min=0)
        ramps = since - _LAGS * (1 - np.exp(-since / _LAGS))
        parabolas = since**2 / 2 - _LAGS * ramps
        steps = ramps[0] - (parabolas[1] - parabolas[2]) / braking
        ways = np.empty((2, count + 2, len(step)))
        ways[:, :-1] = np.exp(-ticks / _LAGS)[..., None] * self._trailing[:, None]
        ways[:, :-1] += steps[..., None] * step
        ways[:, -1] = step * (1 + braking / 2)
        quick, slow = ways
        half = np.abs(quick - slow) / 2
        half[:-1] += np.maximum(self._push(step), np.abs(self._sway @ step) / max(braking, 1))
        return Boxes(self._sent[-1] + (quick + slow) / 2, half)

    def state(self) -> State:
        return {
            "sent": self._sent,
            "offsets": np.vstack([self._trailing, self._pushed, self._rested]),
        }

    def restore(self, state: State) -> None:
        offsets = state["offsets"]
        self._sent, self._trailing = state["sent"], offsets[:2]
        self._pushed, self._rested = offsets[2:]

    def _push(self, step: np.ndarray) -> np.ndarray:
        change = step - (self._sent[-1] - self._sent[-2])
        return np.asarray(np.maximum(np.abs(self._sway @ change), self._pushed))
