"""Random floor plans for a dependency graph. Positions are (row, column), row 0 on top."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from beag_studies.escape_room.cells import COLOURS, EXIT, FLOOR, KEY, LOCKED, WALL
from beag_studies.escape_room.graph import Graph

ROOM = 5
PITCH = ROOM + 1
HEADINGS = np.array([(0, 1), (1, 0), (0, -1), (-1, 0)])
"""East, south, west and north, numbered as in MiniGrid."""

_NEIGHBOURS = ndimage.generate_binary_structure(2, 1)


@dataclass(frozen=True)
class Layout:
    cells: np.ndarray  # [rows, columns] bytes, as in `cells`
    start: tuple[int, int]
    heading: int
    colours: np.ndarray  # [side rooms]: the colour of each one's door and key


def grid_shape(graph: Graph) -> tuple[int, int]:
    return 3 * PITCH + 1, (2 + _centre_length(graph)) * PITCH + 1


def draw_layout(graph: Graph, rng: np.random.Generator) -> Layout:
    """A layout that can be finished whichever keys are picked up, in whatever order."""
    while True:
        layout, keys = _draw(graph, rng)
        if _keys_cut_nothing_off(layout.cells, keys):
            return layout


def _centre_length(graph: Graph) -> int:
    """In rooms. A square centre has four sides; more side rooms need one twice as long."""
    return 1 if len(graph.rooms) <= 4 else 2


def _draw(graph: Graph, rng: np.random.Generator) -> tuple[Layout, list[tuple[int, int]]]:
    length, count = _centre_length(graph), len(graph.rooms)
    cells = np.full(grid_shape(graph), WALL, np.uint8)
    colours = rng.permutation(len(COLOURS))[:count]
    sites = [(1, 0), (1, length + 1)]
    sites += [(row, column) for row in (0, 2) for column in range(1, length + 1)]

    areas = [(PITCH + 1, PITCH + 1, length * PITCH - 1)]  # top, left and width of each room
    for site, colour in zip(rng.permutation(len(sites)), colours, strict=False):
        row, column = sites[site]
        top, left = row * PITCH + 1, column * PITCH + 1
        areas.append((top, left, ROOM))
        along = rng.integers(ROOM)
        if row == 1:
            cells[top + along, left + ROOM if column == 0 else left - 1] = LOCKED + colour
        else:
            cells[top + ROOM if row == 0 else top - 1, left + along] = LOCKED + colour

    spots = []
    for top, left, width in areas:
        cells[top : top + ROOM, left : left + width] = FLOOR
        order = rng.permutation(ROOM * width)[: count + 1].tolist()
        spots.append([(top + spot // width, left + spot % width) for spot in order])
    keys = [spots[holder].pop() for holder in graph.key_rooms.values()]
    for key, colour in zip(keys, colours, strict=True):
        cells[key] = KEY + colour
    cells[spots[graph.exit_room].pop()] = EXIT
    return Layout(cells, spots[0].pop(), int(rng.integers(len(HEADINGS))), colours), keys


def _keys_cut_nothing_off(cells: np.ndarray, keys: list[tuple[int, int]]) -> bool:
    """A key blocks the way and a full hand cannot move it, so it must never be in the way."""
    passable = cells != WALL
    passable[tuple(np.transpose(keys))] = False
    within_reach = all(
        passable[row - 1 : row + 2, column - 1 : column + 2][_NEIGHBOURS].any()
        for row, column in keys
    )
    return within_reach and ndimage.label(passable, _NEIGHBOURS)[1] == 1
