"""Shapes as seen from above: of obstacles, and of a robot's body."""

import math
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from beag_robots.obstacles import Box, Cylinder

_SIDES = 24  # of the prism that stands for a tilted cylinder


@dataclass(frozen=True, eq=False)
class Outline:
    """All within `radius` metres of a polygon. A disc is one corner and a radius."""

    corners: np.ndarray  # [V, 2] metres, anticlockwise
    radius: float = 0.0

    def outside(self, points: np.ndarray) -> np.ndarray:
        """Metres by which `points` [..., 2] lie outside; negative inside."""
        x, y = points[..., 0], points[..., 1]
        gap, inside = np.full(x.shape, np.inf), np.zeros(x.shape, bool)
        for (x0, y0), (x1, y1) in self.sides().tolist():
            dx, dy = x1 - x0, y1 - y0
            share = (((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy or 1)).clip(0, 1)
            gap = np.minimum(gap, np.hypot(x - x0 - share * dx, y - y0 - share * dy))
            if dy:
                inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * dx / dy)
        return np.where(inside, -gap, gap) - self.radius

    def edge(self, spacing: float) -> np.ndarray:
        """[P, 2] points at most `spacing` apart round a polygon or a disc."""
        if self.radius:
            count = max(math.ceil(math.tau * self.radius / spacing), 8)
            angles = np.linspace(0, math.tau, count, endpoint=False)
            return self.corners + self.radius * np.column_stack([np.cos(angles), np.sin(angles)])
        return np.concatenate(
            [
                np.linspace(start, end, math.ceil(math.dist(start, end) / spacing), endpoint=False)
                for start, end in self.sides()
            ]
        )

    def sides(self) -> np.ndarray:
        """[V, 2 ends, 2]."""
        return np.stack([self.corners, np.roll(self.corners, -1, axis=0)], axis=1)


def section(solid: Box | Cylinder, low: float, high: float) -> Outline | None:
    """The part of `solid` between two heights, from above. None if it has none there."""
    if isinstance(solid, Box):
        corners = np.array(list(product((-0.5, 0.5), repeat=3))) * solid.size
    elif solid.rpy[:2] == (0, 0):
        within = low < solid.center[2] + solid.height / 2 and (
            solid.center[2] - solid.height / 2 < high
        )
        return Outline(np.array([solid.center[:2]]), solid.radius) if within else None
    else:
        around = np.exp(2j * math.pi * np.arange(_SIDES) / _SIDES) / math.cos(math.pi / _SIDES)
        ring, ends = solid.radius * around, (-solid.height / 2, solid.height / 2)
        corners = np.array([(point.real, point.imag, z) for point in ring for z in ends])
    corners = Rotation.from_euler("xyz", solid.rpy).apply(corners) + solid.center
    if corners[:, 2].max() <= low or corners[:, 2].min() >= high:
        return None
    kept = [corners[(corners[:, 2] >= low) & (corners[:, 2] <= high)]]
    first, second = np.array(list(combinations(corners, 2))).swapaxes(0, 1)
    for height in (low, high):
        crossing = (first[:, 2] - height) * (second[:, 2] - height) < 0
        start, along = first[crossing], (second - first)[crossing]
        kept.append(start + along * (height - start[:, 2:]) / along[:, 2:])
    points = np.concatenate(kept)[:, :2]
    return Outline(points[ConvexHull(points).vertices])
