"""The postures that take the tool along a straight line."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from beag_core.goals import GoalRefusedError
from beag_robots.arm.geometry.ik import CLOSE_ENOUGH, InverseKinematics
from beag_robots.arm.geometry.ik_kernels import AXIS, POSE, POSITION
from beag_robots.arm.geometry.rig import Rig
from beag_robots.arm.geometry.room import too_near
from beag_robots.arm.geometry.tool import ToolAim

_METRES_APART, _RADIANS_APART = 0.003, 0.02  # from one knot to the next, for the tool
_JOINTS_APART = 0.08  # radians; more than this between knots means a singularity
_OFF_LINE, _OFF_TURN = 2e-4, 0.1  # metres and radians that a knot may miss by
_ENDS_TRIED = 4


class Lines:
    def __init__(self, rig: Rig, ik: InverseKinematics) -> None:
        self._rig, self._tool, limits = rig, ik.tool, rig.limits
        self._bounds = np.array([limits.lowest, limits.highest, limits.unit])

    def knots(self, start: np.ndarray, aim: ToolAim | None, ends: np.ndarray) -> np.ndarray:
        """Clear postures [K, n] from `start` to one that meets `aim`, or else to `ends[0]`.

        `ends` [P, n] are postures known to meet the goal. The tool turns evenly, and as little as
        the goal allows. Raises GoalRefusedError with the reason why the first way tried failed.
        """
        ways: list[tuple[ToolAim, np.ndarray | None]] = []
        if aim:
            ways.append((self._least_turned(aim, start), None))
            ways += [(aim, None)] * (aim.kind == POSITION)
        for end in ends[:_ENDS_TRIED]:
            pose = self._tool.poses(end)
            ways.append((ToolAim(pose, POSE, 1, 1), end))
            ways += [(ToolAim(pose, POSITION, 1, 1), end)] * (not aim or aim.kind == POSITION)
        refusals = []
        for last, towards in ways:
            try:
                knots = self._follow(start, last, towards)
            except GoalRefusedError as refusal:
                refusals.append(refusal)
                continue
            if not aim or self._tool.miss(aim, knots[-1]) <= CLOSE_ENOUGH:
                return knots
            refusals.append(GoalRefusedError("the tool cannot turn to the goal along the line"))
        raise GoalRefusedError(f"no straight line: {refusals[0]}")

    def _least_turned(self, aim: ToolAim, start: np.ndarray) -> ToolAim:
        pose = np.column_stack([self._tool.poses(start)[:, :3], aim.position])
        if aim.kind == AXIS:
            turn = self._tool.gap(aim, start)[0][3:] / aim.radius
            pose[:, :3] = Rotation.from_rotvec(turn).as_matrix() @ pose[:, :3]
        return aim if aim.kind == POSE else replace(aim, pose=pose, kind=POSE)

    def _follow(self, start: np.ndarray, last: ToolAim, end: np.ndarray | None) -> np.ndarray:
        """With an `end`, spare joints make their way to it, and it is the last knot."""
        first, unit = self._tool.poses(start), self._rig.limits.unit
        shift, turn = np.split(self._tool.gap(last, start)[0], 2)
        turn, length = turn / last.radius, float(np.linalg.norm(shift))
        spans = [length / _METRES_APART, np.linalg.norm(turn) / _RADIANS_APART]
        spans += [] if end is None else [2 * np.abs((end - start) / unit).max() / _JOINTS_APART]
        shares = np.linspace(0, 1, int(max(spans)) + 2)
        turns = Rotation.from_rotvec(np.outer(shares, turn)).as_matrix() @ first[:, :3]
        knots = [start]
        for index, share in enumerate(shares[1:], 1):
            pose = np.column_stack([turns[index], first[:, 3] + share * shift])
            seed = knots[-1] + (0 if end is None else (end - knots[-1]) / (len(shares) - index))
            # The tolerances make position come first, for an arm too short of joints for both.
            aim = ToolAim(pose, last.kind, _OFF_LINE, _OFF_TURN)
            (q,), (miss,) = self._tool.descend(aim, seed[None], self._bounds)
            where = f"after {1000 * share * length:.0f} of {1000 * length:.0f} mm"
            if miss > 1:
                raise GoalRefusedError(f"{self._what_stops(q)} {where}")
            if np.abs((q - knots[-1]) / unit).max() > _JOINTS_APART or self._bulges(knots[-1], q):
                raise GoalRefusedError(f"the arm would have to change its configuration {where}")
            knots.append(q)
        way = np.array(knots)
        clear = self._rig.collisions.free(way)
        # An arm that starts within the clearance may leave it.
        leaving = ~np.logical_or.accumulate(clear)
        for index in np.flatnonzero(~clear).tolist():
            if not leaving[index] or index == len(way) - 1 or self._rig.pose_problem(way[index]):
                where = f"after {1000 * shares[index] * length:.0f} of {1000 * length:.0f} mm"
                raise GoalRefusedError(f"{too_near(self._rig, way[index])} {where}")
        return way

    def _bulges(self, before: np.ndarray, after: np.ndarray) -> bool:
        first, middle, last = self._tool.points(np.linspace(before, after, 3))
        return bool(np.linalg.norm(middle - (first + last) / 2) > _OFF_LINE)

    def _what_stops(self, q: np.ndarray) -> str:
        for joint in np.flatnonzero((q == self._bounds[:2]).any(axis=0)):
            return f"{self._rig.chain.names[joint]} comes to its limit"
        return "it leaves the arm's reach"
