"""A simulated base behind a velocity controller, with drifting odometry and a localiser."""

import cmath
import math
from collections import deque
from typing import Any

import numpy as np

from beag_robots.wheeled.senses.beams import Laser
from beag_sim.drivers.base_habits import Habits
from beag_sim.drivers.base_senses import Fix, Lidar, SimulatedLocaliser
from beag_sim.robots.diff_drive import DiffDrive, SimulatedBase

RATE = 50.0
"""Hertz of the control loop and of odometry."""
COMMAND_TIMEOUT = 0.5
"""Seconds after which the last twist is dropped, as diff_drive_controller does by default."""

_MAX_DELAY, _MAX_WHEEL_ERROR = 0.06, 0.02
_HALF_TRACK = 0.65  # of half the body's width, as on a TurtleBot 4
_TWIST_NOISE = np.array([0.002, 0.01])
_AROUND = np.linspace(-math.pi, math.pi, 180, endpoint=False)
_FREEING_RADIANS = 0.7
_SCALES = {"reversed": -1.0, "halved": 0.5}


class BaseDriver:
    """Odometry starts at 0, or with `localised` off, is exact in the map frame.

    `stopped`, `deaf` and `silent` may be set at any time.
    """

    def __init__(self, robot: DiffDrive, rng: np.random.Generator, localised: bool = True) -> None:
        self.period, self.time, self._rng = 1 / RATE, 0.0, rng
        self.base, self._settings, self._localised = SimulatedBase(robot), robot.settings, localised
        self.habits = Habits()
        self._lidar = Lidar(self.base, robot.settings, rng)
        self.localiser = SimulatedLocaliser(self.base, rng)
        self._odometry = np.zeros(3)
        self._jam: tuple[float, float] | None = None  # the way that it drove, and its yaw
        self._said, self._twins_turn = (np.zeros(3), np.zeros(2)), False
        self._in_transit: deque[tuple[float, np.ndarray]] = deque()
        self._command, self._commanded_at, self._wheels = np.zeros(2), 0.0, np.zeros(2)
        self.stopped = self.deaf = self.silent = self._touching = False
        self.commands = self.contacts = self.unsafe_commands = self.timeouts = 0
        self.metres = 0.0
        self.disturb()

    def take_up(self, **habits: Any) -> None:
        """Change some `Habits`. A localiser that fails or is mended says so at once."""
        self.habits = Habits.model_validate(self.habits.model_dump() | habits)
        if "localiser" in habits or habits.get("odometry") == "healthy":
            self.localiser.ask()

    def disturb(self) -> None:
        """Draw another delay and another error of the wheels' size."""
        self.delay = self._rng.uniform(0, _MAX_DELAY)
        self._scale = 1 + self._rng.uniform(-_MAX_WHEEL_ERROR, _MAX_WHEEL_ERROR, 2)

    def receive(self, twist: np.ndarray) -> None:
        settings = self._settings
        self.commands += 1
        limits = np.array([settings.max_speed, settings.max_turn_rate]) + 1e-6
        self.unsafe_commands += not (np.abs(twist) <= limits).all()
        self._in_transit.append((self.time + self.delay, twist))

    def step(self) -> None:
        """One cycle of the control loop."""
        self.time += self.period
        while self._in_transit and self._in_transit[0][0] <= self.time:
            twist = self._in_transit.popleft()[1]
            if not self.deaf:
                self._command, self._commanded_at = twist, self.time
        if self._command.any() and self.time - self._commanded_at > COMMAND_TIMEOUT:
            self._command = np.zeros(2)
            self.timeouts += 1
        settings, base = self._settings, self.base
        most = self.period * np.array([settings.max_acceleration, settings.max_turn_acceleration])
        told = self._by_hand() if any(self.habits.joystick) else self._command
        wanted = self._obeyed(told) * (not self.stopped)
        self._wheels = self._wheels + (wanted - self._wheels).clip(-most, most)
        self._wheels *= not (self._is_jammed() and wanted[0])
        base.model.opt.timestep = self.period
        touched = base.drive(self._wheels, self.period)
        self.contacts += touched and not self._touching
        self._touching = touched
        forward, turn = base.twist * self.period
        self.metres += abs(forward)
        scale = self._scale * _SCALES.get(self.habits.odometry, 1.0)
        step = cmath.rect(forward * scale[0], self._odometry[2] + turn / 2)
        self._odometry = np.add(self._odometry, (step.real, step.imag, turn * scale[1]))

    def odometry(self) -> tuple[np.ndarray, np.ndarray]:
        """The next message's pose and twist. A yaw of NaN is a quaternion of zeros."""
        fault = self.habits.odometry
        if fault != "frozen":
            pose = self._odometry.copy() if self._localised else self.base.pose
            twist = self.base.twist * (0.5 if fault == "halved" else 1)
            self._twins_turn = fault == "twin" and not self._twins_turn
            pose += (3.0 * self._twins_turn, 0.0, math.nan if fault == "no_rotation" else 0.0)
            self._said = pose, twist + _TWIST_NOISE * self._rng.standard_normal(2)
        return self._said

    def scan(self) -> Laser | None:
        return self._lidar.scan(self.habits)

    def fix(self) -> Fix | None:
        """The pose in the map, whenever a localiser would publish one."""
        return self.localiser.fix(self.habits) if self._localised else None

    def figures(self) -> dict[str, Any]:
        counts = ("commands", "contacts", "unsafe_commands", "timeouts", "metres")
        return {name: getattr(self, name) for name in counts} | {
            "position": self.base.pose[:2].tolist()
        }

    def _is_jammed(self) -> bool:
        """Wheels that push against something stall, where MuJoCo's body would slide along it."""
        way, yaw = np.sign(self._wheels[0]), self.base.pose[2]
        if self._touching and way and not self._jam:
            self._jam = way, yaw
        if self._jam and (way == -self._jam[0] or abs(yaw - self._jam[1]) > _FREEING_RADIANS):
            self._jam = self._jam if self._touching else None
            return False
        return self._jam is not None

    def _by_hand(self) -> np.ndarray:
        """Whoever holds the joystick lets go before the base touches anything."""
        ranges = self.base.ranges(_AROUND, 2 * self._settings.lookout)
        hit = np.isfinite(ranges)
        points = ranges[hit] * np.exp(1j * _AROUND[hit])
        gaps = self._settings.outside_body(np.column_stack([points.real, points.imag]))
        return np.array(self.habits.joystick) * (gaps > self._settings.margin).all()

    def _obeyed(self, twist: np.ndarray) -> np.ndarray:
        half_track = _HALF_TRACK * (self._settings.half_width - self._settings.margin)
        wheels = twist[0] + half_track * twist[1] * np.array([-1, 1])
        left, right = np.where(np.abs(wheels) < self.habits.dead_band, 0.0, wheels)
        return np.array([(left + right) / 2, (right - left) / (2 * half_track)])
