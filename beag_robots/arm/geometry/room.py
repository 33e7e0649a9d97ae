"""Moving a posture out of what it is too near, while the tool stays where it should be."""

import numpy as np

from beag_robots.arm.geometry.model import owner
from beag_robots.arm.geometry.rig import Rig
from beag_robots.arm.geometry.tool import Tool, ToolAim

_ITERATIONS, _PATIENCE = 40, 5
_MOST_MEASURED = 400
_SETTLED = 0.1  # of an aim's tolerance
_GAP_WEIGHT = 3.0  # a gap counts for more than the tool's error, which has a tolerance to spend


def too_near(rig: Rig, q: np.ndarray) -> str:
    """What has the least room at a posture that is not clear."""
    near = rig.clearance().near(q)
    worst = (near.distance / near.margin).argmin()
    first, second = (owner(rig.model, geom) for geom in rig.pairs.geoms[near.pair[worst]])
    gap, margin = 1000 * near.distance[worst], 1000 * near.margin[worst]
    if gap <= 0:
        return f"{second} touches {first}"
    return f"{second} is {gap:.1f} mm from {first}, inside the clearance of {margin:.1f} mm"


class RoomMaker:
    """Leaves `margins` times the clearance round every shape. One thread at a time."""

    def __init__(self, rig: Rig, margins: float = 1.05) -> None:
        self._rig, self._margins, self._tool = rig, margins, Tool(rig.chain)
        self._clearance = rig.clearance(1.5 * margins * rig.pairs.margin)
        self._damping = np.diag((0.02 * rig.reach / rig.limits.unit) ** 2)

    def roomiest(self, postures: np.ndarray, count: int) -> np.ndarray:
        """The `count` of `postures` [P, n] that lack the least room."""
        postures = postures[:: len(postures) // _MOST_MEASURED + 1]
        nears = map(self._clearance.near, postures)
        lacking = [(near.margin - near.distance).clip(min=0).sum() for near in nears]
        return postures[np.argsort(lacking)[:count]]

    def make(
        self, q: np.ndarray, low: np.ndarray, high: np.ndarray, aim: ToolAim | None = None
    ) -> np.ndarray | None:
        """The clear posture nearest to `aim` that damped least squares comes to from `q`, within
        `low` and `high`. None if it comes to none."""
        self._clearance.forget()  # so that the answer does not depend on earlier questions
        found, best, waited = None, np.inf, 0
        for _ in range(_ITERATIONS):
            near = self._clearance.near(q)
            error, rows = self._tool.gap(aim, q) if aim else (np.empty(0), np.empty((0, len(q))))
            if (near.distance >= self._margins * near.margin).all():
                found = q
                if not aim or np.linalg.norm(error) < _SETTLED * aim.tolerance:
                    break
            short = 1.1 * self._margins * near.margin - near.distance
            rows = np.concatenate([rows, _GAP_WEIGHT * near.gradient[short > 0]])
            error = np.concatenate([error, _GAP_WEIGHT * short[short > 0]])
            size = float(np.linalg.norm(error))
            best, waited = (size, 0) if size < 0.93 * best else (best, waited + 1)
            if waited >= _PATIENCE:
                break
            pull = error @ rows
            rows = rows * ~(((q <= low) & (pull < 0)) | ((q >= high) & (pull > 0)))
            step = np.linalg.solve(rows.T @ rows + self._damping, error @ rows)
            step /= max(1.0, (np.abs(step) / (0.4 * self._rig.limits.unit)).max())
            q = (q + step).clip(low, high)
        return found
