"""From pose, twist and a range scan to the policy's observation, in simulation and on hardware.

The base's frame has x forwards and y to the left. A pose is x, y and yaw; a twist is the forward
speed in m/s and the turn rate in rad/s.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from beag_robots.wheeled.poses import ORIGIN, Numbers, compose
from beag_robots.wheeled.scans import sight
from beag_robots.wheeled.settings import BaseSettings

# Where the policy feels for room. Mirrored, the list reverses.
FEELERS = np.radians([-135, -100, -75, -55, -35, -17, 0, 17, 35, 55, 75, 100, 135])
OBSERVATION_LAYOUT = {"position": 2, "quaternion_wxyz": 4, "twist": 2, "room": len(FEELERS)}


@dataclass(frozen=True, eq=False)
class Scan:
    """A scan's beams, in the base's frame at the time that it was measured."""

    ranges: np.ndarray  # [B] metres; NaN is no reading, and +inf is nothing in sight
    first: float  # radians of the first beam
    step: float  # radians to the next, anticlockwise
    near: float  # the least range that it can measure
    reach: float  # and the greatest
    origin: tuple[float, float] = (0.0, 0.0)

    @classmethod
    def nothing(cls) -> "Scan":
        return cls(np.empty(0), 0.0, 1.0, 0.0, 0.0)

    @classmethod
    def from_laser(
        cls,
        ranges: Numbers,
        angle_min: float,
        angle_increment: float,
        range_min: float,
        range_max: float,
        mount: Numbers = (0.0, 0.0, 0.0),
        zero_is_clear: bool = False,
    ) -> "Scan":
        """From a LaserScan's fields. `mount` is the scanner's pose in the base's frame; for one
        that hangs upside down, negate both angles.

        As LaserScan and REP 117 define them, +inf or more than `range_max` means nothing in
        sight, and -inf something too near to measure. NaN, 0 and less than `range_min` are no
        reading at all.
        """
        sound = math.isfinite(angle_min + angle_increment + range_min) and range_max > range_min
        if not sound or not angle_increment:
            return cls.nothing()
        given, near = np.asarray(ranges, float), max(range_min, 1e-3)
        metres = np.where(given >= near, given, np.nan)
        metres[given == -np.inf] = near
        metres[(given > range_max) | ((given == 0) & zero_is_clear)] = np.inf
        first = mount[2] + angle_min
        if angle_increment < 0:
            metres, first = metres[::-1], first + angle_increment * (len(metres) - 1)
        return cls(metres, first, abs(angle_increment), near, range_max, (mount[0], mount[1]))

    @cached_property
    def points(self) -> np.ndarray:
        """[P, 2] metres: what the beams hit."""
        return np.ascontiguousarray(sight.hits(self.view(ORIGIN), min(self.reach, 1e9))[:, :2])

    @cached_property
    def blind(self) -> bool:
        """No beam within 45° of straight ahead gave a reading, so driving is unsafe."""
        read = np.flatnonzero(~np.isnan(self.ranges))
        return not ((self.first + self.step * read + math.pi / 4) % math.tau <= math.pi / 2).any()

    def view(self, pose: Numbers) -> np.ndarray:
        """As `sight` takes it, for a base that stood at `pose`."""
        scanner = compose(pose, (*self.origin, self.first))
        header = (*scanner, self.step, self.near, self.reach, len(self.ranges))
        return np.concatenate([header, self.ranges])


def feeler_length(settings: BaseSettings) -> float:
    """Metres of room beyond which the policy sees no difference."""
    return min(5 * settings.clearance, settings.scan_range - settings.clearance)


def observe(pose: Numbers, twist: Numbers, scan: Scan, settings: BaseSettings) -> np.ndarray:
    """The observation, as in `OBSERVATION_LAYOUT`, from the pose in the map frame.

    `room` is how far the base could drive straight along each feeler, as a share of its length.
    Unlike raw ranges, that does not depend on the scanner's beams.
    """
    return observe_among(scan.points, np.zeros(3), pose, twist, settings)


def observe_among(
    points: np.ndarray, here: np.ndarray, pose: Numbers, twist: Numbers, settings: BaseSettings
) -> np.ndarray:
    """The same from obstacles [P, 2], in a frame in which the base's pose is `here`."""
    (x, y, yaw), length = pose, feeler_length(settings)
    room = sight.room_along(points, here, FEELERS, settings.half_width, length) / length
    return np.concatenate([(x, y, math.cos(yaw / 2), 0, 0, math.sin(yaw / 2), *twist), room])
