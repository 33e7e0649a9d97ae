"""An open floor: no walls, and bounded only by the task's goal box."""

import math

import numpy as np

from beag_robots.floor.floor_plan import FloorPlan

_FINEST, _MOST_PIXELS = 0.025, 4_000_000


def open_plan(low: np.ndarray, high: np.ndarray, radius: float) -> FloorPlan:
    """With room around the box for a body of `radius` to stand anywhere in it. The start is the
    origin or, if that lies outside, the box's centre."""
    resolution = max(_FINEST, math.sqrt(np.prod(high - low + 2 * radius) / _MOST_PIXELS))
    rim = math.ceil(radius / resolution) + 2
    columns, rows = np.ceil((high - low) / resolution).astype(int) + 2 * rim
    x, y = low - rim * resolution
    start = np.zeros(2) if np.all((low <= 0) & (high >= 0)) else (low + high) / 2
    free = np.ones((rows, columns), bool)
    return FloorPlan([], free, resolution, (x, y, 0.0), start, np.empty((0, 2)))
