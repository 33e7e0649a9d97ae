"""How a quadruped walked, from its true state rather than from what it sensed."""

import cmath
import math
from collections.abc import Sequence
from typing import Any

from beag_robots.legged.quadruped import TICKS_PER_CYCLE, Quadruped
from beag_sim.episode import Episode


class GaitLog:
    """The way to one goal, as running totals, since a live robot may wait at its goal for days.
    Places and headings are complex numbers, x + iy."""

    def __init__(self, period: float) -> None:
        self._period, self._place, self._facing = period, 0j, 1 + 0j
        names = ("seconds", "metres", "crabbing", "steps", "tilt", "most_tilt", "stumbles")
        self.totals = dict.fromkeys(names, 0.0)

    def add(
        self, place: complex, heading: complex, tilt: float, stumbled: bool, under_way: bool
    ) -> None:
        """Travel is measured over whole cycles, so that swaying on the spot counts for nothing."""
        totals = self.totals
        phase = totals["steps"] % TICKS_PER_CYCLE
        if phase == 0:
            travel, self._place = place - self._place, place
            if under_way and totals["steps"]:
                totals["seconds"] += TICKS_PER_CYCLE * self._period
                totals["metres"] += abs(travel)
                totals["crabbing"] += abs(travel) * abs(cmath.phase(travel / self._facing))
        elif phase == TICKS_PER_CYCLE // 2:
            self._facing = heading
        totals["steps"] += 1
        totals["tilt"] += tilt
        totals["most_tilt"] = max(totals["most_tilt"], tilt)
        totals["stumbles"] += stumbled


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
