"""The simulated scanner. MuJoCo would try every ray against every wall; this tries each wall
against the few rays that point at it."""

import math
from collections.abc import Sequence

import numpy as np

from beag_core.compiling import compiled
from beag_robots.floor.outline import section
from beag_robots.obstacles import Box, Cylinder
from beag_robots.wheeled.poses import Numbers

SCAN_HEIGHT = 0.15

_SQUARE = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) / 2


class SimulatedScanner:
    """Sees what crosses the plane at `SCAN_HEIGHT`."""

    def __init__(self, solids: Sequence[Box | Cylinder]) -> None:
        upright, sides, circles = [], [np.empty((0, 2, 2))], []
        for solid in solids:
            if isinstance(solid, Box) and solid.rpy[:2] == (0, 0):  # a map has thousands
                if abs(solid.center[2] - SCAN_HEIGHT) < solid.size[2] / 2:
                    upright.append((*solid.center[:2], *solid.size[:2], solid.rpy[2]))
            elif outline := section(solid, SCAN_HEIGHT - 1e-3, SCAN_HEIGHT + 1e-3):
                if outline.radius:
                    circles.append((*outline.corners[0], outline.radius))
                else:
                    sides.append(outline.sides())
        x, y, length, width, yaw = np.reshape(upright, (-1, 5)).T[..., None]
        corners = (
            (length * _SQUARE.real + 1j * width * _SQUARE.imag) * np.exp(1j * yaw) + x + 1j * y
        )
        ends = np.stack([corners, np.roll(corners, -1, axis=1)], axis=-1).reshape(-1, 2)
        self._sides = np.concatenate([ends.view(float), np.concatenate(sides).reshape(-1, 4)])
        self._circles = np.array(circles, float).reshape(-1, 3)

    def ranges(
        self, pose: Numbers, angles: np.ndarray, reach: float, discs: np.ndarray | None = None
    ) -> np.ndarray:
        """Metres from `pose` along evenly spaced `angles`; +inf with nothing within `reach`.
        `discs` [D, 3] are more things to see: x, y and radius."""
        circles = self._circles if discs is None else np.concatenate([self._circles, discs])
        way = 1 if angles[-1] >= angles[0] else -1
        rising = pose[2] + angles[::way]
        ranges, beams = np.full(len(angles), np.inf), (rising, np.cos(rising), np.sin(rising))
        _cast(self._sides, circles, float(pose[0]), float(pose[1]), beams, float(reach), ranges)
        return ranges[::way]


@compiled
def _cast(
    sides: np.ndarray,
    circles: np.ndarray,
    x: float,
    y: float,
    beams: tuple[np.ndarray, np.ndarray, np.ndarray],
    reach: float,
    ranges: np.ndarray,
) -> None:
    (angles, cos, sin), count = beams, len(ranges)
    step = angles[1] - angles[0] if count > 1 else 1.0
    for n in range(len(sides) + len(circles)):
        is_side = n < len(sides)
        if is_side:
            x0, y0, x1, y1 = sides[n, 0] - x, sides[n, 1] - y, sides[n, 2] - x, sides[n, 3] - y
            across = x1 * y0 - y1 * x0  # positive if it faces the scanner
            if across <= 0 or min(x0, x1) > reach or min(y0, y1) > reach:
                continue
            if max(x0, x1) < -reach or max(y0, y1) < -reach:
                continue
            start, span = math.atan2(y1, x1), math.atan2(across, x0 * x1 + y0 * y1)
        else:
            circle = circles[n - len(sides)]
            x0, y0 = circle[0] - x, circle[1] - y
            away = math.sqrt(x0 * x0 + y0 * y0)
            if away - circle[2] > reach:
                continue
            span = 2 * math.asin(circle[2] / away) if away > circle[2] else 2 * math.pi
            start, across = math.atan2(y0, x0) - span / 2, away**2 - circle[2] ** 2
        start = (start - angles[0]) % (2 * math.pi)
        for lap in (start - 2 * math.pi, start):
            last = min(math.floor((lap + span) / step + 1e-9), count - 1)
            for beam in range(max(math.ceil(lap / step - 1e-9), 0), last + 1):
                if is_side:
                    metres = across / (sin[beam] * (x1 - x0) - cos[beam] * (y1 - y0) + 1e-30)
                else:
                    along = cos[beam] * x0 + sin[beam] * y0
                    metres = max(along - math.sqrt(max(along**2 - across, 0.0)), 0.01)
                if 0 < metres <= reach:
                    ranges[beam] = min(ranges[beam], metres)
