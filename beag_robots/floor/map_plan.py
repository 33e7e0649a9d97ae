"""From a map's pixels to a floor plan."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import ndimage

from beag_core.errors import InputError, under
from beag_robots.floor.floor_plan import FloorPlan
from beag_robots.floor.nav2_map import free_space, load_map_file
from beag_robots.floor.speckle import without_speckle


def map_plan(path: Path, start: np.ndarray | None) -> FloorPlan:
    """The map's free region that holds `start`. Without one: the largest region, with the start
    at its clearest point."""
    with under("world.map"):
        file = load_map_file(path)
        free = free_space(file)
    if file.speckle == "clear":
        free = without_speckle(free, file.resolution, path)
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
    return replace(plan, start=plan.clearest(region[rows, columns]) if start is None else start)
