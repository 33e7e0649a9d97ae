"""PIG (Kim et al. 2023): a landmark planner, which the policy also learns to imitate."""

import numpy as np

from beag_core.storage import State
from beag_core.tick import Tick
from beag_policy.learner import Learner
from beag_policy.td3 import Actor, Pull
from beag_studies.baselines.distance import StepCritic
from beag_studies.baselines.guide import Baseline, GuideSetup
from beag_studies.baselines.landmarks import cut, first_landmarks
from beag_studies.baselines.ring import RingBuffer
from beag_studies.baselines.settings import PigSettings

_PATH_NODES = 10  # stored with each step; shorter paths are padded with the goal
_PATHS, _BATCH = 10_000, 32
_LOSS_STEPS = 100  # L is a running mean over about this many actor updates


def skipped_nodes(chance: float, most: int, rng: np.random.Generator | None) -> int:
    """Skip with `chance`, again and again, until a draw fails. Without `rng`: the median count."""
    count = 0
    while count < most and (rng.random() < chance if rng else chance ** (count + 1) >= 0.5):
        count += 1
    return count


class Pig(Baseline[PigSettings]):
    def __init__(self, setup: GuideSetup, settings: PigSettings) -> None:
        super().__init__(setup, settings)
        self.distance = StepCritic(setup, settings.distance, self.rng)
        self.paths = RingBuffer(max(_PATHS, setup.schedule.robots))
        self.parts |= {"distance": self.distance, "paths": self.paths}
        self.imitation: float | None = None
        """L: the recent self-imitation loss, in the robot's own unit squared."""

    def lead(self, tick: Tick) -> np.ndarray:
        waypoints, learning = tick.goal.copy(), self.setup.learner is not None
        robots = np.arange(len(waypoints))
        if learning:
            robots = robots[self.rng.random(len(robots)) < self.settings.planning_share]
        if not self.graph or not len(robots):
            return waypoints
        body = self.distance.body(tick.observation[robots])
        paths = self._plan(robots, body, tick.goal[robots])
        chance = (
            0.0 if self.imitation is None else self.settings.skipping / (self.imitation + 1e-12)
        )
        for robot, path in zip(robots, paths, strict=True):
            skipped = skipped_nodes(min(1, chance), len(path) - 1, self.rng if learning else None)
            waypoints[robot] = path[skipped]
        if learning:
            padded = [path.take(range(_PATH_NODES), 0, mode="clip") for path in paths]
            goal_first = np.concatenate([tick.goal[robots, None], padded], 1)
            lengths = np.array([len(path) - 1 for path in paths])
            self.paths.add(body=body, path=goal_first.astype(np.float32), nodes=lengths)
        return waypoints

    def learn(self, tick: Tick, learner: Learner) -> None:
        settings = self.settings.graph
        self.distance.learn(tick.index, learner)
        if states := self.graph_candidates(tick.index, learner.replay, settings):
            nodes = states.thinned(settings.nodes)
            self.graph.connect_all(nodes, self.distance.steps, settings.cutoff)
            self.journeys = []
        learner.td3.extra_actor_loss = self.imitation_loss if self.paths else None

    def imitation_loss(self, actor: Actor) -> Pull:
        """λ × L: the action for the goal should match those for the nodes on the way to it."""
        assert self.setup.learner is not None
        features = self.setup.learner.features
        is_stride = features.choices != len(features.action_scale)  # which has no unit
        unit = 1 if is_stride else features.action_scale
        rows = self.rng.integers(len(self.paths), size=_BATCH)
        body = self.paths["body"][rows].repeat(_PATH_NODES + 1, 0)
        actor_input, view = features.aim(body, self.paths["path"][rows].reshape(len(body), -1))
        action = features.from_view(actor(actor_input), view) * unit
        action = action.reshape(_BATCH, _PATH_NODES + 1, -1)
        is_node = np.arange(_PATH_NODES) < self.paths["nodes"][rows, None]
        errors = (action[:, :1] - action[:, 1:]) * is_node[..., None]
        terms = max(int(is_node.sum()), 1) * errors.shape[2]
        if is_node.any():
            loss = float(np.square(errors).sum()) / terms
            before = loss if self.imitation is None else self.imitation
            self.imitation = before + (loss - before) / _LOSS_STEPS
        weight = self.settings.imitation_weight / self.setup.policy.value_scale
        slope = weight * 2 / terms * errors.sum(1) * unit
        goals = slice(None, None, _PATH_NODES + 1)  # only the action for the goal is pulled
        return Pull(
            actor_input[goals], features.slope_in_view(slope, None if view is None else view[goals])
        )

    def stats(self) -> dict[str, float]:
        return super().stats() | {"imitation_loss": self.imitation or 0.0}

    def state(self) -> State:
        return super().state() | {"imitation": self.imitation}

    def restore(self, state: State) -> None:
        super().restore(state)
        self.imitation = state["imitation"]

    def _plan(self, robots: np.ndarray, body: np.ndarray, goal: np.ndarray) -> list[np.ndarray]:
        """For each robot, the landmarks ahead and then its goal, [P, k]."""
        settings, graph = self.settings.graph, self.graph
        journeys = [self.journeys[robot] for robot in robots]
        for journey, own in zip(journeys, goal, strict=True):
            if "remaining" not in journey:
                last_leg = cut(self.distance.steps(graph.body, own), settings.cutoff)
                journey["remaining"], journey["exit"] = graph.towards(last_leg)
        nodes = np.broadcast_to(graph.position, (len(goal), *graph.position.shape))
        steps = self.distance.steps(body[:, None], np.concatenate([nodes, goal[:, None]], 1))
        remaining = np.array([journey["remaining"] for journey in journeys])
        first = first_landmarks(
            steps[:, :-1], remaining, steps[:, -1], settings.cutoff, settings.near
        )
        return [
            np.vstack(
                [graph.position[graph.path(node, own["exit"][node]) if node >= 0 else []], end]
            )
            for node, own, end in zip(first.tolist(), journeys, goal, strict=True)
        ]
