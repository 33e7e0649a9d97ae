"""A simulated base behind a velocity controller, with drifting odometry and a localiser."""

import cmath
import math
from collections import deque
from typing import Any

import numpy as np

from beag_sim.robots.diff_drive import DiffDrive, SimulatedBase

RATE = 50.0
"""Hertz of the control loop and of odometry."""
COMMAND_TIMEOUT = 0.5
"""Seconds after which the last twist is dropped, as diff_drive_controller does by default."""

_MAX_DELAY, _MAX_WHEEL_ERROR = 0.06, 0.02
_FIX_METRES, _FIX_RADIANS = 0.25, 0.2  # AMCL publishes only after this much motion


class BaseDriver:
    """Odometry starts at 0, or with `localised` off, is exact in the map frame.

    `stopped`, `deaf` and `silent` may be set at any time.
    """

    def __init__(self, robot: DiffDrive, rng: np.random.Generator, localised: bool = True) -> None:
        self.period, self.time, self._rng = 1 / RATE, 0.0, rng
        self.base, self._settings, self._localised = SimulatedBase(robot), robot.settings, localised
        self.angles = robot.settings.scan_angles
        self.scan_range = robot.settings.scan_range
        self._odometry = np.zeros(3)
        self._fixed_at: np.ndarray | None = None
        self._in_transit: deque[tuple[float, np.ndarray]] = deque()
        self._command, self._commanded_at, self._wheels = np.zeros(2), 0.0, np.zeros(2)
        self.stopped = self.deaf = self.silent = self._touching = False
        self.commands = self.contacts = self.unsafe_commands = self.timeouts = 0
        self.metres = 0.0
        self.disturb()

    @property
    def odometry(self) -> np.ndarray:
        return self._odometry if self._localised else self.base.pose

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
        wanted = self._command * (not self.stopped)
        self._wheels = self._wheels + (wanted - self._wheels).clip(-most, most)
        base.model.opt.timestep = self.period
        touched = base.drive(self._wheels, self.period)
        self.contacts += touched and not self._touching
        self._touching = touched
        forward, turn = base.twist * self.period
        self.metres += abs(forward)
        step = cmath.rect(forward * self._scale[0], self._odometry[2] + turn / 2)
        self._odometry = np.add(self._odometry, (step.real, step.imag, turn * self._scale[1]))

    def scan(self) -> np.ndarray:
        return self.base.ranges(self.angles, self.scan_range)

    def fix(self) -> np.ndarray | None:
        """The pose in the map, whenever a localiser would publish one."""
        pose = self.base.pose
        if self._fixed_at is not None:
            change = pose - self._fixed_at
            if math.hypot(*change[:2]) < _FIX_METRES and abs(change[2]) < _FIX_RADIANS:
                return None
        self._fixed_at = pose
        return pose

    def figures(self) -> dict[str, Any]:
        counts = ("commands", "contacts", "unsafe_commands", "timeouts", "metres")
        return {name: getattr(self, name) for name in counts} | {
            "position": self.base.pose[:2].tolist()
        }
