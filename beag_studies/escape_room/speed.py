"""Steps per CPU-second of the batched core and of MiniGrid, on random actions."""

import time

import numpy as np

from beag_studies.escape_room.core import EPISODE_STEPS, Action, EscapeRooms
from beag_studies.escape_room.graph import Graph
from beag_studies.escape_room.layout import draw_layout
from beag_studies.escape_room.minigrid_twin import MINIGRID_ACTIONS, MinigridTwin


def core_speed(graph: Graph, environments: int, rng: np.random.Generator) -> float:
    """Observations and fresh layouts included."""
    actions = rng.integers(len(Action), size=(5 * EPISODE_STEPS, environments))
    began = time.process_time()
    rooms = EscapeRooms(graph, environments, rng)
    for row in actions:
        rooms.step(row)
        rooms.reset(np.flatnonzero(~rooms.running))
        rooms.observe()
    return actions.size / (time.process_time() - began)


def minigrid_speed(graph: Graph, rng: np.random.Generator) -> float:
    """Only its `step`, which observes; building the layouts is left out."""
    twins = [MinigridTwin(draw_layout(graph, rng)) for _ in range(10)]
    actions = rng.choice(MINIGRID_ACTIONS, (len(twins), EPISODE_STEPS))
    began = time.process_time()
    for twin, row in zip(twins, actions.tolist(), strict=True):
        for action in row:
            twin.step(action)
    return actions.size / (time.process_time() - began)
