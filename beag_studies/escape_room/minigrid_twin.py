"""An EscapeRoom layout inside MiniGrid, the reference for the core's rules and speed."""

from typing import Any

import numpy as np
from minigrid.core.actions import Actions
from minigrid.core.grid import Grid
from minigrid.core.mission import MissionSpace
from minigrid.core.world_object import Door, Goal, Key, Wall
from minigrid.minigrid_env import MiniGridEnv

from beag_studies.escape_room import cells
from beag_studies.escape_room.core import EPISODE_STEPS
from beag_studies.escape_room.layout import Layout

MINIGRID_ACTIONS = (Actions.left, Actions.right, Actions.forward, Actions.pickup, Actions.toggle)


class MinigridTwin(MiniGridEnv):
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        height, width = layout.cells.shape
        mission = MissionSpace(lambda: "escape")
        super().__init__(mission, width=width, height=height, max_steps=EPISODE_STEPS)
        self.reset()

    def play(self, action: int) -> tuple[np.ndarray, bool]:
        """One of our actions. Returns the observation as we encode it, and whether it escaped."""
        observation, _, escaped, _, _ = self.step(MINIGRID_ACTIONS[action])
        image = observation["image"]
        # MiniGrid's third channel is 0 for an open door, and 2 for a locked one.
        image[..., 2] = (image[..., 0] == cells.DOOR_ID) & (image[..., 2] == 0)
        return image, escaped

    def _gen_grid(self, width: int, height: int) -> None:
        self.grid = Grid(width, height)
        things: dict[int, Any] = {cells.FLOOR: None, cells.WALL: Wall(), cells.EXIT: Goal()}
        for number, colour in enumerate(cells.COLOURS):
            things[cells.KEY + number] = Key(colour)
            things[cells.LOCKED + number] = _DoorOf2018(colour, is_locked=True)
        for (row, column), cell in np.ndenumerate(self.layout.cells):
            self.grid.set(column, row, things[cell])
        self.agent_pos, self.agent_dir = self.layout.start[::-1], self.layout.heading


class _DoorOf2018(Door):
    """Uses up its key and stays open, as doors did when the paper was written."""

    def toggle(self, env: MiniGridEnv, pos: Any) -> bool:
        opened = self.is_locked and bool(super().toggle(env, pos))
        if opened:
            env.carrying = None
        return opened
