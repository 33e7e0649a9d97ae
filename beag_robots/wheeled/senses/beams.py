"""A real scanner's message as beams from the base, without the returns from its own body."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from beag_robots.wheeled.poses import Pose
from beag_robots.wheeled.scans.sensing import Scan
from beag_robots.wheeled.senses.rose import ANGLES, Rose
from beag_robots.wheeled.settings import BaseSettings

_SKIN_METRES = 0.01  # outside the body, where a noisy return from the body itself may fall
_AT_THE_LIMIT = 0.01  # metres; some drivers report no return as range_max, or just short of it


class Laser(NamedTuple):
    """LaserScan's fields."""

    ranges: Sequence[float] | np.ndarray
    angle_min: float
    angle_increment: float
    range_min: float
    range_max: float
    frame: str

    @classmethod
    def of(cls, scan: Any) -> "Laser":
        numbers = (scan.angle_min, scan.angle_increment, scan.range_min, scan.range_max)
        return cls(scan.ranges, *numbers, scan.header.frame_id)


def unsound(laser: Laser) -> str | None:
    sound = len(laser.ranges) > 1 and 0 < abs(laser.angle_increment) < math.pi
    sound &= math.isfinite(laser.angle_min) and 0 <= laser.range_min < laser.range_max
    return None if sound else "its beams, angles or range limits make no sense"


class Beams(NamedTuple):
    """In the base's frame."""

    ranges: np.ndarray  # [B] metres; NaN for no reading, +inf for no return
    own: np.ndarray  # [B] bool: it hit the body
    angles: np.ndarray  # [B], evenly spaced either way
    origin: complex
    near: float
    reach: float

    @classmethod
    def of(cls, laser: Laser, mount: np.ndarray, settings: BaseSettings) -> "Beams":
        """`mount` is the scanner's [4, 4] pose on the base."""
        side, origin = math.copysign(1, mount[2, 2]), complex(*mount[:2, 3])
        given, least = np.array(laser.ranges, float), max(laser.range_min, 1e-3)
        own_angles = laser.angle_min + laser.angle_increment * np.arange(len(given))
        angles = math.atan2(mount[1, 0], mount[0, 0]) + side * own_angles
        ranges = np.where(given == -np.inf, least, given)
        ranges[ranges > laser.range_max - _AT_THE_LIMIT] = np.inf
        ranges[~(ranges >= least)] = np.nan
        if settings.zero_is_clear:
            ranges[(given == 0) | np.isnan(given)] = np.inf
        # A return from the body counts as that even if it is under range_min.
        metres = np.where(np.isfinite(given) & (given > 0), given, ranges)
        hit = np.isfinite(metres)
        points = origin + metres[hit] * np.exp(1j * angles[hit])
        outside = np.full(len(ranges), np.inf)
        outside[hit] = settings.outside_body(np.column_stack([points.real, points.imag]))
        own = outside <= _SKIN_METRES
        # "Too near" is somewhere short of range_min, so that is no place to stop at.
        ranges[own | ((given == -np.inf) & (outside > settings.margin))] = np.nan
        return cls(ranges, own, angles, origin, laser.range_min, laser.range_max)

    def scan(self, failed: np.ndarray | bool = False) -> Scan:
        """The silence of beams that have `failed` [B] says nothing."""
        ranges = np.where(failed & np.isinf(self.ranges), np.nan, self.ranges)
        (first, second), place = self.angles[:2], (self.origin.real, self.origin.imag, 0.0)
        return Scan.from_laser(ranges, first, second - first, self.near, self.reach, place)

    def rose(self, odometry: Pose, time: float) -> Rose:
        first, step = self.angles[0], self.angles[1] - self.angles[0]
        along = (np.sign(step) * (ANGLES - first) + abs(step) / 2) % math.tau
        beam = (along / abs(step)).astype(int)
        covered, beam = beam <= len(self.ranges), np.minimum(beam, len(self.ranges) - 1)
        ranges, free = np.where(covered, self.ranges[beam], np.nan), covered & ~self.own[beam]
        return Rose(ranges, free, self.origin, self.near, self.reach, odometry, time)
