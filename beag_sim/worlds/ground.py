"""A floor to simulate: with walls for the physics, and places to draw goals from."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from beag_core.errors import InputError
from beag_robots.floor.floor import Floor
from beag_robots.floor.maze import PIXELS_PER_CELL, WALL_HEIGHT
from beag_robots.floor.regions import Pixels, pooled
from beag_robots.floor.shortest import ShortestWays
from beag_robots.floor.walls import merged_walls
from beag_robots.task import Task

LOW_WALL = 0.6
"""Metres: the height of a wheeled robot's walls."""

_MAP_PATCHES = 100  # about how many goals cover a map


class Ground(Floor):
    """`plan.walls` are all that the robot can touch. A wheeled robot has a maze's walls merged and
    fenced in like a map's. Others have the benchmark's, one tall box a cell."""

    def __init__(self, task: Task, radius: float, *more: Any, **named: Any) -> None:
        super().__init__(task, radius, *more, **named)
        walls, height = list(self.plan.walls), LOW_WALL if self._wheeled else WALL_HEIGHT
        if not self.is_open and (self._wheeled or not self._is_maze):
            walls = [*merged_walls(self.building, self.indoors, height)]
        self.plan = replace(self.plan, walls=walls + self.solids)
        in_box = self.plan.in_box(self.low, self.high)
        self.free_pixels = Pixels(self.free & in_box)
        self.reachable_pixels = Pixels(self.reachable & in_box)
        if not len(self.reachable_pixels):
            raise InputError("goal_box: holds no place that the robot can reach")

    def path_ratio(
        self, trips: Sequence[tuple[np.ndarray, np.ndarray, float]], radius: float
    ) -> float | None:
        """The mean metres of `trips`, each a start, a goal and its metres, over the mean of the
        shortest ways for a body of `radius` with no margin."""
        if not trips:
            return None
        # An open floor's pixels are blocked wherever an obstacle may touch them.
        radius -= self.is_open * self.plan.resolution * math.sqrt(0.5)
        ways = ShortestWays(self.plan, self.plan.roomy(max(radius, 0)) & self.free)
        shortest = sum(ways.metres(*trip) for trip in trips)
        return round(sum(metres for _, _, metres in trips) / shortest, 4) if shortest else None

    def has_room(self, points: np.ndarray) -> np.ndarray:
        return np.array([self.plan.at(self.reachable, point) for point in points], bool)

    def coverage_goals(self, rng: np.random.Generator) -> np.ndarray:
        """Ten uniform goals in each free cell of a maze, as published. Elsewhere, one in each
        square patch of where the robot fits."""
        if self._is_maze:
            region, side, each = self.free_pixels.region, PIXELS_PER_CELL, 10
        else:
            region, each = self.reachable_pixels.region, 1
            side = math.ceil(math.sqrt(len(self.reachable_pixels) / _MAP_PATCHES))
        goals = []
        for row, column in np.argwhere(pooled(region, side, np.logical_or)) * side:
            own = Pixels(region[row : row + side, column : column + side])
            for _ in range(each):
                pixel = own[int(rng.integers(len(own)))] + (row, column)
                goals.append(self.plan.point(*pixel + rng.random(2)))
        return np.array(goals)
