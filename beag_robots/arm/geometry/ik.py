"""Inverse kinematics that keeps clear. It judges goals and finds poses; it never drives."""

import numpy as np

from beag_robots.arm.geometry.rig import Rig

ROOM = 1.2
"""A pose must leave this many margins, so that the shield lets the arm settle there."""

_ITERATIONS = 50
_PATIENCE = 5
_TOLERANCE = 1e-3  # of the reach


class Solver:
    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._clearance = rig.clearance(1.5 * ROOM * rig.pairs.margin)
        self._damping = np.diag((0.02 * rig.reach / rig.limits.unit) ** 2)

    def solve(
        self, goal: np.ndarray, seed: np.ndarray, axis: np.ndarray | None, clear: bool = True
    ) -> np.ndarray | None:
        """A pose near `seed` with the tool at `goal` and along `axis`, or None."""
        self._clearance.forget()  # so that the answer does not depend on earlier questions
        q = self._descend(goal, seed.clip(self._rig.limits.low, self._rig.limits.high), axis, False)
        return self._descend(goal, q, axis, True) if clear and q is not None else q

    def _descend(
        self, goal: np.ndarray, q: np.ndarray, axis: np.ndarray | None, clear: bool
    ) -> np.ndarray | None:
        """Damped least squares on the tool's error and, if `clear`, on every gap too narrow."""
        rig, limits, kinematics = self._rig, self._rig.limits, self._clearance.kinematics
        best, waited = np.inf, 0
        for _ in range(_ITERATIONS):
            if clear:
                near = self._clearance.near(q)
            else:
                kinematics.move(q)
            rows, tilt = kinematics.task(axis, rig.reach)
            error = np.concatenate([goal - kinematics.position, tilt])
            done = np.sqrt(error @ error) < _TOLERANCE * rig.reach
            if clear:
                done &= (near.distance >= ROOM * near.margin).all()
                short = 1.1 * ROOM * near.margin - near.distance
                rows = np.concatenate([rows, near.gradient[short > 0]])
                error = np.concatenate([error, short[short > 0]])
            if done:
                return q
            size = np.sqrt(error @ error)
            best, waited = (size, 0) if size < 0.93 * best else (best, waited + 1)
            if waited >= _PATIENCE:
                break
            pull = error @ rows
            rows = rows * ~(((q <= limits.low) & (pull < 0)) | ((q >= limits.high) & (pull > 0)))
            step = np.linalg.solve(rows.T @ rows + self._damping, error @ rows)
            step /= max(1.0, (np.abs(step) / (0.4 * limits.unit)).max())
            q = (q + step).clip(limits.low, limits.high)
        return None
