"""Sparing a body the search for contacts with walls that it cannot touch.

That search takes MuJoCo a fifth of an ant's step. Without it the step is the same, to the last bit.
"""

import math
import zlib

import mujoco
import numpy as np

from beag_sim.robots.base import MujocoBody

_LUNGE = 0.5  # metres that a body may go in one step, beyond what its speed would take it
_LEAST_TRAVEL = 0.25  # metres between looks, near a wall


class OpenFloor:
    """The `walled` model's `bare` twin. Nothing of the one free body in them is ever more than
    `reach` metres from that body's origin."""

    def __init__(self, walled: mujoco.MjModel, bare: mujoco.MjModel, reach: float) -> None:
        self.bare, self._reach = bare, reach
        self._compiled = _checksum(walled)
        data = mujoco.MjData(walled)
        mujoco.mj_kinematics(walled, data)
        walls = (walled.geom_bodyid == 0) & (walled.geom_type != mujoco.mjtGeom.mjGEOM_PLANE)
        turns = np.abs(data.geom_xmat[walls].reshape(-1, 3, 3))
        self._centres = data.geom_xpos[walls, :2]
        self._halves = (turns @ walled.geom_aabb[walls, 3:, None])[:, :2, 0]

    def is_twin_of(self, model: mujoco.MjModel) -> bool:
        """No longer, once a user has changed the model."""
        return _checksum(model) == self._compiled

    def room(self, place: list[float]) -> float:
        """Metres that the body can move from `place` [2] and touch no wall. It may be negative."""
        gaps = np.maximum(np.abs(self._centres - place) - self._halves, 0)
        return float(np.hypot(*gaps.T).min(initial=math.inf)) - self._reach


class OpenFloorBody(MujocoBody):
    """`model` and `data` are whichever of the floor's two it took its last step in. It keeps to
    `model` if that `may_change`, or already has."""

    def __init__(
        self, model: mujoco.MjModel, substeps: int, floor: OpenFloor, may_change: bool
    ) -> None:
        super().__init__(model, substeps)
        self._floor, self._period = floor, substeps * model.opt.timestep
        self._has_twin = not may_change and floor.is_twin_of(model)
        self._other = floor.bare, mujoco.MjData(floor.bare)
        self._looked_from, self._room = [0.0, 0.0], floor.room([0.0, 0.0])

    def step(self, action: np.ndarray) -> None:
        in_open = self.model is self._floor.bare
        # One that has blown up stays where the counters that say so are.
        if self._has_twin and self._is_clear() != in_open and not self.unstable():
            self._change_model()
        super().step(action)

    def _is_clear(self) -> bool:
        place = self.data.qpos[:2].tolist()
        needed = _LUNGE + self._period * math.hypot(*self.data.qvel[:2].tolist())
        moved = math.dist(place, self._looked_from)
        if self._room - moved < needed and moved > _LEAST_TRAVEL:
            self._looked_from, self._room, moved = place, self._floor.room(place), 0
        return self._room - moved >= needed

    def _change_model(self) -> None:
        state = self.state()
        self._other, (self.model, self.data) = (self.model, self.data), self._other
        self.set_state(state)


def _checksum(model: mujoco.MjModel) -> int:
    content = np.empty(mujoco.mj_sizeModel(model), np.uint8)
    mujoco.mj_saveModel(model, None, content)
    return zlib.crc32(content.data)
