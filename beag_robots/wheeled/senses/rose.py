"""A scan by direction, so that scans with any beams can be compared with each other and a map."""

import cmath
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from beag_robots.wheeled.poses import Pose, compose, inverse

DEGREES = 2
"""Between directions."""
ANGLES = np.radians(np.arange(-180, 180, DEGREES))
"""[D] from straight ahead, anticlockwise."""
HEADINGS = np.exp(1j * ANGLES)

_NOISE_METRES, _NOISE_SHARE = 0.025, 0.01


def direction(angles: np.ndarray) -> np.ndarray:
    """The index in `ANGLES` that is nearest to each angle."""
    index: np.ndarray = np.rint(np.degrees(angles) / DEGREES + 180 / DEGREES).astype(int)
    return index % len(ANGLES)


def degrees(mask: np.ndarray) -> float:
    return float(DEGREES * np.count_nonzero(mask))


def wide(mask: np.ndarray, least_degrees: float) -> np.ndarray:
    """The runs of `mask` [D] that span at least this much."""
    size = int(least_degrees / DEGREES) | 1
    return widened(ndimage.minimum_filter1d(mask, size, mode="wrap"), size // 2)


def widened(mask: np.ndarray, directions: int) -> np.ndarray:
    grown: np.ndarray = ndimage.maximum_filter1d(mask, 2 * directions + 1, mode="wrap")
    return grown


def span(mask: np.ndarray) -> str:
    """For a message: where the runs of `mask` lie."""
    low, high = np.degrees(ANGLES[mask][[0, -1]])
    return f"from {low:.0f}° to {high:.0f}°"


@dataclass(frozen=True, eq=False)
class Rose:
    """Places are x + iy, in the base's frame when the scan was taken."""

    ranges: np.ndarray  # [D] metres of the nearest beam; NaN for no reading, +inf for no return
    covered: np.ndarray  # [D] bool: within the scanner's angle
    origin: complex  # of the scanner
    near: float  # the least and the most that it measures
    reach: float
    odometry: Pose
    time: float

    @cached_property
    def hits(self) -> np.ndarray:
        return np.asarray(np.isfinite(self.ranges))

    @cached_property
    def points(self) -> np.ndarray:
        return np.asarray(self.origin + self.ranges[self.hits] * HEADINGS[self.hits])

    def since(self, earlier: "Rose") -> tuple[complex, float]:
        """The base's place and turn by its odometry, in the frame of `earlier`."""
        x, y, turn = compose(inverse(earlier.odometry), self.odometry)
        return complex(x, y), math.remainder(turn, math.tau)

    def in_odometry(self, points: np.ndarray) -> np.ndarray:
        return complex(*self.odometry[:2]) + points * cmath.rect(1, self.odometry[2])

    def from_odometry(self, points: np.ndarray) -> np.ndarray:
        return (points - complex(*self.odometry[:2])) * cmath.rect(1, -self.odometry[2])

    def judge(self, points: np.ndarray, blur: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """Which `points` [...] lie on what this scan shows, and which it would have shown but does
        not. A point may be `blur` directions out."""
        rays = points - self.origin
        metres, index = np.abs(rays), direction(np.angle(rays))
        lowest, highest = (
            sign * ndimage.minimum_filter1d(filled, 2 * blur + 1, mode="wrap")[index]
            for sign in (1, -1)
            for filled in [np.where(self.hits, sign * self.ranges, np.inf)]
        )
        noise = _NOISE_METRES + _NOISE_SHARE * metres
        on = (metres >= lowest - noise) & (metres <= highest + noise)
        visible = (metres > self.near) & (metres < 0.95 * self.reach)
        return on, ~on & visible & ~np.isnan(self.ranges[index])
