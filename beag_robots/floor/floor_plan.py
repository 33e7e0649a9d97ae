"""A ground robot's world: walls for the physics, and free space for choosing goals."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

from beag_robots.floor.outline import Outline
from beag_robots.floor.regions import Pixels, eroded, pooled
from beag_robots.obstacles import Box, Cylinder

_COARSE_PIXELS = 250_000
_LEEWAY = 10.0  # metres from a start in a tight place to where there is room
_MEASURED_PIXELS = 1_000_000  # the most for which each one's distance to a wall is worked out


@dataclass(frozen=True, eq=False)
class FloorPlan:
    """Points are [..., 2] metres in the world frame."""

    walls: list[Box | Cylinder]
    free: np.ndarray  # [rows, columns] bool; row 0 is the lowest, beyond the edge is blocked
    resolution: float  # metres per pixel
    origin: tuple[float, float, float]  # x, y and yaw of the lower-left corner
    start: np.ndarray  # [2]
    goals: np.ndarray  # [G, 2]; may be empty

    def pixel(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Row and column under each point, which may lie beyond the edge."""
        whole = np.floor(self.coordinates(points)).astype(int)
        return whole[..., 0], whole[..., 1]

    def coordinates(self, points: np.ndarray) -> np.ndarray:
        """[..., 2] each point's fractional row and column."""
        local: np.ndarray = (points - self.origin[:2]) @ self._turn / self.resolution
        return local[..., ::-1]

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

    def clearest(self, region: np.ndarray) -> np.ndarray:
        """The point of `region` [rows, columns] that is furthest from its edge."""
        factor = math.ceil(math.sqrt(region.size / _MEASURED_PIXELS))
        if not (solid := pooled(region, factor, np.logical_and)).any():
            solid, factor = region, 1
        room = ndimage.distance_transform_edt(np.pad(solid, 1))[1:-1, 1:-1]
        return self.point(*np.add(np.unravel_index(room.argmax(), room.shape), 0.5) * factor)

    def without(self, outlines: Iterable[Outline]) -> "FloorPlan":
        """With every pixel blocked that one of `outlines` may touch."""
        free = self.free.copy()
        for outline in outlines:
            corners, reach = np.array(self.pixel(outline.corners)), outline.radius / self.resolution
            low = np.maximum(corners.min(axis=1) - math.ceil(reach), 0)
            high = np.minimum(corners.max(axis=1) + math.ceil(reach) + 1, free.shape)
            if (high > low).all():
                window = slice(low[0], high[0]), slice(low[1], high[1])
                centres = self.point(*np.mgrid[window] + 0.5)
                free[window] &= outline.outside(centres) > self.resolution * math.sqrt(0.5)
        return replace(self, free=free)

    def edges(self, region: np.ndarray, spacing: float) -> np.ndarray:
        """[P, 2] points on the border of `region` [rows, columns], at most `spacing` apart."""
        padded, pieces = np.pad(region, 1), math.ceil(self.resolution / spacing - 1e-6)
        level, upright = padded[1:] != padded[:-1], padded[:, 1:] != padded[:, :-1]
        found = [np.argwhere(level[:, 1:] | level[:, :-1] | upright[1:] | upright[:-1])]
        for sides, along in ((level[:, 1:], (0, 1)), (upright[1:], (1, 0))) if pieces > 1 else ():
            shares = np.outer(np.arange(1, pieces) / pieces, along)
            found.append((np.argwhere(sides)[:, None] + shares).reshape(-1, 2))
        return self.point(*np.concatenate(found).T)

    def coarsened(self, region: np.ndarray) -> "FloorPlan":
        """A plan small enough to search quickly, free wherever a pixel holds some of `region`."""
        factor = math.ceil(math.sqrt(region.size / _COARSE_PIXELS))
        region = pooled(region, factor, np.logical_or)
        return replace(self, free=region, resolution=self.resolution * factor)

    def roomy(self, radius: float) -> np.ndarray:
        """[rows, columns] bool: where a disc of `radius` fits."""
        return eroded(self.free, radius / self.resolution + 0.5)

    def reachable(
        self, radius: float, within: np.ndarray | bool = True, leeway: float = 0.0
    ) -> np.ndarray:
        """[rows, columns] bool: where a disc of `radius` can get to, with its centre on the pixels
        `within`, from the start or from the nearest place within `leeway` metres of it."""
        regions, _ = ndimage.label(self.roomy(radius) & within)
        near = self.pixels_near(regions, self.start, leeway)
        region: np.ndarray = regions == (regions[*near[0]] if len(near) else -1)
        return region

    def pixels_near(self, region: np.ndarray, point: np.ndarray, metres: float) -> np.ndarray:
        """[P, 2] of `region`, first the one under `point`, then those within `metres` of it."""
        reach, under = int(metres / self.resolution) + 1, np.array(self.pixel(point))
        low, high = np.maximum(under - reach, 0), np.maximum(under + reach + 1, 0)
        pixels = np.argwhere(region[low[0] : high[0], low[1] : high[1]]) + low
        gaps = np.linalg.norm(self.point(*(pixels.T + 0.5)) - point, axis=1)
        gaps[(pixels == under).all(axis=1)] = 0  # also where the point is a corner of four
        near = gaps <= metres
        found: np.ndarray = pixels[near][gaps[near].argsort()]
        return found

    def bounds(self, region: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Lowest and highest corner of the axis-aligned box around `region`."""
        rows = np.flatnonzero(region.any(axis=1))
        first, last = region.argmax(axis=1), region.shape[1] - 1 - region[:, ::-1].argmax(axis=1)
        rows, columns = np.tile(rows, 2), np.append(first[rows], last[rows])
        corners = np.concatenate(
            [self.point(rows + up, columns + right) for up in (0, 1) for right in (0, 1)]
        )
        return corners.min(axis=0).round(9), corners.max(axis=0).round(9)

    def in_box(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """[rows, columns] bool: the pixels whose centres lie between two corners."""
        rows, columns = (np.arange(size) + 0.5 for size in self.free.shape)
        by_row = self.point(rows, 0 * rows)[:, None]
        by_column = self.point(0 * columns, columns) - self.origin[:2]
        inside = np.ones(self.free.shape, bool)
        for axis in (0, 1):
            inside &= by_column[:, axis] >= low[axis] - by_row[..., axis]
            inside &= by_column[:, axis] <= high[axis] - by_row[..., axis]
        return inside

    def sample(self, pixels: Pixels, rng: np.random.Generator) -> np.ndarray:
        """A point drawn uniformly from `pixels`."""
        row, column = pixels[int(rng.integers(len(pixels)))] + rng.random(2)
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
        start = number[*self.pixels_near(region, self.start, _LEEWAY)[0]]
        lengths[region] = dijkstra(graph, directed=False, indices=start) * self.resolution
        return lengths

    @cached_property
    def _turn(self) -> np.ndarray:
        cos, sin = np.cos(self.origin[2]), np.sin(self.origin[2])
        return np.array([[cos, -sin], [sin, cos]])
