"""Meta-controllers: what gives the controller its goal in each of a batch of episodes."""

from dataclasses import asdict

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
from beag_studies.escape_room.core import EPISODE_STEPS, EscapeRooms
from beag_studies.escape_room.encoder import META_FEATURES, encode_for_meta
from beag_studies.escape_room.ppo import Ppo, RecurrentNetwork, Sequences
from beag_studies.escape_room.saving import arrays_state, restore_arrays
from beag_studies.escape_room.settings import MetaSettings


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

    def give_up(self) -> np.ndarray:
        """Between rollouts: the episodes [N] that it ends, since they are getting nowhere."""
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
    """The meta-controller of the paper's pseudocode: a policy over goals.

    It sees the observation whenever a goal ends, and never the graph. With a `learner`, whole
    episodes of its choices are its training sequences. It is paid at the exit and, unlike the
    paper's, for each goal that is reached.
    """

    _SAVED = ("goals", "_memory", "_deadline", "_choices", "_active")

    def __init__(
        self,
        rooms: EscapeRooms,
        network: RecurrentNetwork,
        settings: MetaSettings,
        rng: np.random.Generator,
        learner: Ppo | None = None,
    ) -> None:
        super().__init__(rooms)
        self.network, self.settings, self.rng, self.learner = network, settings, rng, learner
        self._memory = network.blank_memory(rooms.count)
        self._deadline = np.zeros(rooms.count, np.intp)
        self._choices = np.zeros(rooms.count, np.intp)
        self._active = np.zeros(rooms.count, bool)
        most_choices = EPISODE_STEPS // settings.patience + 2 * len(rooms.graph.rooms) + 2
        self._log = Sequences.blank(most_choices, rooms.count, META_FEATURES)
        self._finished: list[Sequences] = []

    def begin(self, episodes: np.ndarray) -> None:
        self._memory[episodes], self._choices[episodes], self._active[episodes] = 0, 0, True
        log = self._log
        log.valid[:, episodes] = log.ends[:, episodes] = log.rewards[:, episodes] = 0
        self._choose(episodes)

    def advance(self, achieved: np.ndarray) -> np.ndarray:
        rooms = self.rooms
        ended: np.ndarray = self._active & ((achieved != NOTHING) | (rooms.steps >= self._deadline))
        reached = np.flatnonzero(ended & (achieved == self.goals))
        self._log.rewards[self._choices[reached] - 1, reached] = self.settings.goal_reward
        stopped = self._active & ~rooms.running
        # One more choice after an episode's last step gives the value to bootstrap from.
        self._choose(np.flatnonzero(ended | stopped))
        if stopped.any():
            self._finish(np.flatnonzero(stopped))
        return ended

    def give_up(self) -> np.ndarray:
        latest = self._choices - 1  # still under way, so it only gives the value to bootstrap from
        recent = np.arange(len(self._log.rewards))[:, None] >= latest - self.settings.tries
        missed = ~np.any(self._log.rewards * recent, axis=0)
        lost: np.ndarray = self._active & (latest >= self.settings.tries) & missed
        if len(episodes := np.flatnonzero(lost)):
            self._log.valid[latest[episodes], episodes] = False
            self._finish(episodes)
        return lost

    def state(self) -> State:
        """Of a meta-controller in training. Its learner shares its random stream."""
        assert self.learner is not None
        return super().state() | {
            "log": asdict(self._log),
            "finished": [asdict(part) for part in self._finished],
            "learner": self.learner.state(),
        }

    def restore(self, state: State) -> None:
        assert self.learner is not None
        super().restore(state)
        restore_arrays(self._log, vars(self._log), state["log"])
        self._finished = [Sequences(**part) for part in state["finished"]]
        self.learner.restore(state["learner"])

    def _choose(self, episodes: np.ndarray) -> None:
        if not len(episodes):
            return
        features, menu = encode_for_meta(self.rooms.observe(episodes))
        actions, log_chances, values, self._memory[episodes] = self.network.act(
            features, self._memory[episodes], self.rng
        )
        log, at = self._log, (self._choices[episodes], episodes)
        log.features[at], log.actions[at], log.log_chances[at] = features, actions, log_chances
        log.values[at], log.valid[at] = values, self.rooms.running[episodes]
        self._choices[episodes] += 1
        self._deadline[episodes] = self.rooms.steps[episodes] + self.settings.patience
        going_on = self.rooms.running[episodes]
        self.goals[episodes[going_on]] = menu[going_on, actions[going_on]]

    def _finish(self, episodes: np.ndarray) -> None:
        self._active[episodes] = False
        if self.learner is None:
            return
        last = (self._choices[episodes] - 2, episodes)
        escaped = self._log.ends[last] = self.rooms.escaped[episodes]
        self._log.rewards[last] = np.where(escaped, 1, self._log.rewards[last])
        self._finished.append(self._log.select(episodes))
        if sum(part.valid.sum() for part in self._finished) >= self.settings.batch:
            batch, self._finished = Sequences.joined(self._finished), []
            self.learner.update(batch, self.network.blank_memory(batch.valid.shape[1]))
