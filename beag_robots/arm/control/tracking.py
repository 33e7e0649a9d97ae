"""Whether the arm goes where it is sent, judged on `joint_states` alone."""

import math
from collections import deque

import numpy as np

from beag_robots.arm.control.shaper import PERIOD
from beag_robots.piloting.machine import Trouble
from beag_robots.piloting.profile import ArmProfile

_IN_FLIGHT_SECONDS = 0.3  # by which the arm may trail a command, beyond its state's own age
_STILL_TICKS = 3
_STALL_RESOLUTIONS = 10  # of commanded travel that must show in the measurements
_STALL_LEAD = 0.12  # radians; the shaper lets a command run little further ahead


class Tracker:
    """Measurements must be on the same turn as the commands."""

    def __init__(self, profile: ArmProfile, names: list[str], unit: np.ndarray) -> None:
        self._names, self._unit, self._timeout = names, unit, profile.stall_timeout
        self._tolerance = profile.tracking_tolerance * unit
        self._resolution = profile.resolution * unit
        self._in_flight = round((_IN_FLIGHT_SECONDS + profile.state_timeout) / PERIOD)
        self.start(np.zeros(len(names)))

    def start(self, measured: np.ndarray) -> None:
        self._sent = deque([np.array([measured, measured])], maxlen=self._in_flight)
        self._low = self._high = self._stood_at = self._commanded_then = measured
        self._owing_since = np.full(len(measured), math.inf)

    def note(self, position: np.ndarray, stop: np.ndarray) -> None:
        self._sent.append(np.array([position, stop]))

    def strayed(self, measured: np.ndarray) -> Trouble | None:
        """Each joint may only close in on its recent commands, however slowly."""
        sent = np.concatenate(self._sent)
        self._low = np.minimum(sent.min(axis=0), np.maximum(self._low, measured))
        self._high = np.maximum(sent.max(axis=0), np.minimum(self._high, measured))
        outside = np.maximum(self._low - measured, measured - self._high)
        if (outside <= self._tolerance).all():
            return None
        joint = int((outside / self._tolerance).argmax())
        where = f"{self._names[joint]} is at {measured[joint]:.3f}, not {sent[-1, joint]:.3f}"
        return Trouble(f"something else moved the arm: {where}", stranded=True)

    def in_doubt(self, now: float) -> bool:
        """Whether a stall may be coming."""
        return bool(self._owing_since.min() < now)

    def stalled(self, measured: np.ndarray, now: float) -> Trouble | None:
        """Only the joint furthest behind is judged, so a slow arm is not taken for a stuck one."""
        commanded = self._sent[-1][0]
        moved = np.abs(measured - self._stood_at) > self._resolution
        self._stood_at = np.where(moved, measured, self._stood_at)
        self._commanded_then = np.where(moved, commanded, self._commanded_then)
        travel, lead = np.abs(commanded - self._commanded_then), np.abs(commanded - measured)
        least = _STALL_RESOLUTIONS * self._resolution
        owing = (np.minimum(travel, lead) > least) | (lead > _STALL_LEAD * self._unit)
        self._owing_since = np.where(owing & ~moved, np.minimum(self._owing_since, now), math.inf)
        joint = int((lead / self._unit).argmax())
        if now - self._owing_since[joint] < self._timeout:
            return None
        return Trouble(
            f"the arm is not following: {self._names[joint]} stands at {measured[joint]:.3f}, not "
            f"{commanded[joint]:.3f}; is it stopped or blocked, or its controller inactive?",
            stranded=True,
        )


class Stillness:
    """Whether the arm stands, from one measurement a tick. More of them prove nothing."""

    def __init__(self, resolution: np.ndarray) -> None:
        self._resolution = resolution
        self._poses: deque[np.ndarray] = deque(maxlen=_STILL_TICKS + 1)
        self._noted_at = -math.inf

    def note(self, measured: np.ndarray, now: float) -> None:
        if not 0 <= now - self._noted_at < 0.7 * PERIOD:
            self._poses.append(measured)
            self._noted_at = now

    def holds(self, ticks: int = _STILL_TICKS) -> bool:
        poses = np.array(self._poses)[-ticks - 1 :]
        if len(poses) <= ticks:
            return False
        # A continuous joint that stands at ±π is reported now on one side, now on the other.
        return bool((np.ptp(np.unwrap(poses, axis=0), axis=0) <= self._resolution).all())
