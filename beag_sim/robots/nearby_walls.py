"""Stepping a body in a copy of its model that lacks the walls it cannot touch.

Looking for contacts with any walls takes MuJoCo a fifth of an ant's step, and each wall adds to the
step however far away it is. Without them the step is the same, to the last bit. MuJoCo's own way to
skip still shapes, its sleep flag, does not support the ant's integrator.
"""

import math
import zlib
from collections.abc import Callable
from typing import NamedTuple

import mujoco
import numpy as np

from beag_sim.robots.base import MujocoBody

_LUNGE = 0.5  # metres that a body may go in one step, beyond what its speed would take it
_LEAST_TRAVEL = 0.25  # metres between looks, near a wall
_TILE_SIDE, _TILE_MARGIN = 24.0, 6.0  # metres
_KEPT_DATA = 8  # by each body, for the models that it has lately used


class _Tile(NamedTuple):
    """A square of the floor, with the walls that come within the margin of it."""

    model: mujoco.MjModel
    centres: np.ndarray  # [W, 2]
    halves: np.ndarray  # [W, 2] of their bounding boxes


class NearbyWalls:
    """`build` compiles the `whole` model with only the walls of the given numbers. Nothing of its
    one free body is ever more than `reach` metres from that body's origin."""

    def __init__(
        self, whole: mujoco.MjModel, build: Callable[[list[int]], mujoco.MjModel], reach: float
    ) -> None:
        self.bare, self._whole, self._build, self._reach = build([]), whole, build, reach
        self._compiled = _checksum(whole)
        data = mujoco.MjData(whole)
        mujoco.mj_kinematics(whole, data)
        walls = (whole.geom_bodyid == 0) & (whole.geom_type != mujoco.mjtGeom.mjGEOM_PLANE)
        turns = np.abs(data.geom_xmat[walls].reshape(-1, 3, 3))
        self._centres = data.geom_xpos[walls, :2]
        self._halves = (turns @ whole.geom_aabb[walls, 3:, None])[:, :2, 0]
        self._tiles: dict[tuple[float, ...], _Tile] = {}

    def stands_for(self, model: mujoco.MjModel) -> bool:
        """No longer, once a user has changed the model."""
        return _checksum(model) == self._compiled

    def room(self, place: list[float]) -> float:
        """Metres that the body can surely move from `place` [2] and touch no wall. It may be
        negative."""
        tile = self._tile_at(place)
        gaps = np.maximum(np.abs(tile.centres - place) - tile.halves, 0)
        return float(np.hypot(*gaps.T).min(initial=_TILE_MARGIN)) - self._reach

    def model(self, place: list[float], travel: float) -> mujoco.MjModel:
        """With every wall that the body could touch within `travel` metres of `place` [2]."""
        return self._tile_at(place).model if travel + self._reach <= _TILE_MARGIN else self._whole

    def _tile_at(self, place: list[float]) -> _Tile:
        middle = tuple(round(metres / _TILE_SIDE, 0) * _TILE_SIDE for metres in place)
        if middle not in self._tiles:
            gaps = np.abs(self._centres - middle) - self._halves
            near = np.flatnonzero((gaps <= _TILE_SIDE / 2 + _TILE_MARGIN).all(axis=1))
            model = self._build(near.tolist())
            self._tiles[middle] = _Tile(model, self._centres[near], self._halves[near])
        return self._tiles[middle]


class NearbyWallsBody(MujocoBody):
    """`model` and `data` are those in which it took its last step. It keeps to the whole `model`
    if that `may_change`, or already has."""

    def __init__(
        self, model: mujoco.MjModel, substeps: int, walls: NearbyWalls, may_change: bool
    ) -> None:
        super().__init__(model, substeps)
        self._walls, self._period = walls, substeps * model.opt.timestep
        self._uses_copies = not may_change and walls.stands_for(model)
        self._spare_data: dict[mujoco.MjModel, mujoco.MjData] = {}
        self._looked_from, self._room = [math.inf, math.inf], 0.0

    def step(self, action: np.ndarray) -> None:
        model = self._least_model() if self._uses_copies else self.model
        # One that has blown up stays where the counters that say so are.
        if model is not self.model and not self.unstable():
            self._change_to(model)
        super().step(action)

    def _least_model(self) -> mujoco.MjModel:
        place = self.data.qpos[:2].tolist()
        travel = _LUNGE + self._period * math.hypot(*self.data.qvel[:2].tolist())
        moved = math.dist(place, self._looked_from)
        if self._room - moved < travel and moved > _LEAST_TRAVEL:
            self._looked_from, self._room, moved = place, self._walls.room(place), 0
        is_clear = self._room - moved >= travel
        return self._walls.bare if is_clear else self._walls.model(place, travel)

    def _change_to(self, model: mujoco.MjModel) -> None:
        state, spare = self.state(), self._spare_data
        if len(spare) == _KEPT_DATA:
            del spare[next(iter(spare))]
        spare[self.model] = self.data
        self.model, self.data = model, spare.pop(model, None) or mujoco.MjData(model)
        self.set_state(state)


def _checksum(model: mujoco.MjModel) -> int:
    content = np.empty(mujoco.mj_sizeModel(model), np.uint8)
    mujoco.mj_saveModel(model, None, content)
    return zlib.crc32(content.data)
