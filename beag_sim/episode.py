"""What came of one evaluated episode."""

from dataclasses import dataclass, field

import numpy as np


@dataclass
class Episode:
    goal: np.ndarray  # [2 or 3], as `Places` gives it
    path: np.ndarray  # [P, 2 or 3], thinned; its first and last points are kept
    length: float  # metres walked until it first arrived, or to the end
    success: bool  # by the task's published rule
    arrived_at: int | None  # the first step at the goal, by the strict rule
    collided: bool
    failure: str | None  # its cause, which `beag.views.verdict` explains
    planning_ms: float | None = None  # CPU time from its goal to a first route, if measured
    notes: dict[str, float] = field(default_factory=dict)  # the body's, for its robot's figures
