"""Keep-out masks: map files whose occupied pixels a robot must not enter."""

from pathlib import Path

import numpy as np
from scipy import ndimage

from beag_core.errors import InputError, under
from beag_robots.floor.floor_plan import FloorPlan
from beag_robots.floor.nav2_map import MapFile, image_shape, load_map_file, occupied_space
from beag_robots.floor.regions import eroded


def forbidden_pixels(mask_path: Path, map_path: Path | None, plan: FloorPlan) -> np.ndarray:
    """[rows, columns] bool on `plan`. A mask must cover the same ground as its map, if any."""
    with under("world.keepout"):
        file = load_map_file(mask_path)
        forbidden, mask = occupied_space(file), _frame(file)
        if map_path is not None:
            _require_fit(mask_path, mask, _frame(load_map_file(map_path)))

    def on_mask(rows: float, columns: float) -> np.ndarray:
        return mask.coordinates(plan.point(np.array(rows + 0.5), np.array(columns + 0.5))) - 0.5

    first = on_mask(0, 0)
    steps = np.column_stack([on_mask(1, 0) - first, on_mask(0, 1) - first])
    shown = ndimage.affine_transform(
        forbidden.view(np.uint8), steps, first, plan.free.shape, order=0, mode="grid-constant"
    ).view(bool)
    # A line that is thinner than the plan's pixels could pass between their centres.
    rows, columns = plan.pixel(
        mask.point(*np.add(np.nonzero(forbidden & ~eroded(forbidden, 1)), 0.5))
    )
    inside = (rows >= 0) & (rows < shown.shape[0]) & (columns >= 0) & (columns < shown.shape[1])
    shown[rows[inside], columns[inside]] = True
    if map_path is None and forbidden.any() and not shown.any():
        raise InputError(
            f"world.keepout: {mask_path} forbids nothing on this floor; see its origin"
        )
    return np.asarray(shown)


def _frame(file: MapFile) -> FloorPlan:
    pixels = np.broadcast_to(True, image_shape(file))
    return FloorPlan([], pixels, file.resolution, file.origin, np.zeros(2), np.empty((0, 2)))


def _require_fit(path: Path, mask: FloorPlan, whole: FloorPlan) -> None:
    def corners(plan: FloorPlan) -> np.ndarray:
        rows, columns = plan.free.shape
        return plan.point(np.array([0, rows, 0]), np.array([0, 0, columns]))

    def extent(plan: FloorPlan) -> str:
        rows, columns = plan.free.shape
        return f"{columns} × {rows} pixels of {plan.resolution:g} m from {list(plan.origin)}"

    if np.abs(corners(mask) - corners(whole)).max() > 0.99 * max(mask.resolution, whole.resolution):
        raise InputError(
            f"{path} does not fit the map: the mask is {extent(mask)}, and the map is "
            f"{extent(whole)}; draw the mask on a copy of the map"
        )
