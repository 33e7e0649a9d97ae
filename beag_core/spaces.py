"""The spaces that goals live in: how far apart two places are, and when one reaches the other.

Every method takes places [..., k] that broadcast against each other. NaN reaches nothing.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike


def wrapped(angle: np.ndarray) -> np.ndarray:
    """The same direction, within ±π."""
    return angle - math.tau * np.round(angle / math.tau)


@dataclass(frozen=True)
class Space:
    """Points, in metres. The other spaces say how they differ from this one."""

    tolerance: float

    def difference(self, start: ArrayLike, end: ArrayLike) -> np.ndarray:
        """The shortest move from `start` to `end`."""
        return np.asarray(end) - np.asarray(start)

    def distance(self, start: ArrayLike, end: ArrayLike) -> np.ndarray:
        length: np.ndarray = np.linalg.norm(self.difference(start, end), axis=-1)
        return length

    def reached(self, place: ArrayLike, goal: ArrayLike) -> np.ndarray:
        # Relabelling asks this of every draw, and a product is several times quicker than `norm`.
        squares = np.square(self.difference(place, goal))
        return squares @ np.ones(squares.shape[-1], squares.dtype) <= self.tolerance**2


@dataclass(frozen=True)
class Postures(Space):
    """Joint positions, in radians or metres. Every joint must come within the tolerance."""

    tolerance: float = 0.01
    continuous: tuple[int, ...] = ()
    """The joints that turn without end, for which a whole turn is no difference."""

    def difference(self, start: ArrayLike, end: ArrayLike) -> np.ndarray:
        move = 1.0 * super().difference(start, end)
        for joint in self.continuous:
            move[..., joint] = wrapped(move[..., joint])
        return move

    def reached(self, place: ArrayLike, goal: ArrayLike) -> np.ndarray:
        worst: np.ndarray = np.abs(self.difference(place, goal)).max(axis=-1)
        return worst <= self.tolerance


@dataclass(frozen=True)
class Poses(Space):
    """A position, then an orientation. `distance` is in metres, and `angle` in radians."""

    angle_tolerance: float
    axes: ClassVar[int]  # of the position

    def distance(self, start: ArrayLike, end: ArrayLike) -> np.ndarray:
        metres: np.ndarray = np.linalg.norm(self.difference(start, end)[..., : self.axes], axis=-1)
        return metres

    def angle(self, start: ArrayLike, end: ArrayLike) -> np.ndarray:
        radians: np.ndarray = np.linalg.norm(self.difference(start, end)[..., self.axes :], axis=-1)
        return radians

    def reached(self, place: ArrayLike, goal: ArrayLike) -> np.ndarray:
        near = self.distance(place, goal) <= self.tolerance
        return near & (self.angle(place, goal) <= self.angle_tolerance)


@dataclass(frozen=True)
class PlanarPoses(Poses):
    """x, y and yaw."""

    tolerance: float = 0.05
    angle_tolerance: float = 0.05
    axes = 2

    def difference(self, start: ArrayLike, end: ArrayLike) -> np.ndarray:
        move = super().difference(start, end)
        return np.concatenate([move[..., :2], wrapped(move[..., 2:])], axis=-1)


@dataclass(frozen=True)
class ToolPoses(Poses):
    """x, y, z and a unit quaternion as x, y, z, w."""

    tolerance: float = 0.005
    angle_tolerance: float = 0.02
    axes = 3

    def difference(self, start: ArrayLike, end: ArrayLike) -> np.ndarray:
        """[..., 6]: a shift and a rotation vector, both in the frame of the poses."""
        start, end = np.asarray(start), np.asarray(end)
        before, after = start[..., 3:6], end[..., 3:6]
        axis = start[..., 6:] * after - end[..., 6:] * before + np.cross(before, after)
        cosine = (start[..., 3:] * end[..., 3:]).sum(axis=-1, keepdims=True)
        sine = np.linalg.norm(axis, axis=-1, keepdims=True)
        # A quaternion and its negative are one rotation, so wrapping picks the short way round.
        turn = axis * wrapped(2 * np.arctan2(sine, cosine)) / np.maximum(sine, 1e-12)
        return np.concatenate([end[..., :3] - start[..., :3], turn], axis=-1)
