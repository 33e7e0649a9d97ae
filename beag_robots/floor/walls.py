"""From a floor plan's pixels to few boxes, for the physics."""

import numpy as np

from beag_core.errors import InputError
from beag_robots.floor.floor_plan import FloorPlan
from beag_robots.obstacles import Box

MAX_WALLS = 60_000

_RIM = 4  # pixels of wall laid around a plan, whose free space may run up to its edge


def merged_walls(plan: FloorPlan, region: np.ndarray, height: float) -> list[Box]:
    """Boxes that fill exactly what is not `region` [rows, columns], and fence it in."""
    return merged_boxes(plan, np.pad(~region, _RIM, constant_values=True), height, _RIM)


def merged_boxes(plan: FloorPlan, blocked: np.ndarray, height: float, rim: int = 0) -> list[Box]:
    """Boxes that fill exactly `blocked`, which overhangs the plan by `rim` pixels."""
    if not blocked.any():
        return []
    corners = min(_rectangles(blocked), _rectangles(blocked.T)[..., ::-1], key=len) - rim
    if len(corners) > MAX_WALLS:
        raise InputError(
            f"world: its walls take {len(corners):,} boxes, past the limit of {MAX_WALLS:,}; "
            "remove the map's speckle, or save it at a coarser resolution"
        )
    centres = plan.point(*corners.mean(axis=1).T).tolist()
    sizes = ((corners[:, 1] - corners[:, 0]) * plan.resolution).tolist()
    return [
        Box.model_construct(
            center=(x, y, height / 2), rpy=(0.0, 0.0, plan.origin[2]), size=(width, depth, height)
        )
        for (x, y), (depth, width) in zip(centres, sizes, strict=True)
    ]


def _rectangles(blocked: np.ndarray) -> np.ndarray:
    """[R, first and past the last, row and column]: each row's runs, joined to equal ones above."""
    rows, edges = np.nonzero(np.diff(np.pad(blocked, ((0, 0), (1, 1))), axis=1))
    runs = np.column_stack([rows[::2], edges[::2], edges[1::2]])
    runs = runs[np.lexsort(runs.T)]
    opens = np.append(True, (np.diff(runs, axis=0) != (1, 0, 0)).any(axis=1))
    first, last = runs[opens], runs[np.roll(opens, -1)]
    return np.stack([first[:, :2], np.column_stack([last[:, 0] + 1, last[:, 2]])], axis=1)
