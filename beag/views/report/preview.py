"""A task before any training: the world, the robot, the goal box and some of its goals."""

from itertools import combinations, product

import numpy as np
from matplotlib.figure import Figure

from beag.views.report.drawing import close_up, scene_figure
from beag_core.goals import Target
from beag_core.overlay import COLOURS, Overlay
from beag_core.scene import Shape, cube, merged
from beag_robots.wheeled.poses import placed
from beag_robots.wheeled.target import BaseTarget
from beag_sim.robots.base import Robot
from beag_sim.scene import Stage

_GOALS = 40
_ARROW = np.array([[0, 0], [1, 0], [0.75, 0.15], [1, 0], [0.75, -0.15], [1, 0]])  # three lines


def preview_figure(robot: Robot) -> Figure:
    stage, body, rng = Stage(robot), robot.make_body(evaluating=True), np.random.default_rng(0)
    overlay, (position, qpos) = stage.overlay, stage.start()
    if (home := robot.home_qpos()) is not None:
        qpos = home[None]
    solids = [*stage.world, *stage.robots(position, qpos)]
    targets = [body.target(body.reset(rng, "task")) for _ in range(_GOALS)]
    goals = overlay.goals(stage.places.points(target.point) for target in targets)
    shapes = [*solids, *goals, *_headings(targets, overlay), _frame(overlay.low, overlay.high)]
    title = f"{robot.task.name}: goal box and goals, in {robot.spec.frame} (m)"
    if stance := robot.close_view():
        return _with_stance(scene_figure(overlay, [(title, shapes), ("", [])]), stage, *stance)
    if overlay.flat:
        return scene_figure(overlay, [(title, shapes)])
    # Show the whole cell, but not the far ends of a floor or of a room's walls.
    drawn = merged(solid for solid in solids if solid.layer != "floor")
    points = np.vstack([overlay.low, overlay.high, *(solid.points for solid in drawn)])
    points = points.clip(overlay.low - overlay.extent, overlay.high + overlay.extent)
    window = Overlay(points.min(axis=0), points.max(axis=0), robot.spec.shown.radius)
    figure = scene_figure(window, [(title, shapes), ("from above", shapes)])
    above = figure.axes[1]
    above.view_init(elev=90, azim=0)  # type: ignore[attr-defined]
    above.set(proj_type="ortho", zticks=[], zlabel="")
    return figure


def _with_stance(figure: Figure, stage: Stage, qpos: np.ndarray, box: np.ndarray) -> Figure:
    """Its second panel becomes a close view of the robot as it stands."""
    place = figure.axes[1].get_position()
    figure.axes[1].remove()
    close_up(figure, place, "its stance", stage.robots(np.zeros((1, 2)), qpos[None]), *box)
    return figure


def _headings(targets: list[Target], overlay: Overlay) -> list[Shape]:
    """An arrow from each goal that asks for a heading."""
    arrows = [
        placed((*target.point, target.yaw), _ARROW * overlay.extent / 14)
        for target in targets
        if isinstance(target, BaseTarget) and target.yaw is not None
    ]
    if not arrows:
        return []
    points = overlay.lift(np.concatenate(arrows))
    return [Shape("heading", "lines", (0.0, 0.3, 0.2, 1.0), cube(0), points=points)]


def _frame(low: np.ndarray, high: np.ndarray) -> Shape:
    """The twelve edges of a box."""
    corners = combinations(product((False, True), repeat=3), 2)
    edges = [pair for pair in corners if np.not_equal(*pair).sum() == 1]
    points = np.where(np.reshape(edges, (-1, 3)), high, low)
    return Shape("goal box", "lines", COLOURS["goal"], cube(0), points=points)
