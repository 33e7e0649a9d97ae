"""A floor to simulate: with walls for the physics, and places to draw goals from."""

import math
from dataclasses import replace

import numpy as np

from beag_core.errors import InputError
from beag_robots.floor.floor import Floor
from beag_robots.floor.maze import PIXELS_PER_CELL, WALL_HEIGHT
from beag_robots.floor.walls import merged_walls
from beag_robots.task import Task

_MAP_PATCHES = 100  # about how many goals cover a map


class Ground(Floor):
    def __init__(self, task: Task, radius: float, map_height: float = WALL_HEIGHT) -> None:
        super().__init__(task, radius)
        if not self._is_maze:
            self.plan = replace(self.plan, walls=merged_walls(self.plan, self.free, map_height))
        self.free_pixels = self._in_goal_box(self.free)
        self.reachable_pixels = self._in_goal_box(self.reachable)

    def coverage_goals(self, rng: np.random.Generator) -> np.ndarray:
        """Ten uniform goals in each free cell of a maze, as published. On a map, one in each
        square patch of where the robot fits."""
        if self._is_maze:
            pixels, side, each = self.free_pixels, PIXELS_PER_CELL, 10
        else:
            pixels = self.reachable_pixels
            side, each = math.ceil(math.sqrt(len(pixels) / _MAP_PATCHES)), 1
        patch = (pixels // side) @ (self.free.shape[1], 1)
        by_patch = [pixels[patch == number] for number in np.unique(patch)]
        return np.array([self.plan.sample(own, rng) for own in by_patch for _ in range(each)])

    def _in_goal_box(self, region: np.ndarray) -> np.ndarray:
        pixels = np.argwhere(region)
        centres = self.plan.point(*(pixels.T + 0.5))
        inside: np.ndarray = pixels[np.all((centres >= self.low) & (centres <= self.high), axis=1)]
        if not len(inside):
            raise InputError("goal_box: holds no place that the robot can reach")
        return inside
