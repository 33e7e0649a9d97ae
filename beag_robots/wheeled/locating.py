"""Where the base is: odometry, corrected by a localiser that may speak seldom and late."""

import cmath
import math
from bisect import bisect_left
from collections import deque

import numpy as np

_KEPT_SECONDS = 5.0
_JUMP_METRES, _JUMP_RADIANS = 0.2, 0.5  # beyond what the fastest base could have done
_FASTEST, _FASTEST_TURN = 3.0, 6.0
_DISTRUST_SECONDS = 1.5

Pose = tuple[float, float, float]
ORIGIN = (0.0, 0.0, 0.0)


def compose(outer: Pose, inner: Pose) -> Pose:
    place = complex(*outer[:2]) + complex(*inner[:2]) * cmath.rect(1, outer[2])
    return place.real, place.imag, outer[2] + inner[2]


def inverse(pose: Pose) -> Pose:
    place = -complex(*pose[:2]) * cmath.rect(1, -pose[2])
    return place.real, place.imag, -pose[2]


def matrix(pose: Pose) -> np.ndarray:
    """The [4, 4] homogeneous transform."""
    (x, y, _), cos, sin = pose, math.cos(pose[2]), math.sin(pose[2])
    return np.array([[cos, -sin, 0, x], [sin, cos, 0, y], [0, 0, 1, 0], [0, 0, 0, 1]])


def differ(first: Pose, second: Pose, metres: float, radians: float) -> bool:
    turn = math.remainder(first[2] - second[2], math.tau)
    return math.dist(first[:2], second[:2]) > metres or abs(turn) > radians


class Locator:
    def __init__(self, localised: bool) -> None:
        """Unless `localised`, odometry is taken to be in the map frame."""
        self._localised = localised
        self._history: deque[tuple[float, Pose]] = deque(maxlen=2_000)
        self._fix: tuple[float, Pose] | None = None
        self.correction: Pose | None = None if localised else ORIGIN
        """The odometry frame's pose in the map."""
        self.twist = np.zeros(2)
        self.blind_metres = 0.0
        """Driven since the last fix."""
        self._suspicion, self._suspected_at = "", -math.inf

    @property
    def odometry(self) -> Pose:
        return self._history[-1][1]

    @property
    def measured_at(self) -> float:
        return self._history[-1][0] if self._history else -math.inf

    @property
    def pose(self) -> Pose | None:
        return (
            compose(self.correction, self.odometry) if self.correction and self._history else None
        )

    def hear_odometry(self, pose: Pose, twist: np.ndarray, measured_at: float, now: float) -> None:
        if not math.isfinite(sum(pose) + twist.sum()):
            self._suspicion, self._suspected_at = "it is not finite", now
            return
        if self._history:
            seconds, last = abs(measured_at - self.measured_at), self.odometry
            most = _JUMP_METRES + _FASTEST * seconds, _JUMP_RADIANS + _FASTEST_TURN * seconds
            if differ(pose, last, *most):
                jump = f"it jumped from {np.round(last, 2)} to {np.round(pose, 2)}"
                self._suspicion, self._suspected_at = f"{jump}; is a second node publishing?", now
                # Odometry was reset, or is another's: either way the last fix no longer applies.
                self.correction = None if self._localised else ORIGIN
            self.blind_metres += self._localised * math.dist(pose[:2], last[:2])
        self._history.append((measured_at, pose))
        self.twist = twist
        while self._history[0][0] < measured_at - _KEPT_SECONDS:
            self._history.popleft()
        self._apply_fix()

    def hear_fix(self, pose: Pose, measured_at: float) -> None:
        if math.isfinite(sum(pose)):
            self._fix = (measured_at, pose)
            self._apply_fix()

    def odometry_at(self, time: float) -> Pose:
        after = bisect_left(self._history, time, key=lambda entry: entry[0])
        return self._history[min(after, len(self._history) - 1)][1]

    def problem(self, timeout: float, now: float) -> str | None:
        if now - self._suspected_at < _DISTRUST_SECONDS:
            return self._suspicion
        if not self._history:
            return "nothing heard; is the driver running, and in this namespace?"
        age = now - self.measured_at
        return f"stale: last measured {age:.2f} s ago by its stamp" if age > timeout else None

    def _apply_fix(self) -> None:
        if self._fix and self._history:
            time, pose = self._fix
            self.correction = compose(pose, inverse(self.odometry_at(time)))
            self._fix, self.blind_metres = None, 0.0
