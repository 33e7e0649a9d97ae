"""A simulated robot and its world as shapes."""

from collections.abc import Sequence

import numpy as np

from beag_robots.scenery import Scenery
from beag_sim.robots.base import Body, Robot


class Stage(Scenery):
    _robot: Robot

    def start(self) -> tuple[np.ndarray, np.ndarray]:
        body = self._robot.make_body(evaluating=True)
        body.reset(np.random.default_rng(0), "task")
        position = body.read().observation[None, self._robot.spec.position_slice]
        return self.places.points(position), poses([body])


def poses(bodies: Sequence[Body]) -> np.ndarray:
    """[N, nq], with no columns for bodies that hide their physics."""
    return np.array([body.physics().get("qpos", ()) for body in bodies])
