"""From pose, twist and a range scan to the policy's observation, in simulation and on hardware.

The base's frame has x forwards and y to the left. A pose is x, y and yaw; a twist is the forward
speed in m/s and the turn rate in rad/s.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from beag_robots.wheeled.settings import BaseSettings

Numbers = Sequence[float] | np.ndarray

# Where the policy feels for room. Mirrored, the list reverses.
FEELERS = np.radians([-135, -100, -75, -55, -35, -17, 0, 17, 35, 55, 75, 100, 135])
OBSERVATION_LAYOUT = {"position": 2, "quaternion_wxyz": 4, "twist": 2, "room": len(FEELERS)}

_FORWARD = np.column_stack([np.cos(FEELERS), np.sin(FEELERS)])
_AHEAD = math.cos(math.pi / 4)


@dataclass(frozen=True)
class Scan:
    """What a scan shows, in the base's frame."""

    points: np.ndarray  # [P, 2] metres
    blind: bool  # no beam within 45° of straight ahead gave a reading, so driving is unsafe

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
        if not math.isfinite(angle_min + angle_increment + range_min) or not range_max > range_min:
            return cls(np.empty((0, 2)), blind=True)
        ranges = np.asarray(ranges, float)
        angles = mount[2] + angle_min + angle_increment * np.arange(len(ranges))
        beams = np.column_stack([np.cos(angles), np.sin(angles)])
        nearest = max(range_min, 1e-3)
        metres = np.where(ranges == -np.inf, nearest, ranges)
        read = metres >= nearest
        hit = read & (metres <= range_max) & (metres < np.inf)
        if zero_is_clear:
            read |= ranges == 0
        points = metres[hit, None] * beams[hit] + mount[:2]
        return cls(points, blind=not read[beams[:, 0] >= _AHEAD].any())


def feeler_length(settings: BaseSettings) -> float:
    """Metres of room beyond which the policy sees no difference."""
    return min(5 * settings.clearance, settings.scan_range - settings.clearance)


def observe(pose: Numbers, twist: Numbers, scan: Scan, settings: BaseSettings) -> np.ndarray:
    """The observation, as in `OBSERVATION_LAYOUT`, from the pose in the map frame.

    `room` is how far the base could drive straight along each feeler, as a share of its length.
    Unlike raw ranges, that does not depend on the scanner's beams.
    """
    x, y, yaw = pose
    length = feeler_length(settings)
    along = _FORWARD @ scan.points.T
    half_chord = settings.clearance**2 - np.square(scan.points).sum(axis=1) + along**2
    in_the_way = (half_chord > 0) & (along > 0)
    travel = np.where(in_the_way, along - np.sqrt(np.abs(half_chord)), length)
    room = travel.min(axis=1, initial=length).clip(min=0) / length
    return np.concatenate([(x, y, math.cos(yaw / 2), 0, 0, math.sin(yaw / 2)), twist, room])
