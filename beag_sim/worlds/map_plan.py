"""From a map's pixels to a floor plan, and from a plan's pixels to few boxes."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import ndimage

from beag_core.errors import InputError, under
from beag_sim.worlds.floor_plan import FloorPlan
from beag_sim.worlds.nav2_map import free_space, load_map_file
from beag_sim.worlds.shapes import Box

MAX_WALLS = 60_000

_RIM = 4  # pixels of wall laid around a plan, whose free space may run up to its edge


def map_plan(path: Path, start: np.ndarray | None, wall_height: float) -> FloorPlan:
    """The map's free region that holds `start`. Without one: the largest region, with the start
    at its clearest point."""
    with under("world.map"):
        file = load_map_file(path)
        free = free_space(file)
    if not free.any():
        raise InputError(f"world.map: {path} has no free space; check negate, mode and free_thresh")
    whole = FloorPlan([], free, file.resolution, file.origin, np.zeros(2), np.empty((0, 2)))
    regions, _ = ndimage.label(free)
    home = np.bincount(regions[free]).argmax() if start is None else whole.at(regions, start)
    if start is not None and not home:
        raise InputError(f"start: {start.tolist()} is inside a wall, unknown or outside the map")
    region = regions == home
    rows, columns = ndimage.find_objects(region.view(np.uint8))[0]
    x, y = whole.point(rows.start, columns.start)
    plan = replace(whole, free=free[rows, columns], origin=(x, y, file.origin[2]))
    region = region[rows, columns]
    walls = merged_walls(plan, region, wall_height)
    if start is None:
        clearest = np.unravel_index((plan.clearance * region).argmax(), region.shape)
        start = plan.point(*np.add(clearest, 0.5))
    return replace(plan, walls=walls, start=start)


def merged_walls(plan: FloorPlan, region: np.ndarray, height: float) -> list[Box]:
    """Boxes that fill exactly what is not `region` [rows, columns], and fence it in."""
    blocked = np.pad(~region, _RIM, constant_values=True)
    corners = min(_rectangles(blocked), _rectangles(blocked.T)[..., ::-1], key=len) - _RIM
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
