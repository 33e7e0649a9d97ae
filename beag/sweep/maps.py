"""Maps of one variant at several moments: its graph, the subgoals it tried, and its coverage."""

from collections.abc import Callable, Sequence

import numpy as np

from beag.sweep.statistics import Seeds
from beag.views.history import History
from beag.views.report.curves import Picture
from beag.views.report.scenes import dots, small_scene
from beag_core.scene import Shape
from beag_core.storage import State
from beag_sim.robots.base import Robot

_MOMENTS, _CELLS, _SIZES = 4, 24, 6

CAPTIONS = {
    "grid": "The graph of the first seed.",
    "attempts": "Subgoals tried so far, over all seeds. Area shows how often; orange squares are "
    "places that the robot cannot be in.",
    "coverage": "Evaluation goals over all seeds: blue dots were reached, orange squares were not.",
}

Panel = tuple[str, list[Shape]]


def map_pictures(kind: str, group: Seeds) -> list[Picture]:
    """Empty if the runs kept nothing of that kind."""
    histories = [History(result.run) for result in group.finished]
    common = sorted(set.intersection(*(set(history.steps) for history in histories)))
    if not common:
        return []
    first, pictures = histories[0], []
    for index in np.unique(np.linspace(0, len(common) - 1, _MOMENTS).round().astype(int)):
        snapshots = [history.snapshot(common[index]) for history in histories]
        note, shapes = _PANELS[kind](first, snapshots)
        if shapes:
            figure = small_scene(first.stage.overlay, first.backdrop + shapes)
            pictures.append(Picture(figure, f"At {common[index]:,} steps{note}."))
    return pictures


def attempted(snapshot: State) -> np.ndarray:
    """[P, k]: a high level's subgoals or, once per attempt, the planner's nodes."""
    if "subgoals" in snapshot:
        return np.array(snapshot["subgoals"])
    return np.repeat(snapshot["position"], snapshot["attempts"], 0)


def impossible(robot: Robot, points: np.ndarray) -> np.ndarray:
    """Which of `points` [P, k] geometry rules out."""
    distinct, which = np.unique(points, axis=0, return_inverse=True)
    return np.array([robot.goal_problem(point) is not None for point in distinct])[which.ravel()]


def _grid(history: History, snapshots: Sequence[State]) -> Panel:
    return "", history.stage.overlay.grid(snapshots[0])


def _attempts(history: History, snapshots: Sequence[State]) -> Panel:
    points = np.concatenate([attempted(snapshot) for snapshot in snapshots])
    if not len(points):
        return "", []
    bad, cell = impossible(history.run.robot, points), history.stage.overlay.extent / _CELLS
    binned = np.column_stack([(points / cell).round() * cell, bad])
    places, counts = np.unique(binned, axis=0, return_counts=True)
    sizes = np.ceil(_SIZES * np.sqrt(counts / counts.max()))
    shapes = []
    for size in np.unique(sizes):
        own = places[sizes == size]
        shapes += dots(
            history.stage.overlay, own[:, :-1], own[:, -1] == 0, 1.5 * cell * size / _SIZES
        )
    return f": {bad.mean():.0%} in walls", shapes


def _coverage(history: History, snapshots: Sequence[State]) -> Panel:
    if "coverage_goals" not in snapshots[0]:
        return "", []
    goals, reached = (
        np.concatenate([snapshot[key] for snapshot in snapshots])
        for key in ("coverage_goals", "coverage_success")
    )
    size = history.stage.overlay.extent / _CELLS
    return f": {reached.sum():,} of {len(goals):,} goals", dots(
        history.stage.overlay, goals, reached, size
    )


_PANELS: dict[str, Callable[[History, Sequence[State]], Panel]] = {
    "grid": _grid,
    "attempts": _attempts,
    "coverage": _coverage,
}
