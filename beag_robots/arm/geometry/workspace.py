"""Where an arm can put its tool, judged by geometry alone."""

import mujoco
import numpy as np

from beag_core.errors import InputError
from beag_robots.arm.geometry.cell import TABLE
from beag_robots.arm.geometry.ik import ROOM, Solver
from beag_robots.arm.geometry.model import owner
from beag_robots.arm.geometry.rig import Rig

_SEEDS, _TRIES = 1_500, 10
_SEED_SPREAD = 1.3  # radians round home; under a quarter turn, so the elbow keeps its side
_DRAWS = 400


class Workspace:
    """A goal is reachable if inverse kinematics, started from postures like home, finds a pose
    for it that keeps the clearance. Not thread-safe."""

    def __init__(self, rig: Rig, home: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
        self._rig, self._low, self._high = rig, low, high
        self._solver, self._kinematics = Solver(rig), rig.kinematics()
        limits, rng = rig.limits, np.random.default_rng(0)
        spread = np.where(rig.chain.slides, limits.high - limits.low, _SEED_SPREAD)
        spread[0] = max(spread[0], np.pi)
        first, last = np.clip([home - spread, home + spread], limits.low, limits.high)
        self._seeds = rng.uniform(first, last, (_SEEDS, len(home)))
        self._tools = np.array([self._kinematics.tool(q) for q in self._seeds])
        self._oddness = np.linalg.norm((self._seeds - home) / limits.unit, axis=1)

    def pose(self, goal: np.ndarray, clear: bool = True, free: bool = False) -> np.ndarray | None:
        """A pose for `goal`. `clear` keeps the clearance; `free` ignores the tool's axis."""
        gaps = np.linalg.norm(self._tools - goal, axis=1) / self._rig.reach
        for seed in self._seeds[np.argsort(gaps + 0.08 * self._oddness)[:_TRIES]]:
            q = self._solver.solve(goal, seed, None if free else self._rig.axis, clear)
            if q is not None:
                return q
        return None

    def problem(self, goal: np.ndarray) -> str | None:
        if not np.isfinite(goal).all():
            return "not a finite position"
        if blocked := self._blocked(goal):
            return blocked
        if self.pose(goal, clear=False, free=True) is None:
            return (
                f"out of reach: the arm stretches {self._rig.reach:.2f} m, within its joint limits"
            )
        if (goal < self._low).any() or (goal > self._high).any():
            low, high = self._low.round(3).tolist(), self._high.round(3).tolist()
            return f"outside the goal box {low} to {high}"
        if self.pose(goal) is not None:
            return None
        if self.pose(goal, clear=False) is None:
            return "out of reach with the tool along the task's tool_axis"
        return (
            f"out of reach from postures like home, with {self._room()} kept from obstacles, "
            "the table and the arm itself"
        )

    def draw(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """A uniform reachable goal [3] of the box, and a pose [n] for it."""
        for _ in range(_DRAWS):
            goal = rng.uniform(self._low, self._high)
            if self._blocked(goal) is None and (q := self.pose(goal)) is not None:
                return goal, q
        raise InputError(
            f"goal_box: none of {_DRAWS} points in it is reachable; move it into the arm's "
            f"reach of {self._rig.reach:.2f} m and clear of obstacles"
        )

    def _blocked(self, goal: np.ndarray) -> str | None:
        """Put the small sphere that marks the tool point at `goal`, and measure the cell."""
        model, data, room = self._rig.model, self._kinematics.data, ROOM * self._rig.margin
        tip = model.body_geomadr[model.site_bodyid[0]]
        data.geom_xpos[tip] = goal
        gaps = [
            mujoco.mj_geomDistance(model, data, geom, tip, 2 * room, None)
            for geom in range(model.body_geomnum[0])
        ]
        if TABLE in self._rig.cell and gaps[0] < room:
            return f"on or under the table: z is {goal[2]:.3f}, but must be over {self._room()}"
        if min(gaps, default=room) >= room:
            return None
        nearest = int(np.argmin(gaps))
        where = "in" if gaps[nearest] <= 0 else f"within {self._room()} of"
        return f"{where} an obstacle ({owner(model, nearest)})"

    def _room(self) -> str:
        return f"{1000 * ROOM * self._rig.margin:.0f} mm"
