"""A new method in one file: walk straight at the goal, in short hops. See docs/contributing.md."""

from typing import Any

import numpy as np

from beag.methods import Method
from beag_core.storage import State
from beag_core.tick import Guidance, Progress, Tick


class Beeline(Method):
    def make_guide(self, config: Any, spec: Any, learner: Any) -> "BeelineGuide":
        return BeelineGuide()


class BeelineGuide:
    """It remembers nothing, so there is nothing to save and it is its own frozen copy."""

    def step(self, tick: Tick) -> Guidance:
        waypoint = tick.position + np.clip(tick.goal - tick.position, -2, 2)
        return Guidance(waypoint, np.full(len(waypoint), Progress.MOVING))

    def frozen(self) -> "BeelineGuide":
        return self

    def state(self) -> State:
        return {}

    def restore(self, state: State) -> None:
        pass

    def stats(self) -> dict[str, float]:
        return {}
