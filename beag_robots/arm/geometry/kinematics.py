"""Where the tool and every link are at a pose, in the root link's frame."""

import mujoco
import numpy as np

from beag_core.errors import InputError, unknown
from beag_robots.arm.geometry.chain import TOOL, Chain
from beag_robots.description.bodies import body_name


class Kinematics:
    """Holds one pose at a time, so each thread needs its own. `q` is the n commanded joints."""

    def __init__(self, model: mujoco.MjModel, chain: Chain) -> None:
        self.model, self.chain = model, chain
        self.data = mujoco.MjData(model)
        self._qpos, self._position = self.data.qpos, self.data.site_xpos[0]
        self._rotation = self.data.site_xmat[0].reshape(3, 3)
        self._jacobian = np.empty((6, model.nv))

    def move(self, q: np.ndarray) -> None:
        self._qpos[:] = self.chain.qpos(q)
        mujoco.mj_kinematics(self.model, self.data)

    def tool(self, q: np.ndarray) -> np.ndarray:
        """The tool point [3]."""
        self.move(q)
        return self.position

    def frame(self, name: str, q: np.ndarray) -> np.ndarray:
        """The [4, 4] pose of any link of the description, such as UR's `base`."""
        if name not in self.chain.tree.links:
            raise InputError(unknown("frame", name, set(self.chain.tree.links) - {TOOL}))
        self.move(q)
        body, pose = self.data.body(body_name(name)), np.eye(4)
        pose[:3, :3], pose[:3, 3] = body.xmat.reshape(3, 3), body.xpos
        return pose

    @property
    def position(self) -> np.ndarray:
        """The tool point [3] at the last pose."""
        position: np.ndarray = self._position.copy()
        return position

    def jacobian(self) -> np.ndarray:
        """[6, n] from joint speeds to the tool's linear, then angular, velocity."""
        mujoco.mj_comPos(self.model, self.data)
        mujoco.mj_jacSite(self.model, self.data, self._jacobian[:3], self._jacobian[3:], 0)
        jacobian: np.ndarray = self._jacobian @ self.chain.coupling
        return jacobian
