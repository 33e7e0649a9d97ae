"""One episode seen from above, as an RGB image."""

import numpy as np

from beag_studies.escape_room import cells
from beag_studies.escape_room.core import OWN_CELL, EscapeRooms
from beag_studies.escape_room.layout import HEADINGS

TILE = 24
_RGB = [(214, 48, 49), (0, 158, 96), (40, 100, 220), (142, 68, 173), (230, 175, 0), (125, 125, 125)]
_FLOOR, _WALL, _AGENT = (250, 248, 242), (52, 58, 70), (20, 20, 20)
_OUT_OF_SIGHT = 0.8  # brightness

# Pixel centres in a tile, from -1 to 1 rightwards and downwards.
_Y, _X = (np.indices((TILE, TILE)) + 0.5) * 2 / TILE - 1
_SQUARE = np.maximum(abs(_X), abs(_Y))
_SHAPES = {
    cells.KEY: (abs(np.hypot(_X, _Y + 0.45) - 0.3) < 0.13)
    | ((abs(_X) < 0.12) & (abs(_Y - 0.35) < 0.52))
    | ((abs(_X - 0.25) < 0.2) & (abs(abs(_Y - 0.58) - 0.19) < 0.09)),
    cells.LOCKED: np.hypot(_X, _Y) > 0.22,
    cells.OPEN: _SQUARE > 0.75,
    cells.EXIT & cells.KIND_BITS: (_SQUARE < 0.9)
    & ((np.floor(_X * 2) + np.floor(_Y * 2)) % 2 == 0),
}
_ARROW_EAST = (_X > -0.7) & (abs(_Y) < (0.85 - _X) / 2.1)


def _tiles() -> np.ndarray:
    tiles = np.full((len(cells.OBSERVED), TILE, TILE, 3), _FLOOR, np.uint8)
    tiles[cells.WALL] = _WALL
    for kind, shape in _SHAPES.items():
        for colour, rgb in enumerate(_RGB):
            tiles[kind + colour, shape] = rgb
    return tiles


_TILES = _tiles()


def draw(rooms: EscapeRooms, episode: int = 0) -> np.ndarray:
    """[height, width, 3] uint8. What the agent sees is lit, and it takes its key's colour."""
    position, heading, held = rooms.position[episode], rooms.heading[episode], rooms.held[episode]
    tiles = _TILES[rooms.cells[episode]]
    arrow = np.rot90(_ARROW_EAST, -heading)
    tiles[*position, arrow] = _RGB[held & cells.COLOUR_BITS] if held else _AGENT

    in_view = np.argwhere(rooms.observe(np.array([episode]))[0, ..., 0]) - OWN_CELL
    right, back = HEADINGS[(heading + 1) % len(HEADINGS)], -HEADINGS[heading]
    hidden = np.ones(tiles.shape[:2], bool)
    hidden[*(position + in_view @ [right, back]).T] = False
    tiles[hidden] = tiles[hidden] * _OUT_OF_SIGHT
    return tiles.swapaxes(1, 2).reshape(len(tiles) * TILE, -1, 3)
