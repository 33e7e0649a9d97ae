"""EscapeRoom as a Gymnasium environment."""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from beag_core.errors import InputError, unknown
from beag_studies.escape_room.cells import EXIT, OBSERVED
from beag_studies.escape_room.core import VIEW, Action, EscapeRooms
from beag_studies.escape_room.graph import Graph, load_graph
from beag_studies.escape_room.picture import draw


class EscapeRoomEnv(gymnasium.Env[np.ndarray, Any]):
    """`graph` is a published one's letter, a YAML file or a `Graph`. Each reset draws a layout."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}

    def __init__(self, graph: Graph | str | Path = "a", render_mode: str | None = None) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise InputError(unknown("render_mode", render_mode, self.metadata["render_modes"]))
        self.render_mode = render_mode
        self.graph = graph if isinstance(graph, Graph) else load_graph(graph)
        self.rooms = EscapeRooms(self.graph, 1, self.np_random)
        highest = np.tile(OBSERVED.max(axis=0), (VIEW, VIEW, 1))
        self.observation_space = spaces.Box(0, highest, dtype=np.uint8)
        self.action_space = spaces.Discrete(len(Action))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self.rooms.rng = self.np_random
        self.rooms.reset(np.array([0]))
        return self.rooms.observe()[0], {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        achieved = self.rooms.step(np.array([Action(int(action))]))[0]
        escaped = bool(self.rooms.escaped[0])
        truncated = not escaped and not self.rooms.running[0]
        reward = float(achieved == EXIT)
        return self.rooms.observe()[0], reward, escaped, truncated, {"is_success": escaped}

    def render(self) -> Any:
        return draw(self.rooms) if self.render_mode else None


# Gymnasium runs this on `gymnasium.make("beag_studies.escape_room.env:beag/EscapeRoom-v0")`.
gymnasium.register("beag/EscapeRoom-v0", f"{__name__}:EscapeRoomEnv")
