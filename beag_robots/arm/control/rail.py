"""Keeping the tool on a straight line. The policy says how fast to go, and the rail says where.

Servos lag by different amounts, which alone would take the tool millimetres off the line. So the
rail gathers speed slowly, learns from the measured joints how far ahead each must be commanded,
and slows down if the tool strays all the same.
"""

import numpy as np

from beag_core.storage import State
from beag_robots.arm.control.shaper import PERIOD
from beag_robots.arm.geometry.limits import Limits
from beag_robots.arm.geometry.tool import Tool

_TOOL_SPEED = 0.2  # m/s, summed over the joints: where their motions cancel, their lags do not
_JOINT_SPEED = 0.35  # rad/s
_RAMP_TICKS = 30  # from rest to those speeds
_LEARNING = 0.25  # the share of the measured error that is taken up each tick
_SLOWS_AT, _CRAWLS_AT = 5e-4, 1.2e-3  # metres off the line
_CRAWL = 0.1
_START_METRES, _START_RADIANS = 0.0015, 0.01  # from the line's start, for an arm to set off
_WINDOW = 12  # ticks of the line, behind the command, in which the arm is looked for


class Rail:
    """Places along it are in ticks at its top speed."""

    def __init__(self, knots: np.ndarray, tool: Tool, limits: Limits) -> None:
        """`knots` [K, n] are close postures along the line."""
        self.knots, self._tool, self._unit = knots, tool, limits.unit
        points = tool.points(knots)
        self._origin, shift = points[0], points[-1] - points[0]
        self._direction = shift / max(np.linalg.norm(shift), 1e-9)
        speeds = np.minimum(limits.speed, _JOINT_SPEED * limits.unit)
        by_joints = (np.abs(np.diff(knots, axis=0)) / speeds).max(axis=1)
        alone = knots[:-1, None] + np.diff(knots, axis=0)[:, None] * np.eye(len(speeds))
        swings = np.linalg.norm(tool.points(alone) - points[:-1, None], axis=2).sum(axis=1)
        by_tool = swings / _TOOL_SPEED
        seconds = np.maximum(by_joints, by_tool) + 1e-9
        self._marks = np.concatenate([[0], np.cumsum(seconds / PERIOD)])
        # Braking must fit the joints' own acceleration too.
        self._ramp = min(1 / _RAMP_TICKS, 0.5 * (limits.acceleration * PERIOD / speeds).min())
        self._along, self._speed, self._lead = 0.0, 0.0, np.zeros(len(speeds))

    @property
    def finished(self) -> bool:
        return bool(self._along >= self._marks[-1] - 1e-6)

    def starts_at(self, q: np.ndarray) -> bool:
        near = np.linalg.norm(self._tool.points(q) - self._origin) <= _START_METRES
        return bool(near and np.abs((q - self.knots[0]) / self._unit).max() <= _START_RADIANS)

    def step(self, throttle: float, commanded: np.ndarray, measured: np.ndarray) -> np.ndarray:
        """The step [n] to command. `throttle` is the share of the top speed that is allowed."""
        error = self._nearest(measured) - measured
        if self._along == 0:  # what holds the arm up against its load
            self._lead = commanded - self.knots[0]
        self._lead = (self._lead + _LEARNING * error).clip(-0.05 * self._unit, 0.05 * self._unit)
        off = self._tool.points(measured) - self._origin
        stray = np.linalg.norm(off - self._direction * (off @ self._direction))
        left = self._marks[-1] - self._along
        wanted = min(throttle, np.interp(stray, [_SLOWS_AT, _CRAWLS_AT], [1, _CRAWL]))
        speed = self._speed + np.clip(wanted - self._speed, -2 * self._ramp, self._ramp)
        self._speed = float(min(speed, np.sqrt(2 * self._ramp * left), left))
        return np.asarray(self._at(self._along + self._speed) + self._lead - commanded)

    def advance(self, share: float) -> None:
        """Of the last `step`, this share was taken."""
        self._speed *= share
        self._along += self._speed

    def state(self) -> State:
        return {"knots": self.knots, "progress": [self._along, self._speed], "lead": self._lead}

    @classmethod
    def restored(cls, state: State, tool: Tool, limits: Limits) -> "Rail":
        rail = cls(state["knots"], tool, limits)
        (rail._along, rail._speed), rail._lead = state["progress"], state["lead"]
        return rail

    def _at(self, along: float) -> np.ndarray:
        return np.array([np.interp(along, self._marks, joint) for joint in self.knots.T])

    def _nearest(self, q: np.ndarray) -> np.ndarray:
        """The posture of the line, not beyond the command, that is most like `q`."""
        first, last = np.searchsorted(self._marks, [self._along - _WINDOW, self._along])
        corners = np.vstack([self.knots[max(first - 1, 0) : max(last, 1)], self._at(self._along)])
        tails, legs = (corners[:-1] - q) / self._unit, np.diff(corners, axis=0) / self._unit
        shares = -(tails * legs).sum(axis=1) / ((legs * legs).sum(axis=1) + 1e-18)
        gaps = tails + shares.clip(0, 1)[:, None] * legs
        return np.asarray(q + gaps[(gaps * gaps).sum(axis=1).argmin()] * self._unit)
