"""The planner for one robot in your own loop."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from beag_core.errors import InputError
from beag_core.paths import user_path
from beag_core.settings import validate
from beag_core.storage import restore_from, save_state
from beag_core.tick import Progress, Tick
from beag_planner.planner import Planner
from beag_planner.settings import PRESETS, PlannerSettings

Point = Sequence[float] | np.ndarray


class Navigator:
    """Give it a goal, then ask for a `waypoint` at every step of your controller.

    `low` and `high` are the corners of a 2-D or 3-D box, and `settings` are the planner's. It
    learns from every waypoint that is reached or missed.
    """

    def __init__(self, low: Point, high: Point, goal_radius: float = 0.25, **settings: Any) -> None:
        self._size = len(low)
        low, high = self._point("low", low), self._point("high", high)
        if self._size not in (2, 3) or not np.all(low < high) or not goal_radius > 0:
            raise InputError("give a 2-D or 3-D box with low below high, and a goal_radius over 0")
        preset = validate(PlannerSettings, settings, "Navigator").preset
        own = validate(PlannerSettings, PRESETS[preset] | settings, "Navigator")
        self.planner = Planner(low.tolist(), high.tolist(), goal_radius, own)
        self.progress = Progress.IDLE
        self._goal, self._episode = np.full(self._size, np.nan), 0

    def go_to(self, goal: Point) -> None:
        self._goal, self.progress = self._point("goal", goal), Progress.MOVING
        self._episode += 1

    def waypoint(self, position: Point, paused: bool = False) -> np.ndarray:
        """Where to head from `position`. While `paused`, standing still is not a failure."""
        position = self._point("position", position)
        guidance = self.planner.step(
            Tick.of(position, self._goal, episode=self._episode, paused=paused)
        )
        self.progress = Progress(guidance.progress[0])
        waypoint: np.ndarray = guidance.waypoint[0]
        return waypoint

    @property
    def arrived(self) -> bool:
        return self.progress == Progress.ARRIVED

    @property
    def plan(self) -> np.ndarray:
        """The points [P, k] still ahead, from the waypoint on."""
        return self.planner.plan()

    def save(self, path: Path | str) -> None:
        save_state(user_path(path), "grid", self.planner.state())

    def load(self, path: Path | str) -> None:
        """Take over a saved grid of the same box and interval. A goal under way is planned anew."""
        file = user_path(path)
        restore_from(file, "grid", lambda state: self.planner.restore(state | {"journeys": []}))

    def _point(self, name: str, point: Point) -> np.ndarray:
        numbers = np.array(point, float)
        if numbers.shape != (self._size,) or not np.isfinite(numbers).all():
            raise InputError(f"{name}: give {self._size} finite numbers (got {point})")
        return numbers
