"""A run's world in pictures: the paths taken, the graph as it grew, and where an arm can go.

Those that take `layers` add to it the layers that they drew, for the page's legend.
"""

from itertools import product
from typing import TYPE_CHECKING, cast

import numpy as np
from matplotlib.figure import Figure

from beag.views.history import History
from beag.views.report.curves import Picture
from beag.views.report.drawing import scene_figure
from beag_core.errors import BeagError
from beag_core.overlay import COLOURS, Overlay
from beag_core.scene import Shape, cube

if TYPE_CHECKING:
    from beag_sim.robots.arm import Arm

PHONE_INCHES = 3.6
_MOMENTS, _PATHS = 4, 20
_HEIGHTS, _PLACES_ACROSS = 3, 15


def grid_figure(history: History) -> Figure:
    """`grid.png`: the saved graph, and a few paths of the final evaluation."""
    shapes, nodes = _saved(history, 5)
    title = ": ".join(filter(None, [history.run.config.task, nodes]))
    return scene_figure(history.stage.overlay, [(title, shapes)])


def paths_taken(history: History, layers: set[str]) -> Picture:
    shapes, nodes = _saved(history, _PATHS)
    layers.update(shape.layer for shape in shapes)
    caption = f"The saved graph: {nodes}. " if nodes else ""
    if count := min(len(history.episodes), _PATHS):
        caption += f"Trails show {count} of the {len(history.episodes):,} final episodes."
    return Picture(small_scene(history.stage.overlay, shapes, inches=4.4), caption)


def moments(history: History, layers: set[str]) -> list[Picture]:
    overlay, pictures = history.stage.overlay, []
    # Most changes early, so the moments are closer together there.
    count = len(history.steps)
    numbers = np.geomspace(1, count, _MOMENTS).tolist() if count > 1 else []
    for steps in (history.steps[number - 1] for number in sorted(set(map(round, numbers)))):
        try:
            shapes = overlay.grid(snapshot := history.snapshot(steps))
            note = overlay.describe(snapshot) or "no nodes"
        except BeagError as error:  # one lost picture must not cost the verdict
            shapes, note = [], str(error).rstrip(".")
        layers.update(shape.layer for shape in shapes)
        caption = f"At {steps:,} steps: {note}."
        pictures.append(Picture(small_scene(overlay, history.backdrop + shapes), caption))
    return pictures


def reach(history: History) -> list[Picture]:
    """Slices of an arm's goal box, seen from above. Nothing for any other robot."""
    robot = history.run.robot
    if not (box := robot.spec.tool_box):
        return []
    above, pictures = Overlay(box.low[:2], box.high[:2], box.radius), []
    step = above.extent / _PLACES_ACROSS
    counts = [*(above.high - above.low)[:2] // step // 2 * 2 + 1, _HEIGHTS]  # odd, for a middle
    xs, ys, heights = map(_middles, box.low, box.high, counts)
    places = np.array(list(product(xs, ys)))
    spans = [
        (solid, np.quantile(solid.placed(solid.triangles())[..., 2], [0, 1]))
        for solid in history.stage.world
    ]
    for height in heights:
        good = cast("Arm", robot).surely_takes(np.insert(places, 2, height, axis=1))
        cut = [solid for solid, (bottom, top) in spans if bottom <= height <= top]
        figure = small_scene(above, cut + dots(above, places, good, 0.5 * step))
        caption = f"At a height of {height:.2f} m: {good.sum()} of {len(good)} places."
        pictures.append(Picture(figure, caption))
    return pictures


def dots(overlay: Overlay, points: np.ndarray, good: np.ndarray, size: float) -> list[Shape]:
    """Blue balls for those of `points` [P, k] that are `good`, and orange cubes for the rest."""
    lifted = overlay.lift(points)
    return [
        Shape("good", "balls", COLOURS["reached"], cube(size), points=lifted[good]),
        Shape("bad", "cubes", COLOURS["marked"], cube(size), points=lifted[~good]),
    ]


def small_scene(overlay: Overlay, shapes: list[Shape], inches: float = PHONE_INCHES) -> Figure:
    """With no title or legend, which a page sets as text."""
    return scene_figure(overlay, [("", shapes)], inches, bare=True)


def _saved(history: History, paths: int) -> tuple[list[Shape], str]:
    overlay, shapes = history.stage.overlay, history.backdrop + history.paths(paths)
    if (snapshot := history.saved_snapshot()) is None:
        return shapes, ""
    return overlay.grid(snapshot) + shapes, overlay.describe(snapshot)


def _middles(low: float, high: float, count: float) -> np.ndarray:
    return np.linspace(low, high, 2 * int(count) + 1)[1::2]
