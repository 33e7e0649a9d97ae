"""A ground robot's world: walls for the physics, and free space for choosing goals."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

from beag_robots.obstacles import Box

_COARSE_PIXELS = 250_000


@dataclass(frozen=True, eq=False)
class FloorPlan:
    """Points are [..., 2] metres in the world frame."""

    walls: list[Box]
    free: np.ndarray  # [rows, columns] bool; row 0 is the lowest, beyond the edge is blocked
    resolution: float  # metres per pixel
    origin: tuple[float, float, float]  # x, y and yaw of the lower-left corner
    start: np.ndarray  # [2]
    goals: np.ndarray  # [G, 2]; may be empty

    def pixel(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Row and column under each point, which may lie beyond the edge."""
        local = (points - self.origin[:2]) @ self._turn / self.resolution
        return np.floor(local[..., 1]).astype(int), np.floor(local[..., 0]).astype(int)

    def point(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The world point at fractional pixel coordinates; a pixel's centre is at +0.5."""
        local = np.stack([columns, rows], axis=-1) * self.resolution
        points: np.ndarray = local @ self._turn.T + self.origin[:2]
        return points

    def at(self, image: np.ndarray, point: np.ndarray) -> float:
        """The value of `image` [rows, columns] under `point`; 0 beyond the edge."""
        row, column = self.pixel(point)
        inside = 0 <= row < image.shape[0] and 0 <= column < image.shape[1]
        return float(image[row, column]) if inside else 0.0

    @cached_property
    def clearance(self) -> np.ndarray:
        """[rows, columns] metres from each pixel's centre to the nearest blocked pixel."""
        pixels = ndimage.distance_transform_edt(np.pad(self.free, 1))[1:-1, 1:-1]
        metres: np.ndarray = np.maximum(pixels - 0.5, 0) * self.resolution
        return metres

    def fits(self, point: np.ndarray, radius: float) -> bool:
        """Whether a disc at `point` is clear of all blocked pixels. Exact, unlike `clearance`."""
        local = ((point - self.origin[:2]) @ self._turn / self.resolution)[::-1]
        reach = radius / self.resolution
        if np.any((local < reach) | (local > np.subtract(self.free.shape, reach))):
            return False
        low, high = np.floor(local - reach).astype(int), np.ceil(local + reach).astype(int)
        blocked = np.argwhere(~self.free[low[0] : high[0], low[1] : high[1]]) + low
        gaps = np.maximum(np.abs(blocked + 0.5 - local) - 0.5, 0)
        return bool(np.all(np.linalg.norm(gaps, axis=1) >= reach))

    def coarsened(self, region: np.ndarray) -> "FloorPlan":
        """A plan small enough to search quickly, free wherever a pixel holds some of `region`."""
        factor = math.ceil(math.sqrt(region.size / _COARSE_PIXELS))
        for axis, size in enumerate(region.shape):
            region = np.logical_or.reduceat(region, np.arange(0, size, factor), axis)
        return replace(self, free=region, resolution=self.resolution * factor)

    def reachable(self, radius: float) -> np.ndarray:
        """[rows, columns] bool: where a disc of `radius` can get to from the start."""
        regions, _ = ndimage.label(self.clearance > radius)
        home = self.at(regions, self.start)
        region: np.ndarray = (regions == home) & (home > 0)
        return region

    def bounds(self, region: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Lowest and highest corner of the axis-aligned box around `region`."""
        rows, columns = np.nonzero(region & ~ndimage.binary_erosion(region))
        corners = np.concatenate(
            [self.point(rows + up, columns + right) for up in (0, 1) for right in (0, 1)]
        )
        return corners.min(axis=0).round(9), corners.max(axis=0).round(9)

    def sample(self, pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A point drawn uniformly from `pixels` [P, 2], as given by `np.argwhere(region)`."""
        row, column = pixels[rng.integers(len(pixels))] + rng.random(2)
        return self.point(row, column)

    def route_lengths(self, region: np.ndarray) -> np.ndarray:
        """[rows, columns] metres from the start along the axes within `region`; inf elsewhere."""
        number = np.cumsum(region).reshape(region.shape) - 1
        up, right = region[:-1] & region[1:], region[:, :-1] & region[:, 1:]
        tails = np.concatenate([number[:-1][up], number[:, :-1][right]])
        heads = np.concatenate([number[1:][up], number[:, 1:][right]])
        size = int(region.sum())
        graph = sparse.csr_matrix((np.ones(len(tails)), (tails, heads)), shape=(size, size))
        lengths = np.full(region.shape, np.inf)
        start = number[self.pixel(self.start)]
        lengths[region] = dijkstra(graph, directed=False, indices=start) * self.resolution
        return lengths

    @cached_property
    def _turn(self) -> np.ndarray:
        cos, sin = np.cos(self.origin[2]), np.sin(self.origin[2])
        return np.array([[cos, -sin], [sin, cos]])
