"""A simulated base's scanner and localiser, with the habits of real ones."""

import math
from typing import NamedTuple

import numpy as np

from beag_robots.wheeled.senses.beams import Laser
from beag_robots.wheeled.settings import BaseSettings
from beag_sim.drivers.base_habits import MOUNTS, Habits
from beag_sim.robots.diff_drive import SimulatedBase

_REACH = 8.0  # metres, unless the run needs more
_POSTS, _POST_RADIANS, _POST_RADII = np.radians([45, 135, 225, 315]), 0.08, 0.72
_DEAD_RADIANS = math.radians(40)  # to each side
_TOO_LONG = 0.3  # metres
_FIX_METRES, _FIX_RADIANS = 0.25, 0.2  # AMCL publishes only after this much motion
_VARIANCE, _LOST_VARIANCE = 0.02, 25.0
_ASTRAY = {"jumped": (1.6, 1.2, 0.0), "off_map": (1e4, 0.0, 0.0)}


class Fix(NamedTuple):
    pose: np.ndarray  # x, y and yaw in the map; a yaw of NaN is a quaternion of zeros
    variance: float


def description(settings: BaseSettings) -> str:
    """A URDF with each of the scanner's possible frames."""
    frames = [
        f'<link name="{name}"/><joint name="{name}" type="fixed"><parent link="base_link"/>'
        f'<child link="{name}"/><origin xyz="{ahead * _inside(settings)} 0 0.15" '
        f'rpy="{roll} 0 {yaw}"/></joint>'
        for name, (ahead, roll, yaw) in MOUNTS.items()
        if name != "base_link"
    ]
    return f'<robot name="diff_drive"><link name="base_link"/>{"".join(frames)}</robot>'


def _inside(settings: BaseSettings) -> float:
    """Metres from the turning centre to the nearest part of the body's outline."""
    return max(-float(settings.outside_body(np.zeros((1, 2)))[0]), 0.0)


class Lidar:
    def __init__(
        self, base: SimulatedBase, settings: BaseSettings, rng: np.random.Generator
    ) -> None:
        self._base, self._settings, self._rng = base, settings, rng
        self._angles = settings.scan_angles
        self._reach = max(_REACH, settings.scan_range)
        self._last: Laser | None = None
        self._twins_turn = False

    def scan(self, habits: Habits) -> Laser | None:
        fault = habits.scanner
        if fault == "silent" or (fault == "frozen" and self._last):
            return self._last if fault == "frozen" else None
        angles = self._angles[::-1] if habits.clockwise else self._angles
        ahead, roll, yaw = MOUNTS[habits.mount]
        angles = angles - yaw  # one with a limited angle must still look ahead
        upside_down = (roll != 0) != (fault == "mirrored")
        bearings = yaw + math.pi * (fault == "backwards") + (-angles if upside_down else angles)
        ranges = self._measure(habits, ahead * _inside(self._settings), bearings)
        self._twins_turn = fault == "twin" and not self._twins_turn
        if self._twins_turn:
            ranges = 1.5 * ranges[::-1] + 0.3  # another robot's room
        if fault == "long":
            ranges += _TOO_LONG
        elif fault == "dead_ahead":
            ranges[np.cos(bearings) > math.cos(_DEAD_RADIANS)] = np.inf
        elif fault in ("inf", "nan", "zeros"):
            ranges[:] = 0.0 if fault == "zeros" else float(fault)
        step, ranges = angles[1] - angles[0], ranges.astype(np.float32)
        self._last = Laser(ranges, angles[0], step, habits.range_min, self._reach, habits.mount)
        return self._last

    def _measure(self, habits: Habits, ahead: float, bearings: np.ndarray) -> np.ndarray:
        ranges = self._base.ranges(bearings, self._reach, ahead)
        if habits.posts:
            at_post = (np.cos(bearings[:, None] - _POSTS) > math.cos(_POST_RADIANS)).any(axis=1)
            ranges[at_post] = _POST_RADII * (_inside(self._settings) - ahead)
        ranges += habits.noise * self._rng.standard_normal(len(ranges))
        failed = (ranges < habits.range_min) | (self._rng.random(len(ranges)) < habits.dropouts)
        return np.where(failed, np.inf, ranges)


class SimulatedLocaliser:
    """Like AMCL: silent until the base has moved, or until it is asked."""

    def __init__(self, base: SimulatedBase, rng: np.random.Generator) -> None:
        self._base, self._rng = base, rng
        self._fixed_at: np.ndarray | None = None
        self._last: np.ndarray | None = None
        self._twins_turn = False

    def ask(self) -> None:
        self._fixed_at = None

    def fix(self, habits: Habits) -> Fix | None:
        pose, fault = self._base.pose, habits.localiser
        self._twins_turn = fault == "twin" and not self._twins_turn
        if fault == "silent" or not (self._is_due(pose) or fault == "twin"):
            return None
        self._fixed_at = pose
        if fault != "frozen" or self._last is None:
            self._last = pose + habits.noise * self._rng.standard_normal(3)
        said = self._last + _ASTRAY.get("jumped" if self._twins_turn else fault, (0, 0, 0))
        said[2] = math.nan if fault == "no_rotation" else said[2]
        return Fix(said, _LOST_VARIANCE if fault == "lost" else _VARIANCE)

    def _is_due(self, pose: np.ndarray) -> bool:
        if self._fixed_at is None:
            return True
        change = pose - self._fixed_at
        return bool(math.hypot(*change[:2]) >= _FIX_METRES or abs(change[2]) >= _FIX_RADIANS)
