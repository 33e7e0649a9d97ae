"""A base on its floor as shapes, drawn from the floor plan: hardware has no MuJoCo model."""

from functools import cached_property

import numpy as np

from beag_core.scene import Shape
from beag_robots.floor.walls import merged_walls
from beag_robots.scenery import WORLD_OPACITY, Scenery, solid_shape
from beag_robots.wheeled.footprint import triangles
from beag_robots.wheeled.poses import compose
from beag_robots.wheeled.settings import BODY_HEIGHT
from beag_robots.wheeled.setup import WheeledSetup

BODY_COLOUR = (0.5, 0.1, 0.45, 1.0)

_WALL, _NOSE = (0.55, 0.57, 0.62, WORLD_OPACITY), (1.0, 1.0, 1.0, 1.0)


class FloorScenery(Scenery):
    _robot: WheeledSetup

    def robots(self, positions: np.ndarray, qpos: np.ndarray | None = None) -> list[Shape]:
        """`qpos` [1, 3] is x, y and yaw. A white bar shows which way the base faces."""
        if qpos is None or not np.size(qpos) or not np.isfinite(qpos).all():
            return self.overlay.balls(positions)
        (x, y, yaw), body = qpos[0], self._robot.settings.body
        turn, front = np.array([np.cos(yaw / 2), 0, 0, np.sin(yaw / 2)]), self._robot.settings.front
        centre = np.array([x, y, BODY_HEIGHT / 2])
        nose = np.array([*compose(qpos[0], (front / 2, 0, 0))[:2], BODY_HEIGHT])
        bar = Shape("robot 0", "box", _NOSE, (0.8 * front, 0.2 * front, 0.02), nose, turn)
        if body.radius:
            size = (2 * body.radius, 2 * body.radius, BODY_HEIGHT)
            return [Shape("robot 0", "cylinder", BODY_COLOUR, size, centre), bar]
        return [
            Shape("robot 0", "triangles", BODY_COLOUR, (1, 1, 1), centre, turn, self._prism),
            bar,
        ]

    @cached_property
    def _prism(self) -> np.ndarray:
        """[3 T, 3] the top and the sides of a polygon's body, around its centre."""
        body, half = self._robot.settings.body, BODY_HEIGHT / 2
        top = np.insert(triangles(body.corners), 2, half, axis=2)
        sides = np.insert(body.sides()[:, [0, 1, 1, 0, 1, 0]], 2, 0, axis=2)
        sides[..., 2] = half * np.array([-1, -1, 1, -1, 1, 1])
        return np.concatenate([top.reshape(-1, 3), sides.reshape(-1, 3)])

    def _obstacles(self) -> list[Shape]:
        floor = self._robot.ground
        walls = [] if floor.is_open else merged_walls(floor.building, floor.indoors, BODY_HEIGHT)
        return [solid_shape("obstacles", solid, _WALL) for solid in [*walls, *floor.solids]]
