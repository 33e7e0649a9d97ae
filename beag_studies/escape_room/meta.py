"""Meta-controllers: what gives the controller its goal in each of a batch of episodes."""

import numpy as np

from beag_core.storage import State
from beag_studies.escape_room.cells import (
    COLOUR_BITS,
    EXIT,
    KEY,
    KIND_BITS,
    LOCKED,
    NOTHING,
)
from beag_studies.escape_room.core import EscapeRooms
from beag_studies.escape_room.encoder import encode_for_meta
from beag_studies.escape_room.ppo import RecurrentNetwork
from beag_studies.escape_room.saving import arrays_state, restore_arrays


class NoGoals:
    """For flat agents, and the interface of the others."""

    _SAVED: tuple[str, ...] = ("goals",)

    def __init__(self, rooms: EscapeRooms) -> None:
        self.rooms = rooms
        self.goals = np.full(rooms.count, NOTHING, np.uint8)

    def begin(self, episodes: np.ndarray) -> None:
        """Give the numbered episodes, just reset, their first goal."""

    def advance(self, achieved: np.ndarray) -> np.ndarray:
        """Take in what a step `achieved` [N]. Returns where the goal came to an end [N]."""
        return np.zeros(self.rooms.count, bool)

    def state(self) -> State:
        return arrays_state(self, self._SAVED)

    def restore(self, state: State) -> None:
        restore_arrays(self, self._SAVED, state)


class DepthFirstGoals(NoGoals):
    """The paper's fixed meta-controller: a random depth-first path through the graph.

    It knows the graph and the colours, but no positions, and it walks into dead ends. After a
    key that it did not ask for, it goes on from that key, which cannot be put down.
    """

    _SAVED = ("goals", "_exit_open")

    def __init__(self, rooms: EscapeRooms, rng: np.random.Generator) -> None:
        super().__init__(rooms)
        self.rng = rng
        self._untried: list[list[int]] = [[] for _ in range(rooms.count)]  # stacks of keys
        self._exit_open = np.zeros(rooms.count, bool)

    def begin(self, episodes: np.ndarray) -> None:
        for episode in episodes:
            self._untried[episode], self._exit_open[episode] = [], False
            self.goals[episode] = self._enter(episode, 0)

    def advance(self, achieved: np.ndarray) -> np.ndarray:
        for episode in np.flatnonzero(achieved).tolist():
            kind, colour = achieved[episode] & KIND_BITS, achieved[episode] & COLOUR_BITS
            if kind == KEY:
                self._untried[episode].remove(achieved[episode])
                self.goals[episode] = LOCKED + colour
            elif kind == LOCKED:
                room = self.rooms.colours[episode].tolist().index(colour) + 1
                self.goals[episode] = self._enter(episode, room)
        ended: np.ndarray = achieved != NOTHING
        return ended

    def state(self) -> State:
        untried = [list(map(int, keys)) for keys in self._untried]
        return super().state() | {"untried": untried, "rng": self.rng.bit_generator.state}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._untried = [list(keys) for keys in state["untried"]]
        self.rng.bit_generator.state = state["rng"]

    def _enter(self, episode: int, room: int) -> int:
        graph, colours = self.rooms.graph, self.rooms.colours[episode]
        keys = [KEY + colours[door - 1] for door, at in graph.key_rooms.items() if at == room]
        self.rng.shuffle(keys)
        self._untried[episode] += keys
        self._exit_open[episode] |= room == graph.exit_room
        return EXIT if self._exit_open[episode] else self._untried[episode][-1]


class LearnedGoals(NoGoals):
    """The meta-controller of a stored `hippo-learned` run, which can only be evaluated.

    It sees the observation whenever a goal ends, and never the graph.
    """

    def __init__(
        self, rooms: EscapeRooms, network: RecurrentNetwork, patience: int, rng: np.random.Generator
    ) -> None:
        super().__init__(rooms)
        self.network, self.patience, self.rng = network, patience, rng
        self._memory = network.blank_memory(rooms.count)
        self._deadline = np.zeros(rooms.count, np.intp)
        self._active = np.zeros(rooms.count, bool)

    def begin(self, episodes: np.ndarray) -> None:
        self._memory[episodes], self._active[episodes] = 0, True
        self._choose(episodes)

    def advance(self, achieved: np.ndarray) -> np.ndarray:
        rooms = self.rooms
        ended: np.ndarray = self._active & ((achieved != NOTHING) | (rooms.steps >= self._deadline))
        self._choose(np.flatnonzero(ended | (self._active & ~rooms.running)))
        self._active &= rooms.running
        return ended

    def _choose(self, episodes: np.ndarray) -> None:
        if not len(episodes):
            return
        features, menu = encode_for_meta(self.rooms.observe(episodes))
        actions, _, _, self._memory[episodes] = self.network.act(
            features, self._memory[episodes], self.rng
        )
        self._deadline[episodes] = self.rooms.steps[episodes] + self.patience
        self.goals[episodes] = menu[np.arange(len(episodes)), actions]
