"""A new method in one file: walk straight at the goal, in short hops. See docs/architecture.md."""

from typing import Any

import numpy as np

from beag.methods import Method
from beag_core.parts import Guide
from beag_core.tick import Guidance, Progress, Tick


class Beeline(Method):
    def make_guide(self, config: Any, spec: Any, learner: Any) -> "BeelineGuide":
        return BeelineGuide()


class BeelineGuide(Guide):
    """It remembers nothing, so it needs no other method."""

    def step(self, tick: Tick) -> Guidance:
        waypoint = tick.position + np.clip(tick.goal - tick.position, -2, 2)
        return Guidance(waypoint, np.full(len(waypoint), Progress.MOVING))
