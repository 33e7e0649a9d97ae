"""The space outside the body that is too near for the scanner to measure."""

import math

import numpy as np

from beag_robots.wheeled.senses.rose import ANGLES, HEADINGS, Rose, direction, span, wide, widened
from beag_robots.wheeled.settings import BaseSettings

_ROOMY_METRES = 0.15  # of such space, in which a whole thing could stand unseen
_EDGE_METRES = 0.06  # beyond the least range, where a surface is about to pass out of sight
_SILENT_DEGREES, _SHADOW_DIRECTIONS = 10, 5


class NearZone:
    """The helm remembers what enters it. What stood there from the start, nobody has seen."""

    def __init__(self, settings: BaseSettings) -> None:
        self._settings = settings
        self._first: Rose | None = None
        self._travelled = 0.0  # the furthest from where the first scan was taken
        self.problem: str | None = None
        """Why the base may not be armed where it stands."""

    def hidden(self, rose: Rose, known: np.ndarray) -> np.ndarray:
        """Takes each new scan, and the obstacles [P, 2] known in the odometry's frame. Returns
        [D] bool: the directions of those that have entered."""
        edge = rose.origin + rose.near * HEADINGS
        depth = self._settings.outside_body(np.column_stack([edge.real, edge.imag]))
        hidden = np.zeros(len(ANGLES), bool)
        self._first = self._first or rose
        self._travelled = max(self._travelled, abs(rose.since(self._first)[0]))
        self.problem = self._unseen(rose, depth) if self._travelled < rose.near else None
        rays = rose.from_odometry(known @ (1, 1j)) - rose.origin
        hidden[direction(np.angle(rays[np.abs(rays) < rose.near]))] = True
        return widened(hidden, _SHADOW_DIRECTIONS)

    def _unseen(self, rose: Rose, depth: np.ndarray) -> str | None:
        silent = wide(rose.covered & ~rose.hits, _SILENT_DEGREES)
        entering = widened(rose.ranges < rose.near + _EDGE_METRES, 1)
        doubted = silent & ((depth > _ROOMY_METRES) | (entering & (depth > 0)))
        if not doubted.any():
            return None
        return (
            f"it measures nothing within range_min, {rose.near:.2f} m, and no beam returns "
            f"{span(doubted)}, so something may stand there unseen; drive the base "
            f"{math.ceil(10 * rose.near) / 10:g} m by hand first, or lower range_min"
        )
