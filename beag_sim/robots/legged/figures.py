"""How a quadruped walked, from its true state rather than from what it sensed."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from beag_robots.legged.quadruped import TICKS_PER_CYCLE, Quadruped
from beag_sim.episode import Episode


class GaitLog:
    """One episode. Places and headings are complex numbers, x + iy."""

    def __init__(self) -> None:
        self._rows: list[tuple[complex, complex, float, bool, bool]] = []

    def add(
        self, place: complex, heading: complex, tilt: float, stumbled: bool, under_way: bool
    ) -> None:
        self._rows.append((place, heading, tilt, stumbled, under_way))

    def totals(self, period: float) -> dict[str, float]:
        """Travel is measured over whole cycles, so that swaying on the spot counts for nothing."""
        place, heading, tilt, stumbled, under_way = map(np.array, zip(*self._rows, strict=True))
        cycle = TICKS_PER_CYCLE
        travel = np.diff(place[::cycle]) * (counted := under_way[cycle::cycle])
        facing = heading[cycle // 2 :: cycle][: len(travel)]
        return {
            "seconds": float(counted.sum() * cycle * period),
            "metres": float(np.abs(travel).sum()),
            "crabbing": float(np.abs(travel) @ np.abs(np.angle(travel / facing))),
            "steps": len(tilt),
            "tilt": float(tilt.sum()),
            "most_tilt": float(tilt.max()),
            "stumbles": int(stumbled.sum()),
        }


def gait_figures(episodes: Sequence[Episode], quadruped: Quadruped) -> dict[str, Any]:
    def total(name: str) -> float:
        return sum(episode.notes[name] for episode in episodes)

    speed = total("metres") / (total("seconds") or math.inf)
    return {
        "speed": speed,
        "relative_speed": speed / quadruped.pace,
        "heading_error_deg": math.degrees(total("crabbing") / (total("metres") or math.inf)),
        "tilt_deg": math.degrees(total("tilt") / total("steps")),
        "max_tilt_deg": math.degrees(max(episode.notes["most_tilt"] for episode in episodes)),
        "floor_touches": int(total("stumbles")),
    }
