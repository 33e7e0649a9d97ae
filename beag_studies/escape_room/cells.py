"""What a cell can hold, and the published observation of it.

A cell is one byte: its kind plus its colour. The goal of picking up a key, opening a door or
leaving is the byte of that key, locked door or exit.
"""

import numpy as np

COLOURS = ("red", "green", "blue", "purple", "yellow", "grey")
GREEN, GREY = COLOURS.index("green"), COLOURS.index("grey")

KEY, LOCKED, OPEN = 8, 16, 24
FLOOR, WALL, EXIT = 1, 32 + GREY, 40 + GREEN  # 0 is a cell that is not seen
NOTHING = 0
"""An empty hand, no goal, or a step that achieved nothing."""
KIND_BITS, COLOUR_BITS = 0b111000, 0b000111

# MiniGrid's object ids.
EMPTY_ID, WALL_ID, DOOR_ID, KEY_ID, EXIT_ID = 1, 2, 4, 5, 8

GOAL_OBJECT_IDS = (KEY_ID, DOOR_ID, EXIT_ID)
GOAL_SIZE = len(COLOURS) + len(GOAL_OBJECT_IDS)
GOALS = np.array(
    [kind + colour for kind in (KEY, LOCKED) for colour in range(len(COLOURS))] + [EXIT], np.uint8
)


def _observed() -> np.ndarray:
    table = np.zeros((64, 3), np.uint8)
    table[FLOOR] = EMPTY_ID, 0, 0
    table[WALL] = WALL_ID, GREY, 0
    table[EXIT] = EXIT_ID, GREEN, 0
    for colour in range(len(COLOURS)):
        table[KEY + colour] = KEY_ID, colour, 0
        table[LOCKED + colour] = DOOR_ID, colour, 0
        table[OPEN + colour] = DOOR_ID, colour, 1
    return table


OBSERVED = _observed()
"""[cell, 3]: object id, colour id and door-open bit."""


def _goal_codes() -> np.ndarray:
    table = np.zeros((64, GOAL_SIZE), np.float32)
    for goal in GOALS:
        object_id, colour, _ = OBSERVED[goal]
        table[goal, [colour, len(COLOURS) + GOAL_OBJECT_IDS.index(object_id)]] = 1
    return table


GOAL_CODES = _goal_codes()
"""[goal, 9]: one-hot colour, then one-hot key, door or exit. All zero for `NOTHING`."""

WALKABLE = np.isin(np.arange(64), [FLOOR, EXIT, *range(OPEN, OPEN + len(COLOURS))])
TRANSPARENT = WALKABLE | (np.arange(64) & KIND_BITS == KEY)
