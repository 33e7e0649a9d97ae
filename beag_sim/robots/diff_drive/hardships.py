"""A simulated base in a less kind world: drifting odometry, a noisy scan, slip and walkers."""

import math
from dataclasses import dataclass

import numpy as np

from beag_robots.wheeled.poses import ORIGIN, compose, inverse, placed
from beag_sim.robots.base import GoalMode, Reading
from beag_sim.robots.diff_drive.body import BaseBody
from beag_sim.robots.diff_drive.robot import DiffDrive

WALKER_RADIUS = 0.2

_WALKING_SPEEDS = (0.3, 1.0)
_FIRST_GAP = 1.5  # metres from the base within which no walker starts
_CREEP = 0.01  # m/s towards a walker, below which the base stands
_CHECKS = 4  # for contact with a walker, in each period


@dataclass(frozen=True)
class Hardships:
    drift: float = 0.0
    """Odometry's error: this share of each distance and turn, and a quarter as many rad/m."""
    noise: float = 0.0
    """Standard deviation in metres of each range."""
    slip: float = 0.0
    """Each period the wheels lose up to this share of their speed, and twice it of their turn."""
    walkers: int = 0
    """They walk straight from place to place, and through the base if it is in their way."""


class HardBody(BaseBody):
    """Arrival is judged by its true pose."""

    def __init__(self, robot: DiffDrive, hardships: Hardships) -> None:
        super().__init__(robot, evaluating=True)
        self._hardships = hardships

    def reset(self, rng: np.random.Generator, goals: GoalMode) -> np.ndarray:
        self._rng = rng.spawn(1)[0]
        self._odometry_frame = ORIGIN
        self._errors = self._hardships.drift * self._rng.choice([-1, 1], 3) * (1, 1, 0.25)
        self.walked_into = self.moved_into = False
        """Whether a walker has touched it, and whether it then moved towards that walker."""
        places = [self._far_place() for _ in range(self._hardships.walkers)]
        self._walkers = np.reshape(places, (-1, 2))
        self._aims, self._speeds = self._walkers.copy(), np.zeros(len(places))
        return super().reset(rng, goals)

    def read(self) -> Reading:
        reading, target = super().read(), self.helm.target
        if target is None or not self._hardships.drift:
            return reading
        return reading._replace(arrived=target.met_at(self.chassis.pose, target.tolerance))

    def _roll(self, wheels: np.ndarray) -> bool:
        before = self.chassis.pose
        touched = super()._roll(wheels * (1 - self._hardships.slip * self._rng.random(2) * (1, 2)))
        after, seconds = self.chassis.pose, self._settings.period / _CHECKS
        ahead, aside, turn = compose(inverse(before), after)
        longer, wider, veer = self._errors
        told = (ahead * (1 + longer), aside, turn * (1 + wider) + veer * ahead)
        believed = compose(compose(self._odometry_frame, before), told)
        self._odometry_frame = compose(believed, inverse(after))
        for check in range(1, _CHECKS + 1) if len(self._walkers) else ():
            self._walk(seconds)
            pose = before + (after - before) * check / _CHECKS
            if (
                np.hypot(*(self._walkers - pose[:2]).T).min()
                > self._settings.extent + WALKER_RADIUS
            ):
                continue
            gaps, earlier = (self._gaps(at) for at in (pose, pose - (after - before) / _CHECKS))
            self.walked_into |= bool((gaps < 0).any())
            self.moved_into |= bool(((gaps < 0) & (earlier - gaps > _CREEP * seconds)).any())
        return touched

    def _odometry(self) -> np.ndarray:
        return np.array(compose(self._odometry_frame, self.chassis.pose))

    def _ranges(self) -> np.ndarray:
        settings = self._settings
        discs = np.column_stack([self._walkers, np.full(len(self._walkers), WALKER_RADIUS)])
        ranges = self._robot.scanner.ranges(
            self.chassis.pose, settings.scan_angles, settings.scan_range, discs
        )
        return np.maximum(ranges + self._rng.normal(0, self._hardships.noise, len(ranges)), 0.01)

    def _gaps(self, pose: np.ndarray) -> np.ndarray:
        return self._settings.outside_body(placed(inverse(pose), self._walkers)) - WALKER_RADIUS

    def _far_place(self) -> np.ndarray:
        while True:
            place = self._robot.random_place(self._rng)
            if math.dist(place, self._robot.ground.plan.start) > _FIRST_GAP:
                return place

    def _walk(self, seconds: float) -> None:
        ways = self._aims - self._walkers
        left = np.hypot(*ways.T) + 1e-12
        self._walkers += ways * np.minimum(self._speeds * seconds / left, 1)[:, None]
        for walker in np.flatnonzero(left < 1e-6):
            aim = self._robot.random_place(self._rng)
            while not self._in_plain_sight(self._walkers[walker], aim):
                aim = self._robot.random_place(self._rng)
            self._aims[walker], self._speeds[walker] = aim, self._rng.uniform(*_WALKING_SPEEDS)

    def _in_plain_sight(self, start: np.ndarray, end: np.ndarray) -> bool:
        ground = self._robot.ground
        line = np.linspace(start, end, 2 + int(math.dist(start, end) / ground.plan.resolution))
        return bool(ground.reachable[ground.plan.pixel(line)].all())


class HardBase(DiffDrive):
    hardships = Hardships()

    def make_body(self, evaluating: bool = False) -> HardBody:
        return HardBody(self, self.hardships)
