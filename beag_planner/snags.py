"""Real failures of a robot with foresight: places where something that it cannot sense stopped it.

Its routes do not keep to edges, so a failure is a ball, and weighs on whatever passes through.
"""

import numpy as np

from beag_core.storage import State
from beag_planner.rules import Rules

_FORGOTTEN = 0.05  # of a failure
_MOST = 1_000


class Snags:
    def __init__(self, rules: Rules, dimensions: int) -> None:
        self._rules, self.radius = rules, rules.settings.waypoint_radius
        self.centres, self.failures = np.zeros((0, dimensions)), np.zeros(0)

    def __len__(self) -> int:
        return len(self.failures)

    def fail(self, centre: np.ndarray) -> int:
        """Count a failure at the ball there, or at a new one. Returns the ball's row."""
        gaps = np.linalg.norm(self.centres - centre, axis=1)
        if gaps.min(initial=np.inf) < self.radius / 2:
            self.failures[gaps.argmin()] += 1
            return int(gaps.argmin())
        self.centres = np.concatenate([self.centres, [centre]])[-_MOST:]
        self.failures = np.append(self.failures, 1.0)[-_MOST:]
        return len(self) - 1

    def fade(self, kept: float) -> np.ndarray:
        """Returns the centres [S, k] of the balls that went, as does `visit`."""
        self.failures *= kept
        return self._drop(self.failures < _FORGOTTEN)

    def visit(self, position: np.ndarray) -> np.ndarray:
        """A robot at the heart of a ball shows that nothing is there."""
        return self._drop(np.linalg.norm(self.centres - position, axis=1) < self.radius / 2)

    def tolls(self, tails: np.ndarray, heads: np.ndarray, limit: float) -> np.ndarray:
        """What the balls add to each edge's cost per unit of length [E]. One with `limit`
        failures blocks every edge that nears its centre."""
        low = np.minimum(tails, heads).min(axis=0) - self.radius
        high = np.maximum(tails, heads).max(axis=0) + self.radius
        near = ((self.centres >= low) & (self.centres <= high)).all(axis=1)
        failures, offsets = self.failures[near], self.centres[near] - tails[:, None]
        lengths = np.linalg.norm(heads - tails, axis=1, keepdims=True) + 1e-9
        along = np.einsum("esk,ek->es", offsets, (heads - tails) / lengths)
        half = np.sqrt(np.maximum(self.radius**2 - (offsets**2).sum(axis=2) + along**2, 0))
        inside = np.maximum(np.minimum(along + half, lengths) - np.maximum(along - half, 0), 0)
        tolls = inside / lengths @ (self._rules.failure_factor(failures) - 1)
        shut = (inside > 1e-6) & (along > 0) & (failures >= limit)
        return np.where(shut.any(axis=1), np.inf, tolls)

    def state(self) -> State:
        return {"centres": self.centres.copy(), "failures": self.failures.copy()}

    def restore(self, state: State) -> None:
        self.failures = np.array(state["failures"], float)
        self.centres = np.array(state["centres"], float).reshape(len(self), self.centres.shape[1])

    def _drop(self, gone: np.ndarray) -> np.ndarray:
        centres: np.ndarray = self.centres[gone]
        self.centres, self.failures = self.centres[~gone], self.failures[~gone]
        return centres
