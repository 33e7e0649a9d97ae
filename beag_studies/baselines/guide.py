"""What all the baselines share: their place beside the learner, saving, and freezing."""

import copy
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Generic, Self, TypeVar

import numpy as np

from beag_core.parts import Guide, Stateful
from beag_core.schedule import Schedule, random_stream
from beag_core.settings import Settings
from beag_core.spaces import Space
from beag_core.spec import RobotSpec
from beag_core.storage import State
from beag_core.tick import Guidance, Progress, Tick
from beag_policy.learner import Learner
from beag_policy.replay import Replay
from beag_policy.settings import PolicySettings
from beag_studies.baselines.landmarks import Landmarks, States
from beag_studies.baselines.settings import GraphSettings

SettingsT = TypeVar("SettingsT", bound=Settings)


@dataclass(frozen=True)
class GuideSetup:
    spec: RobotSpec
    policy: PolicySettings
    schedule: Schedule
    seed: int
    learner: Learner | None
    """Without one, a guide neither learns nor explores."""

    def crosses(self, tick: int, steps: float) -> bool:
        """Whether the training steps since the random phase passed a multiple of `steps`."""
        done = (tick - self.schedule.random_ticks) * self.schedule.robots
        return done > 0 and done // steps > (done - self.schedule.robots) // steps


class Baseline(Guide, ABC, Generic[SettingsT]):
    """A subclass keeps all that it learns in `parts`, and each robot's progress in `journeys`."""

    def __init__(self, setup: GuideSetup, settings: SettingsT) -> None:
        self.setup, self.settings = setup, settings
        self.radius = setup.spec.goal_radius
        self.rng = random_stream(setup.seed, "baseline")
        self.graph = Landmarks(setup.spec.goal_size)
        self.parts: dict[str, Stateful] = {"graph": self.graph}
        self.journeys: list[dict[str, Any]] = []

    @abstractmethod
    def learn(self, tick: Tick, learner: Learner) -> None:
        """Make the updates that are due. The replay holds every tick before this one."""

    @abstractmethod
    def lead(self, tick: Tick) -> np.ndarray:
        """Waypoints [N, k]. A robot's journey is emptied when its episode changes."""

    def step(self, tick: Tick) -> Guidance:
        learner, count = self.setup.learner, len(tick.position)
        if learner and tick.index < self.setup.schedule.random_ticks:
            return Guidance(tick.position.copy(), np.full(count, Progress.IDLE))
        if learner and learner.replay.has_transitions():
            self.learn(tick, learner)
        self.journeys += [{} for _ in range(count - len(self.journeys))]
        for robot, episode in enumerate(tick.episode.tolist()):
            if self.journeys[robot].get("episode") != episode:
                self.journeys[robot] = {"episode": episode}
        arrived = self.setup.spec.space.reached(tick.position, tick.goal)
        return Guidance(self.lead(tick), np.where(arrived, Progress.ARRIVED, Progress.MOVING))

    def within(self, radii: float) -> Space:
        """The goal's space, with a tolerance of so many goal radii."""
        return replace(self.setup.spec.space, tolerance=radii * self.radius)

    def graph_candidates(self, tick: int, replay: Replay, settings: GraphSettings) -> States | None:
        """When a new graph is due, the replay states to choose its nodes from."""
        started = tick * self.setup.schedule.robots >= settings.start_steps
        if not (started and self.setup.crosses(tick, settings.rebuild_steps)):
            return None
        rows = replay.draw_rows(settings.candidates, self.rng)[0]
        return States(replay.column("body", rows), replay.column("position", rows))

    def frozen(self) -> Self:
        other = type(self)(replace(self.setup, learner=None), self.settings)
        other.restore(self.state() | {"journeys": []})
        return other

    def snapshot(self) -> State:
        """The landmarks, in the form of the planner's snapshot."""
        count = len(self.graph)
        nowhere = np.zeros(count, bool)
        return {
            "position": self.graph.position,
            "spacing": np.full(count, 4 * self.radius),
            "attempts": np.zeros(count, int),
            "reached": ~nowhere,
            "marked": nowhere,
            "refined": nowhere,
            "edges": self.graph.edges(),
            "failed_edges": np.empty((0, 2), int),
            "plans": [],
            "goals": [],
        }

    def stats(self) -> dict[str, float]:
        return {"landmarks": len(self.graph)}

    def state(self) -> State:
        return {
            "parts": {name: part.state() for name, part in self.parts.items()},
            "journeys": copy.deepcopy(self.journeys),
            "rng": self.rng.bit_generator.state,
        }

    def restore(self, state: State) -> None:
        for name, part in self.parts.items():
            part.restore(state["parts"][name])
        self.journeys = copy.deepcopy(state["journeys"])
        self.rng.bit_generator.state = state["rng"]
