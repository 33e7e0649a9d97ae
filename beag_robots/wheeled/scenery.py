"""A base on its floor as shapes, drawn from the floor plan: hardware has no MuJoCo model."""

import numpy as np

from beag_core.scene import Shape
from beag_robots.floor.walls import merged_walls
from beag_robots.scenery import WORLD_OPACITY, Scenery
from beag_robots.wheeled.setup import WheeledSetup

_HEIGHT = 0.16
_WALL, _BODY, _NOSE = (0.55, 0.57, 0.62, WORLD_OPACITY), (0.2, 0.45, 0.8, 1.0), (1.0, 1.0, 1.0, 1.0)


class FloorScenery(Scenery):
    _robot: WheeledSetup

    def robots(self, positions: np.ndarray, qpos: np.ndarray | None = None) -> list[Shape]:
        """`qpos` [1, 3] is x, y and yaw. A white bar shows which way the base faces."""
        if qpos is None or not np.size(qpos) or not np.isfinite(qpos).all():
            return self.overlay.balls(positions)
        (x, y, yaw), radius = qpos[0], self._robot.settings.radius
        centre = np.array([x, y, _HEIGHT / 2])
        nose = centre + np.array([radius * np.cos(yaw), radius * np.sin(yaw), _HEIGHT]) / 2
        return [
            Shape("robot 0", "cylinder", _BODY, (2 * radius, 2 * radius, _HEIGHT), centre),
            Shape("robot 0", "box", _NOSE, (0.8 * radius, 0.2 * radius, 0.02), nose, _turn(yaw)),
        ]

    def _obstacles(self) -> list[Shape]:
        floor = self._robot.ground
        return [
            Shape("obstacles", "box", _WALL, wall.size, np.array(wall.center), _turn(wall.rpy[2]))
            for wall in merged_walls(floor.plan, floor.free, _HEIGHT)
        ]


def _turn(yaw: float) -> np.ndarray:
    return np.array([np.cos(yaw / 2), 0, 0, np.sin(yaw / 2)])
