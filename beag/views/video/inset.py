"""A close view in a video's corner, since a gait is too small to see beside a whole maze."""

import numpy as np
from PIL import Image, ImageOps

from beag.views.video.camera import Camera
from beag_core.overlay import Overlay
from beag_core.scene import Shape
from beag_sim.scene import Stage

_FLOOR_COLOUR = (0.85, 0.85, 0.85, 1.0)


class Inset:
    """Follows a body whose qpos starts with its x and y. `box` [2, 3] holds it at the origin."""

    def __init__(self, stage: Stage, qpos: np.ndarray, box: np.ndarray, side: int) -> None:
        self._stage, reach = stage, float(np.abs(box).max())
        size, centre = (6 * reach, 6 * reach, reach), np.array([0, 0, -reach / 2])
        self._floor = Shape("floor", "box", _FLOOR_COLOUR, size, centre)
        window = Overlay(box[0], box[1], reach)
        self._camera = Camera(window, self._shapes(qpos), side - 2, samples=4)
        self._camera.look_at(box.mean(axis=0), distance=3 * reach, azimuth=90, elevation=-12)

    def draw(self, qpos: np.ndarray, picture: Image.Image) -> None:
        view = ImageOps.expand(self._camera.picture(self._shapes(qpos)), 1, "grey")
        picture.paste(view, (picture.width - view.width, picture.height - view.height))

    def close(self) -> None:
        self._camera.close()

    def _shapes(self, qpos: np.ndarray) -> list[Shape]:
        at_origin = np.array([[0, 0, *qpos[2:]]])
        return [self._floor, *self._stage.robots(np.zeros((1, 2)), at_origin)]
