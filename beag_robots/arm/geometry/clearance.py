"""Distances between the arm, its cell and itself, measured only where they could matter."""

from typing import NamedTuple

import mujoco
import numpy as np

from beag_robots.arm.geometry.kinematics import Kinematics
from beag_robots.arm.geometry.pairs import Pairs

_MAX_SWEEP_POSES = 40
_FAR = 10.0  # metres
_MANY = 48  # pairs; above this, bounding spheres are cheaper than measuring each
_NEXT, _LAST = [1, 2, 0], [2, 0, 1]


class Near(NamedTuple):
    """The K pairs that are within their horizon at a pose."""

    pair: np.ndarray  # [K] rows of `Pairs`
    distance: np.ndarray  # [K] metres; negative in overlap
    margin: np.ndarray  # [K] metres to keep
    gradient: np.ndarray  # [K, n] of the distance, by joint


class Clearance:
    """Keeps a lower bound on every pair's distance. A move lowers each bound by the most that
    it could have changed, and only pairs whose bound falls short are measured again."""

    def __init__(self, kinematics: Kinematics, pairs: Pairs, horizon: np.ndarray) -> None:
        """`horizon` [P] is the distance within which a pair is near."""
        self.kinematics, self.pairs, self._horizon = kinematics, pairs, horizon
        self._geoms = pairs.geoms.tolist()
        self._far = 4 * float(horizon.max(initial=0.1))
        radius = kinematics.model.geom_rbound
        self._radii = np.where(radius > 0, radius, np.inf)[pairs.geoms].sum(axis=1)
        self.forget()

    def forget(self) -> None:
        self.bound = np.full(len(self._geoms), -np.inf)
        self.pose = np.zeros(self.pairs.lever.shape[1])

    def near(self, q: np.ndarray) -> Near:
        """Move to `q` and measure. The kinematics are left at `q`."""
        model, data = self.kinematics.model, self.kinematics.data
        self.kinematics.move(q)
        self.bound -= self.pairs.lever @ np.abs(q - self.pose)
        self.pose = q.copy()
        stale = np.flatnonzero(self.bound < self._horizon)
        if len(stale) > _MANY:
            centres = data.geom_xpos[self.pairs.geoms[stale]]
            spheres = np.linalg.norm(centres[:, 0] - centres[:, 1], axis=1) - self._radii[stale]
            self.bound[stale] = spheres
            stale = stale[spheres < self._horizon[stale]]
        segments, far, geoms = np.empty((len(stale), 6)), self._far, self._geoms
        self.bound[stale] = [
            mujoco.mj_geomDistance(model, data, *geoms[pair], far, segment)
            for pair, segment in zip(stale.tolist(), segments, strict=True)
        ]
        close = self.bound[stale] < self._horizon[stale]
        pair, segments = stale[close], segments[close]
        distance = self.bound[pair]
        mujoco.mj_comPos(model, data)
        return self._with_gradients(pair, distance, segments, data.subtree_com[1], data.cdof)

    def along(self, poses: np.ndarray, spread: np.ndarray, share: float) -> tuple[np.ndarray, Near]:
        """The pairs that could have less than `share` of their margin within `spread` [S, n] of
        `poses` [S, n], measured at those poses, and the row of `poses` [K] for each."""
        model, data, pairs = self.kinematics.model, self.kinematics.data, self.pairs
        farthest = (np.abs(poses - self.pose) + spread).max(axis=0)
        suspects = np.flatnonzero(self.bound - pairs.lever @ farthest < share * pairs.margin)
        lever = pairs.lever[suspects].T
        needs = spread @ lever + share * pairs.margin[suspects]
        travels = np.abs(np.diff(poses, axis=0, prepend=self.pose[None])) @ lever
        bound, geoms, found = self.bound[suspects], pairs.geoms[suspects].tolist(), []
        twists, centres = np.empty((len(poses), model.nv, 6)), np.empty((len(poses), 3))
        for at, (pose, need, travel) in enumerate(zip(poses, needs, travels, strict=True)):
            bound -= travel
            if not (stale := np.flatnonzero(bound < need).tolist()):
                continue
            self.kinematics.move(pose)
            mujoco.mj_comPos(model, data)
            twists[at], centres[at] = data.cdof, data.subtree_com[1]
            for row, segment in zip(stale, np.empty((len(stale), 6)), strict=True):
                bound[row] = gap = mujoco.mj_geomDistance(model, data, *geoms[row], _FAR, segment)
                if gap < min(need[row], _FAR):
                    found.append((at, row, gap, segment))
        ats, rows, gaps, segments = (np.array([one[i] for one in found]) for i in range(4))
        ats, pair, segments = ats.astype(int), suspects[rows.astype(int)], segments.reshape(-1, 6)
        return ats, self._with_gradients(pair, gaps, segments, centres[ats], twists[ats])

    def sweeps_clear(self, start: np.ndarray, end: np.ndarray, share: float = 0.5) -> bool:
        """Whether nothing can touch anywhere on the straight line of poses from `start` to `end`.

        No pair can close faster than its lever, so the walk skips ahead by the room it has. At
        each stop a pair needs `share` of its margin or, if it starts with less, what it had.
        """
        lever, margin = self.pairs.lever, share * self.pairs.margin
        farthest = np.maximum(np.abs(start - self.pose), np.abs(end - self.pose))
        suspects = np.flatnonzero(self.bound - lever @ farthest < margin)
        if not len(suspects):
            return True
        line = end - start
        travels = (lever[suspects] @ np.abs(line) + 1e-12).tolist()
        watched = list(zip(suspects.tolist(), travels, margin[suspects].tolist(), strict=True))
        model, data, along = self.kinematics.model, self.kinematics.data, 0.0
        for _ in range(_MAX_SWEEP_POSES):
            self.kinematics.move(start + along * line)
            still, skip = [], 1.0
            for pair, travel, floor in watched:
                gap = mujoco.mj_geomDistance(model, data, *self._geoms[pair], self._far, None)
                if along == 0:
                    floor = min(floor, gap - 2e-6)  # MuJoCo's own tolerance is 1e-6
                if gap < floor or gap <= 0:
                    return False
                if gap - travel * (1 - along) < floor:
                    still.append((pair, travel, floor))
                    skip = min(skip, gap / travel)
            if not still:
                return True
            watched, along = still, min(along + skip, 1.0)
        return False

    def _with_gradients(
        self,
        pair: np.ndarray,
        distance: np.ndarray,
        segments: np.ndarray,
        centre: np.ndarray,
        twists: np.ndarray,
    ) -> Near:
        """Takes each joint's twist [..., m, 6] (turn, then shift at `centre`) along the segment
        [K, 6] between a pair's nearest points."""
        length = np.where(np.abs(distance) > 1e-9, distance, np.inf)
        normal = (segments[:, 3:] - segments[:, :3]) / length[:, None]
        point = segments[:, :3] - centre
        moment = point[:, _NEXT] * normal[:, _LAST] - point[:, _LAST] * normal[:, _NEXT]
        wrench = np.concatenate([moment, normal], axis=1)
        rates = (twists @ wrench[:, :, None])[:, :, 0] * self.pairs.side[pair]
        return Near(pair, distance, self.pairs.margin[pair], rates @ self.kinematics.chain.coupling)
