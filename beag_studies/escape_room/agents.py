"""The agents. They share one controller, and differ in its goals and its reward."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import nn

from beag_core.storage import State
from beag_studies.escape_room.cells import EXIT, GOAL_CODES, GOALS, NOTHING
from beag_studies.escape_room.core import Action, EscapeRooms
from beag_studies.escape_room.encoder import FEATURES, META_FEATURES, encode
from beag_studies.escape_room.graph import Graph
from beag_studies.escape_room.meta import DepthFirstGoals, LearnedGoals, NoGoals
from beag_studies.escape_room.ppo import Ppo, RecurrentNetwork, Sequences
from beag_studies.escape_room.saving import arrays_state, restore_arrays
from beag_studies.escape_room.settings import AgentName, EscapeRoomSettings

EVALUATION_STREAMS = 2  # layouts and actions


@dataclass(frozen=True)
class Recipe:
    goals: Literal["none", "depth-first", "learned"]
    paid_for: Literal["nothing", "exit", "anything", "goal"]


RECIPES: dict[AgentName, Recipe] = {
    "random": Recipe("none", "nothing"),
    "ppo": Recipe("none", "exit"),
    "ppo-bonus": Recipe("none", "anything"),
    "ppo-sketch": Recipe("depth-first", "exit"),
    "hippo": Recipe("depth-first", "goal"),
    "hippo-learned": Recipe("learned", "goal"),
}


class Agent(nn.Module):
    def __init__(self, settings: EscapeRoomSettings, rng: np.random.Generator) -> None:
        super().__init__()
        self.settings, self.recipe = settings, RECIPES[settings.agent]
        self.learns = self.recipe.paid_for != "nothing"
        self.controller = RecurrentNetwork(FEATURES, len(Action), settings.ppo.hidden, rng)
        if self.recipe.goals == "learned":
            self.meta = RecurrentNetwork(META_FEATURES, len(GOALS), settings.meta.ppo.hidden, rng)

    def state(self) -> State:
        return {name: weights.numpy().copy() for name, weights in self.state_dict().items()}

    def restore(self, state: State) -> None:
        shapes = {name: weights.shape for name, weights in state.items()}
        if shapes != {name: weights.shape for name, weights in self.state().items()}:
            raise ValueError("it holds the agent of other settings")
        self.load_state_dict({name: torch.tensor(weights) for name, weights in state.items()})

    def goals_for(self, rooms: EscapeRooms, rng: np.random.Generator) -> NoGoals:
        """A meta-controller that has given each of `rooms` its first goal."""
        meta = NoGoals(rooms)
        if self.recipe.goals == "depth-first":
            meta = DepthFirstGoals(rooms, rng)
        elif self.recipe.goals == "learned":
            meta = LearnedGoals(rooms, self.meta, self.settings.meta.patience, rng)
        meta.begin(np.arange(rooms.count))
        return meta

    def evaluate(self, graph: Graph, episodes: int, rng: np.random.Generator) -> dict[str, float]:
        """Sample actions on fresh layouts. A failed episode counts at its full length."""
        layout_rng, rng = rng.spawn(EVALUATION_STREAMS)
        rooms = EscapeRooms(graph, episodes, layout_rng)
        meta = self.goals_for(rooms, rng)
        memory = self.controller.blank_memory(episodes)
        actions = np.zeros(episodes, np.intp)
        while len(live := np.flatnonzero(rooms.running)):
            if self.learns:
                features = encode(rooms.observe(live), GOAL_CODES[meta.goals[live]])
                actions[live], _, _, memory[live] = self.controller.act(features, memory[live], rng)
            else:
                actions = rng.integers(len(Action), size=episodes)
            meta.advance(rooms.step(actions))
        return {
            "success": float(rooms.escaped.mean()),
            "episode_length": float(rooms.steps.mean()),
            "episodes": episodes,
        }


class Trainer:
    """Collects a rollout and learns from it, over and over."""

    _PARTS = ("agent", "rooms", "meta", "learner")

    def __init__(self, agent: Agent, graph: Graph, rng: np.random.Generator) -> None:
        layout_rng, meta_rng, self.rng = rng.spawn(3)
        self.agent, settings = agent, agent.settings
        self.rooms = EscapeRooms(graph, settings.environments, layout_rng)
        self.meta = agent.goals_for(self.rooms, meta_rng)
        self.learner = Ppo(agent.controller, settings.ppo, self.rng)
        self.memory = agent.controller.blank_memory(settings.environments)
        self.batch = Sequences.blank(settings.rollout, settings.environments, FEATURES)
        self.steps = 0

    def advance(self) -> None:
        # Episodes restart only between rollouts. No sequence then spans two, so the whole of it
        # goes through the LSTM in one call, and one cut by the time limit keeps its last view.
        finished = np.flatnonzero(~self.rooms.running)
        self.rooms.reset(finished)
        self.meta.begin(finished)
        self.memory[finished] = 0
        first_memory = self.memory
        self._collect()
        self.learner.anneal(max(0.0, 1 - self.steps / self.agent.settings.steps))
        self.steps += int(self.batch.valid.sum())
        self.learner.update(self.batch, first_memory)

    def state(self) -> State:
        """Between rollouts. The batch is left out, since the next rollout overwrites all of it."""
        parts = {name: getattr(self, name).state() for name in self._PARTS}
        return parts | arrays_state(self, ["memory"]) | {"steps": self.steps}

    def restore(self, state: State) -> None:
        for name in self._PARTS:
            getattr(self, name).restore(state[name])
        restore_arrays(self, ["memory"], state)
        self.steps = int(state["steps"])

    def _collect(self) -> None:
        batch, controller = self.batch, self.agent.controller
        for t in range(len(batch.valid)):
            batch.features[t], batch.valid[t] = self._features(), self.rooms.running
            batch.actions[t], batch.log_chances[t], batch.values[t], self.memory = controller.act(
                batch.features[t], self.memory, self.rng
            )
            batch.rewards[t], batch.ends[t] = self._step(batch.actions[t])
        batch.values[-1] = controller.act(self._features(), self.memory, self.rng)[2]

    def _features(self) -> np.ndarray:
        return encode(self.rooms.observe(), GOAL_CODES[self.meta.goals])

    def _step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The controller's reward, and where its return ends."""
        goals = self.meta.goals.copy()
        achieved = self.rooms.step(actions)
        goal_ended = self.meta.advance(achieved)
        escaped = achieved == EXIT
        match self.agent.recipe.paid_for:
            case "goal":
                # Were the return to run on, a wrong key would pay through the door it opens.
                return achieved == goals, goal_ended
            case "anything":
                return achieved != NOTHING, escaped
            case _:
                return escaped, escaped
