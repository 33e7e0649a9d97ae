"""Poses on the floor, as x, y and yaw."""

import cmath
from collections.abc import Sequence

import numpy as np

Numbers = Sequence[float] | np.ndarray
Pose = tuple[float, float, float]
ORIGIN = (0.0, 0.0, 0.0)


def compose(outer: Numbers, inner: Numbers) -> Pose:
    place = complex(outer[0], outer[1]) + complex(inner[0], inner[1]) * cmath.rect(1, outer[2])
    return place.real, place.imag, outer[2] + inner[2]


def inverse(pose: Numbers) -> Pose:
    place = -complex(pose[0], pose[1]) * cmath.rect(1, -pose[2])
    return place.real, place.imag, -pose[2]


def placed(pose: Numbers, points: np.ndarray) -> np.ndarray:
    """`points` [..., 2] of a frame that lies at `pose`, in the frame of that pose."""
    turn = cmath.rect(1, pose[2])
    moved: np.ndarray = points @ [[turn.real, turn.imag], [-turn.imag, turn.real]] + pose[:2]
    return moved
