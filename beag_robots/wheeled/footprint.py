"""A base's polygon as users give it."""

from itertools import combinations
from typing import Any

import numpy as np

from beag_core.yaml_io import parse_yaml
from beag_robots.floor.outline import Outline

Corners = list[tuple[float, float]]

_LEAST_INSIDE = 0.02  # metres from the turning centre to the nearest side


def read_footprint(given: Any) -> Any:
    """Nav2's parameter files hold the list as a string."""
    return parse_yaml(given, "footprint") if isinstance(given, str) else given


def checked_footprint(corners: Corners) -> Corners:
    """Anticlockwise, with no corner given twice in a row. Raises ValueError."""
    corners = [corner for n, corner in enumerate(corners) if corner != corners[n - 1]]
    if len(corners) < 3:
        raise ValueError("needs three or more different corners")
    outline = Outline(np.array(corners))
    sides = outline.sides() @ (1, 1j)
    for (first, one), (second, other) in combinations(enumerate(sides), 2):
        if 1 < second - first < len(sides) - 1 and _meet(one, other):
            raise ValueError(
                f"it crosses itself: the side from {list(corners[first])} meets the side from "
                f"{list(corners[second])}; list the corners in order round the body"
            )
    if outline.outside(np.zeros(2)) > -_LEAST_INSIDE:
        raise ValueError(f"the turning centre [0, 0] must lie {_LEAST_INSIDE} m or more inside it")
    return corners if _cross(*sides.T).sum() > 0 else corners[::-1]


def triangles(corners: np.ndarray) -> np.ndarray:
    """[T, 3, 2] that fill an anticlockwise polygon [V, 2], cut off one ear at a time."""
    left, ears = list(corners @ (1, 1j)), []
    while len(left) > 2:
        for n, tip in enumerate(left):
            ear = np.array([left[n - 1], tip, left[(n + 1) % len(left)]])
            others = np.array([corner for corner in left if corner not in ear])[:, None]
            covers = (_cross(np.roll(ear, -1) - ear, others - ear) >= 0).all(axis=1).any()
            area = _cross(tip - ear[0], ear[2] - tip)
            if abs(area) < 1e-9 or (area > 0 and not covers):
                ears += [ear] * bool(area >= 1e-9)
                break
        del left[n]
    return np.stack([np.real(ears), np.imag(ears)], axis=-1)


def _meet(one: np.ndarray, other: np.ndarray) -> bool:
    """Whether two sides, each two points as x + iy, cross or touch."""
    for side, ends in ((one, other), (other, one)):
        relative = (ends - side[0]) / (side[1] - side[0])
        if relative.imag.prod() > 0 or relative.real.max() < 0 or relative.real.min() > 1:
            return False
    return True


def _cross(first: Any, second: Any) -> Any:
    return (np.conj(first) * second).imag
