"""Where the base is: odometry, corrected by a localiser that may speak seldom and late."""

import math
from bisect import bisect_left
from collections import deque

import numpy as np

from beag_robots.wheeled.poses import ORIGIN, Pose, compose, inverse

_KEPT_SECONDS = 5.0
_JUMP_METRES, _JUMP_RADIANS = 0.2, 0.5  # beyond what the fastest base could have done
_FASTEST, _FASTEST_TURN = 3.0, 6.0
_DISTRUST_SECONDS = 1.5
_CORRECTION = 0.5  # metres or radians by which a good localiser may move the base at once
_DRIFT = 0.2  # and this share of the metres or radians since, by which odometry may be out
_SPAN = np.array([1.5, math.tau])  # metres and radians over which small corrections are added up
_CURRENT_SECONDS = 0.5  # by which a fix may be older than all known odometry
_TWIST_SECONDS = 0.6  # over which the odometry's pose is held against its own twist
_TWIST_SLACK, _TWIST_SHARE = np.array([0.05, 0.25]), 0.4


def matrix(pose: Pose) -> np.ndarray:
    """The [4, 4] homogeneous transform."""
    (x, y, _), cos, sin = pose, math.cos(pose[2]), math.sin(pose[2])
    return np.array([[cos, -sin, 0, x], [sin, cos, 0, y], [0, 0, 1, 0], [0, 0, 0, 1]])


def differ(first: Pose, second: Pose, metres: float, radians: float) -> bool:
    turn = math.remainder(first[2] - second[2], math.tau)
    return math.dist(first[:2], second[:2]) > metres or abs(turn) > radians


class Distrust:
    """A fault that shows in one message, and stands for a while so that nobody misses it."""

    def __init__(self) -> None:
        self._reason, self._at = "", -math.inf

    def note(self, reason: str | None, now: float) -> None:
        if reason:
            self._reason, self._at = reason, now

    def reason(self, now: float) -> str | None:
        return self._reason if now - self._at < _DISTRUST_SECONDS else None


class Odometer:
    def __init__(self) -> None:
        self._history: deque[tuple[float, Pose]] = deque(maxlen=2_000)
        self._distrust = Distrust()
        self.twist = np.zeros(2)
        self.travel = np.zeros(2)
        """Metres driven and radians turned, either way."""
        self._by_pose = self._by_twist = np.zeros(2)
        self._summed_seconds = 0.0

    @property
    def heard(self) -> bool:
        return bool(self._history)

    @property
    def pose(self) -> Pose:
        return self._history[-1][1]

    def hear(self, pose: Pose, twist: np.ndarray, measured_at: float, now: float) -> bool:
        """Returns whether it jumped: it was reset, or is another's."""
        if not math.isfinite(sum(pose) + twist.sum()):
            self._distrust.note("it is not finite, or its orientation is no rotation", now)
            return False
        jumped = False
        if self._history:
            time, last = self._history[-1]
            # A message's yaw wraps at ±π, and a manoeuvre counts whole turns.
            pose = (*pose[:2], last[2] + math.remainder(pose[2] - last[2], math.tau))
            seconds = abs(measured_at - time)
            most = _JUMP_METRES + _FASTEST * seconds, _JUMP_RADIANS + _FASTEST_TURN * seconds
            if jumped := differ(pose, last, *most):
                jump = f"it jumped from {np.round(last, 2)} to {np.round(pose, 2)}"
                self._distrust.note(f"{jump}; is a second node publishing?", now)
                self._history.clear()
            else:
                self._distrust.note(self._against_twist(last, pose, twist, seconds), now)
        while self._history and self._history[-1][0] > measured_at:  # the driver's clock was set
            self._history.pop()
        self._history.append((measured_at, pose))
        self.twist = twist
        while self._history[0][0] < measured_at - _KEPT_SECONDS:
            self._history.popleft()
        return jumped

    def at(self, time: float) -> Pose:
        """Between two measurements, in proportion."""
        history = self._history
        after = bisect_left(history, time, key=lambda entry: entry[0])
        if not 0 < after < len(history):
            return history[min(after, len(history) - 1)][1]
        (first, start), (second, end) = history[after - 1], history[after]
        x, y, turn = compose(inverse(start), end)
        share = (time - first) / (second - first)
        return compose(start, (share * x, share * y, share * math.remainder(turn, math.tau)))

    def covers(self, time: float) -> bool:
        return time >= self._history[0][0] - _CURRENT_SECONDS

    def problem(self, timeout: float, now: float) -> str | None:
        if reason := self._distrust.reason(now):
            return reason
        if not self._history:
            return "nothing heard; is the driver running, and in this namespace?"
        age = now - self._history[-1][0]
        return f"stale: last measured {age:.2f} s ago by its stamp" if age > timeout else None

    def _against_twist(
        self, last: Pose, pose: Pose, twist: np.ndarray, seconds: float
    ) -> str | None:
        forward, sideways, turn = compose(inverse(last), pose)
        step = np.array([forward, math.remainder(turn, math.tau)])
        self.travel = self.travel + np.abs([math.hypot(forward, sideways), step[1]])
        if seconds > _TWIST_SECONDS / 2:  # what the twist was during a silence, nobody knows
            return None
        self._by_pose = moved = self._by_pose + step
        self._by_twist = told = self._by_twist + seconds * (twist + self.twist) / 2
        self._summed_seconds += seconds
        if self._summed_seconds < _TWIST_SECONDS:
            return None
        self._by_pose, self._by_twist, self._summed_seconds = np.zeros(2), np.zeros(2), 0.0
        slack = _TWIST_SLACK + _TWIST_SHARE * np.maximum(np.abs(moved), np.abs(told))
        if (np.abs(moved - told) <= slack).all():
            return None
        return (
            f"its pose moved {moved[0]:.2f} m and {moved[1]:.2f} rad, but its twist says "
            f"{told[0]:.2f} m and {told[1]:.2f} rad; is it frozen, or a sign or scale wrong?"
        )


class Locator:
    def __init__(self, localised: bool) -> None:
        """Unless `localised`, odometry is taken to be in the map frame."""
        self._localised, self.odometer = localised, Odometer()
        self._waiting: tuple[float, Pose] | None = None
        self.fixed_at = -math.inf
        self.correction: Pose | None = None if localised else ORIGIN
        """The odometry frame's pose in the map."""
        self.is_current = not localised
        """False after a fix from before all known odometry: the base may have moved since."""
        self._marks: list[tuple[Pose, np.ndarray]] = []
        """An earlier correction and the last one, each with the odometer's travel by then."""
        self.distrust = Distrust()

    @property
    def pose(self) -> Pose | None:
        return self.at(math.inf)

    @property
    def blind_metres(self) -> float:
        """Driven since the last fix."""
        return float(self.odometer.travel[0] - self._marks[-1][1][0]) if self._marks else 0.0

    def at(self, time: float) -> Pose | None:
        known = self.correction and self.odometer.heard
        return compose(self.correction or ORIGIN, self.odometer.at(time)) if known else None

    def hear_odometry(self, pose: Pose, twist: np.ndarray, measured_at: float, now: float) -> bool:
        """Returns whether it jumped, after which the last fix no longer applies."""
        if (jumped := self.odometer.hear(pose, twist, measured_at, now)) and self._localised:
            self.correction, self.is_current, self._marks = None, False, []
        self._apply_fix(now)
        return jumped

    def hear_fix(self, pose: Pose, measured_at: float, now: float) -> None:
        self._waiting, self.fixed_at = (measured_at, pose), measured_at
        self._apply_fix(now)

    def _apply_fix(self, now: float) -> None:
        if not (self._waiting and self.odometer.heard):
            return
        (time, pose), self._waiting = self._waiting, None
        odometry, travel = self.odometer.at(time), self.odometer.travel
        for correction, then in self._marks:
            expected = compose(correction, odometry)
            if differ(pose, expected, *(_CORRECTION + _DRIFT * (travel - then))):
                where, here = (np.round(each, 2).tolist() for each in (expected, pose))
                self.distrust.note(f"it jumped to {here}, where odometry leads to {where}", now)
                self._marks = []
        self.correction = compose(pose, inverse(odometry))
        self.is_current = self.odometer.covers(time)
        mark = (self.correction, travel)
        keeps_earlier = self._marks and (travel - self._marks[0][1] < _SPAN).all()
        self._marks = [self._marks[0] if keeps_earlier else mark, mark]
