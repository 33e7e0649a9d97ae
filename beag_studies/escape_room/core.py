"""Many EscapeRoom episodes at once, stepped with whole-array operations."""

from enum import IntEnum

import numpy as np

from beag_core.storage import State
from beag_studies.escape_room.cells import (
    COLOURS,
    EXIT,
    FLOOR,
    KEY,
    LOCKED,
    NOTHING,
    OBSERVED,
    OPEN,
    TRANSPARENT,
    WALKABLE,
    WALL,
)
from beag_studies.escape_room.graph import Graph
from beag_studies.escape_room.layout import HEADINGS, Layout, draw_layout, grid_shape
from beag_studies.escape_room.saving import arrays_state, restore_arrays

EPISODE_STEPS = 1000
VIEW = 7
OWN_CELL = (VIEW // 2, VIEW - 1)
"""Where the agent is in its view, which is indexed [left to right, far to near]."""

_MARGIN = VIEW - 1  # walls around each grid, so that no view leaves it


class Action(IntEnum):
    LEFT = 0
    RIGHT = 1
    FORWARD = 2
    PICK_UP = 3
    OPEN = 4


_IDLE = len(Action)  # what a finished episode does
_TURN = np.array([-1, 1, 0, 0, 0, 0])


def _rules() -> np.ndarray:
    """[action, held, cell ahead, 4]: whether the agent moves, what it then holds, what the cell
    ahead then is, and the goal achieved."""
    _, held, cell = np.indices((_IDLE + 1, KEY + len(COLOURS), len(OBSERVED)), np.uint8)
    rules = np.stack([np.zeros_like(cell), held, cell, np.full_like(cell, NOTHING)], axis=-1)
    rules[Action.FORWARD, :, WALKABLE, 0] = True
    rules[Action.FORWARD, :, EXIT, 3] = EXIT
    for colour in range(len(COLOURS)):
        key, door = KEY + colour, LOCKED + colour
        rules[Action.PICK_UP, NOTHING, key] = False, key, FLOOR, key
        rules[Action.OPEN, key, door] = False, NOTHING, OPEN + colour, door
    return rules


def _light_tables() -> tuple[np.ndarray, np.ndarray]:
    """MiniGrid's rule of sight for one row of the view, for every pair of 7-bit masks.

    Light runs sideways through transparent cells, and from each of those to the three cells
    beyond. A row's case is its lit cells << 7 | its transparent cells. The tables give, by
    case, its visible cells [7] and the next row's lit cells << 7.
    """
    visible, clear = np.indices((1 << VIEW, 1 << VIEW)).reshape(2, -1)
    for _ in range(VIEW):
        passing = visible & clear
        beyond = (passing | passing << 1 | passing >> 1) % (1 << VIEW)
        visible |= beyond
    return (visible[:, None] >> np.arange(VIEW) & 1).astype(np.uint8), beyond << VIEW


_RULES = _rules()
_VISIBLE, _BEYOND = _light_tables()
# As floats, since their matrix product is the fastest way to pack bits.
_BIT, _CLEAR = 2 ** np.arange(VIEW, dtype=np.float32), TRANSPARENT.astype(np.float32)


class EscapeRooms:
    """`count` episodes. A finished one stands still until it is reset."""

    _SAVED = ("cells", "colours", "heading", "held", "steps", "escaped", "running", "_place")

    def __init__(self, graph: Graph, count: int, rng: np.random.Generator) -> None:
        self.graph, self.count, self.rng = graph, count, rng
        rows, columns = np.add(grid_shape(graph), 2 * _MARGIN)
        self._padded = np.full((count, rows, columns), WALL, np.uint8)
        self._flat = self._padded.reshape(-1)
        self.cells = self._padded[:, _MARGIN:-_MARGIN, _MARGIN:-_MARGIN]  # [count, rows, columns]
        self.colours = np.zeros((count, len(graph.rooms)), np.intp)  # of each side room's door
        self.heading = np.zeros(count, np.intp)
        self.held = np.zeros(count, np.uint8)  # the key's cell, or NOTHING
        self.steps = np.zeros(count, np.intp)
        self.escaped = np.zeros(count, bool)
        self.running = np.zeros(count, bool)
        self._place = np.zeros(count, np.intp)  # index into `_flat`

        self._ahead = HEADINGS @ (columns, 1)
        right, forward = np.indices((VIEW, VIEW)) - np.reshape(OWN_CELL, (2, 1, 1))
        self._view_offsets = np.multiply.outer(np.roll(self._ahead, -1), right)
        self._view_offsets -= np.multiply.outer(self._ahead, forward)
        self.reset(np.arange(count))

    @property
    def position(self) -> np.ndarray:
        """[count, 2] row and column."""
        _, rows, columns = np.unravel_index(self._place, self._padded.shape)
        return np.stack([rows, columns], axis=1) - _MARGIN

    def state(self) -> State:
        return arrays_state(self, self._SAVED) | {"rng": self.rng.bit_generator.state}

    def restore(self, state: State) -> None:
        restore_arrays(self, self._SAVED, state)
        self.rng.bit_generator.state = state["rng"]

    def reset(self, episodes: np.ndarray) -> None:
        """Start the numbered episodes on fresh layouts."""
        for episode in episodes:
            self.start(episode, draw_layout(self.graph, self.rng))

    def start(self, episode: int, layout: Layout) -> None:
        row, column = layout.start
        _, rows, columns = self._padded.shape
        self.cells[episode] = layout.cells
        self.colours[episode] = layout.colours
        self._place[episode] = (episode * rows + row + _MARGIN) * columns + column + _MARGIN
        self.heading[episode] = layout.heading
        self.held[episode], self.steps[episode] = NOTHING, 0
        self.escaped[episode], self.running[episode] = False, True

    def step(self, actions: np.ndarray) -> np.ndarray:
        """Apply `actions` [count]. Returns the goal that each achieved, or NOTHING."""
        actions = np.where(self.running, actions, _IDLE)
        front = self._place + self._ahead[self.heading]
        moves, self.held, self._flat[front], achieved = _RULES[
            actions, self.held, self._flat[front]
        ].T
        self._place = np.where(moves, front, self._place)
        self.heading = (self.heading + _TURN[actions]) % len(HEADINGS)
        self.steps += self.running
        self.escaped |= achieved == EXIT
        self.running = ~self.escaped & (self.steps < EPISODE_STEPS)
        return achieved

    def observe(self, episodes: np.ndarray | slice = slice(None)) -> np.ndarray:
        """[episodes, 7, 7, 3] object id, colour id and door-open bit; zero where unseen.

        As in MiniGrid, the agent's own cell shows the key that it holds.
        """
        offsets = self._view_offsets.take(self.heading[episodes], axis=0)
        view = self._flat.take(offsets + self._place[episodes, None, None])
        # Each row as 7 bits, [far to near, episodes]; the tables then cast light a row at a time.
        clear = (_BIT @ _CLEAR.take(view).swapaxes(0, 1).reshape(VIEW, -1)).reshape(-1, VIEW)
        cases = clear.T.astype(np.intp, order="C")
        cases[-1] += 1 << OWN_CELL[0] << VIEW
        for row in reversed(range(1, VIEW)):
            cases[row - 1] += _BEYOND.take(cases[row])
        view *= _VISIBLE.take(cases.T, axis=0).swapaxes(1, 2)
        view[:, *OWN_CELL] = np.maximum(self.held[episodes], FLOOR)
        return OBSERVED.take(view, axis=0)
