"""An arm in its cell, as shapes."""

import numpy as np

from beag_robots.arm.setup import ArmSetup
from beag_robots.scenery import Scenery


class ArmScenery(Scenery):
    _robot: ArmSetup

    def start(self) -> tuple[np.ndarray, np.ndarray]:
        home = self._robot.home
        return self._robot.kinematics().tool(home)[None], home[None]
