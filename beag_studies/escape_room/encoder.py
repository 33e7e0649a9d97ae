"""The fixed first layer that every agent shares: features of the observation and the goal.

Colours are redrawn every episode, so a colour means something only by being equal to another.
The planes say so directly, where a convolution would take millions of steps to learn it.
"""

import numpy as np

from beag_studies.escape_room.cells import (
    COLOURS,
    DOOR_ID,
    EXIT,
    EXIT_ID,
    GOAL_OBJECT_IDS,
    KEY,
    KEY_ID,
    LOCKED,
    WALL_ID,
)
from beag_studies.escape_room.core import OWN_CELL, VIEW

_OWN = int(np.ravel_multi_index(OWN_CELL, (VIEW, VIEW)))
_PLANES = 7


def _pooling() -> np.ndarray:
    """[49, 8] weights that say roughly where a plane's cells are, so that what is learned about
    one cell carries over to its neighbours."""
    right, back = np.indices((VIEW, VIEW)).reshape(2, -1) - np.reshape(OWN_CELL, (2, 1))
    distance = abs(right) - back
    regions = [
        distance > 0,
        right < 0,
        right > 0,
        right == 0,
        (back == 0) & (right < 0),
        (back == 0) & (right > 0),
        (back == -1) & (right == 0),
        1 - distance / distance.max(),
    ]
    weights: np.ndarray = (np.array(regions) * (distance > 0)).T.astype(np.float32)
    return weights


_POOLING = _pooling()
FEATURES = _PLANES * VIEW * VIEW + (_PLANES - 1) * _POOLING.shape[1] + len(GOAL_OBJECT_IDS) + 1
META_FEATURES = 4 * len(COLOURS) + 2


def encode(observations: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """[N, FEATURES] from `observations` [N, 7, 7, 3] and `goals` [N, 9], all zero for none."""
    count = len(observations)
    things, colours, ajar = observations.reshape(count, -1, 3).transpose(2, 0, 1).copy()
    goal_colours, goal_things = goals[:, : len(COLOURS)], goals[:, len(COLOURS) :]
    wanted_colour = goal_colours.argmax(axis=1).astype(np.uint8)[:, None]
    wanted_thing = (goal_things @ GOAL_OBJECT_IDS).astype(np.uint8)[:, None]
    holding = things[:, _OWN, None] == KEY_ID
    locked = (things == DOOR_ID) & (ajar == 0)
    planes = np.stack(
        [
            things == WALL_ID,
            things == KEY_ID,
            locked,
            ajar == 1,
            things == EXIT_ID,
            locked & holding & (colours == colours[:, _OWN, None]),
            (things == wanted_thing) & (colours == wanted_colour) & (wanted_thing > 0),
        ],
        axis=1,
    ).astype(np.float32)
    pooled = (planes.reshape(-1, VIEW * VIEW) @ _POOLING).reshape(count, _PLANES, -1)[:, 1:]
    parts = [planes.reshape(count, -1), pooled.reshape(count, -1), goal_things, holding]
    return np.concatenate(parts, axis=1, dtype=np.float32)


def encode_for_meta(observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Features [N, META_FEATURES], and the goal [N, 13] that each choice stands for.

    Choosing a goal means naming a colour. Both list the colours in the order held, on a key in
    sight, on a locked door in sight, so that a rule learned for one colour holds for all.
    """
    things, colours, ajar = np.moveaxis(observations, -1, 0)
    held = np.zeros_like(things, bool)
    held[:, *OWN_CELL] = things[:, *OWN_CELL] == KEY_ID
    planes = np.stack([held, things == KEY_ID, (things == DOOR_ID) & (ajar == 0), ajar == 1])
    present = (planes[..., None] & (colours[..., None] == np.arange(len(COLOURS)))).any((2, 3))
    order = np.lexsort([present[3], ~present[2], ~present[1], ~present[0]])  # [N, colours]
    flags = np.stack([(things == EXIT_ID).any((1, 2)), held.any((1, 2))], axis=1)
    features = [*np.take_along_axis(present, order[None], axis=2), flags]
    menu = [KEY + order, LOCKED + order, np.full((len(order), 1), EXIT)]
    return np.concatenate(features, axis=1, dtype=np.float32), np.concatenate(menu, axis=1)
