"""Mazes drawn in text. `S` is centred on the origin; x grows rightwards and y upwards."""

import numpy as np

from beag_core.errors import InputError
from beag_robots.floor.floor_plan import FloorPlan
from beag_robots.obstacles import MAX_EXTENT, Box, Cylinder

MAX_SIDE = 64
WALL_HEIGHT = 4.0
PIXELS_PER_CELL = 16

# The gate's two posts, as (centre, extent) along and across the wall, in cells.
_POST_CENTRE, _POST_LENGTH, _POST_THICKNESS = 5 / 16, 3 / 8, 1 / 4


def parse_maze(text: str) -> np.ndarray:
    """[rows, columns] of upper-case characters, with row 0 the lowest."""
    rows = [line.strip().upper() for line in text.strip().splitlines()]
    if len(rows) < 2:
        raise InputError("world.maze: needs one line per row; write it as a block after 'maze: |'")
    if max(len(rows), len(rows[0])) > MAX_SIDE:
        raise InputError(f"world.maze: larger than the limit of {MAX_SIDE} cells a side")
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise InputError(
                f"world.maze is ragged: row {number} has {len(row)} cells and row 1 has "
                f"{len(rows[0])}; make all rows the same length"
            )
        if strangers := sorted(set(row) - set("#.SG=")):
            raise InputError(f"world.maze: row {number} has '{strangers[0]}'; use only # . S G =")
    cells = np.array([list(row) for row in reversed(rows)])
    if (starts := int((cells == "S").sum())) != 1:
        raise InputError(f"world.maze: needs exactly one start S, and has {starts}")
    return cells


def maze_plan(text: str, cell: float) -> FloorPlan:
    cells = parse_maze(text)
    if max(cells.shape) * cell > MAX_EXTENT:
        raise InputError(f"world.cell: the maze is wider than the limit of {MAX_EXTENT:,.0f} m")
    start_index = np.argwhere(cells == "S")[0]

    def centres(symbol: str) -> np.ndarray:
        found: np.ndarray = (np.argwhere(cells == symbol) - start_index)[:, ::-1] * cell
        return found

    # One box per cell, as in the benchmark: merged boxes would touch the ant differently.
    footprints = [(centre, np.array([cell, cell])) for centre in centres("#")]
    solid = np.pad(cells == "#", 1)
    for (row, column), centre in zip(np.argwhere(cells == "=") + 1, centres("="), strict=True):
        spans_y = solid[row - 1, column] and solid[row + 1, column]
        along = np.array([0.0, 1.0] if spans_y else [1.0, 0.0])
        extent = cell * (_POST_LENGTH * along + _POST_THICKNESS * (1 - along))
        footprints += [(centre + side * _POST_CENTRE * cell * along, extent) for side in (-1, 1)]

    corner = (-start_index[::-1] - 0.5) * cell
    resolution = cell / PIXELS_PER_CELL
    free = np.ones(np.array(cells.shape) * PIXELS_PER_CELL, bool)
    for centre, extent in footprints:
        (left, bottom), (right, top) = np.rint(
            (np.array([centre - extent / 2, centre + extent / 2]) - corner) / resolution
        ).astype(int)
        free[bottom:top, left:right] = False
    walls: list[Box | Cylinder] = [
        Box(center=(centre[0], centre[1], WALL_HEIGHT / 2), size=(width, depth, WALL_HEIGHT))
        for centre, (width, depth) in footprints
    ]
    return FloorPlan(
        walls, free, resolution, (corner[0], corner[1], 0.0), np.zeros(2), centres("G")
    )
