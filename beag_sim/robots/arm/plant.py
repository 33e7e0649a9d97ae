"""The simulated machine: position servos with gravity compensation."""

import copy

import mujoco
import numpy as np

from beag_robots.arm.geometry.chain import Chain
from beag_robots.arm.geometry.servos import GAIN_ERROR, unknown_load


class Plant:
    """Has its own copy of the model, whose `opt.timestep` a simulated driver may shorten."""

    def __init__(self, model: mujoco.MjModel, chain: Chain) -> None:
        self._nominal, self._chain = model, chain
        self.model = copy.copy(model)
        self.data = mujoco.MjData(self.model)
        self._commanded = [list(chain.tree.joints).index(name) for name in chain.names]
        self._tool = int(model.site_bodyid[0])
        # The load is a weight that the controller does not know of, so the servos sag under it.
        self._heaviest = unknown_load(model)
        self.set_errors(np.ones((2, model.nu)), 0.0)

    def randomise(self, rng: np.random.Generator) -> None:
        gains = rng.uniform(1 - GAIN_ERROR, 1 + GAIN_ERROR, (2, self.model.nu))
        self.set_errors(gains, rng.uniform(-0.5, 1) * self._heaviest)

    def set_errors(self, gains: np.ndarray, load: float) -> None:
        """`gains` [2, m] multiply stiffness and damping. `load` is kilograms over the payload."""
        self.gains, self.load = gains, load
        self.model.actuator_biasprm[:, 1:3] = self._nominal.actuator_biasprm[:, 1:3] * gains.T
        self.model.actuator_gainprm[:, 0] = -self.model.actuator_biasprm[:, 1]
        self.data.xfrc_applied[self._tool, :3] = load * self.model.opt.gravity

    def place(self, q: np.ndarray) -> None:
        """Put the arm at `q`, at rest."""
        mujoco.mj_resetData(self.model, self.data)
        self.data.qpos = self.data.ctrl = self._chain.qpos(q)
        self.set_errors(self.gains, self.load)

    def pass_through_cell(self) -> None:
        """From now on only the table and the arm itself are solid. Whoever asks this counts
        the other contacts."""
        model = self.model
        cell = (model.geom_bodyid == 0) & (model.geom_type != int(mujoco.mjtGeom.mjGEOM_PLANE))
        model.geom_conaffinity[cell] = 0
        model.pair_margin[cell[model.pair_geom1] | cell[model.pair_geom2]] = -100

    def track(self, targets: np.ndarray) -> bool:
        """One timestep for each row of `targets` [T, n]. True if anything touched."""
        model, data, touched = self.model, self.data, False
        control = data.ctrl
        for target in targets @ self._chain.coupling.T + self._chain.offset:
            control[:] = target
            mujoco.mj_step(model, data)
            touched |= data.ncon > 0
        return touched

    @property
    def position(self) -> np.ndarray:
        position: np.ndarray = self.data.qpos[self._commanded]
        return position

    @property
    def velocity(self) -> np.ndarray:
        velocity: np.ndarray = self.data.qvel[self._commanded]
        return velocity
