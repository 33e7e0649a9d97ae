"""HIGL (Kim et al. 2021): HIRO, with subgoals pulled towards planned landmarks in training."""

import numpy as np

from beag_core.tick import Tick
from beag_policy.learner import Learner
from beag_policy.replay import Replay
from beag_policy.td3 import Actor, Pull
from beag_studies.baselines.distance import StepCritic
from beag_studies.baselines.embeddings import ADJACENT, APART, Adjacency, Novelty
from beag_studies.baselines.guide import GuideSetup
from beag_studies.baselines.hiro import Hiro
from beag_studies.baselines.landmarks import States, cut, first_landmarks
from beag_studies.baselines.ring import RingBuffer
from beag_studies.baselines.settings import HiglSettings

_PLANS = 512  # states planned from at each rebuild; the actor's updates draw from them
_PAIRS = 20_000  # of positions, behind each fit of the adjacency network


def shifted(position: np.ndarray, landmark: np.ndarray, length: float) -> np.ndarray:
    """The points [B, k] that lie `length` from each position towards its landmark, or at it."""
    offset = landmark - position
    distance = np.linalg.norm(offset, axis=1, keepdims=True)
    points: np.ndarray = position + offset * np.minimum(1, length / distance.clip(1e-9))
    return points


class Higl(Hiro[HiglSettings]):
    def __init__(self, setup: GuideSetup, settings: HiglSettings) -> None:
        super().__init__(setup, settings)
        self.distance = StepCritic(setup, settings.distance, self.rng)
        self.adjacency = Adjacency(setup, settings.cell_radii * self.radius, self.rng)
        body = self.distance.body(np.zeros((1, setup.spec.observation_size)))
        self.novelty = Novelty(setup, body.shape[1], self.rng)
        self.plans = RingBuffer(_PLANS)
        self.parts |= {
            "distance": self.distance,
            "adjacency": self.adjacency,
            "novelty": self.novelty,
            "plans": self.plans,
        }

    def learn(self, tick: Tick, learner: Learner) -> None:
        graph = self.settings.graph
        self.distance.learn(tick.index, learner)
        if self.setup.crosses(tick.index, graph.rebuild_steps) and self.high.chosen:
            self._learn_embeddings(learner.replay)
            if states := self.graph_candidates(tick.index, learner.replay, graph):
                self._rebuild(states.thinned(graph.nodes))
            self._plan(learner.replay)
        self.high.td3.extra_actor_loss = self.landmark_loss if self.plans else None
        super().learn(tick, learner)

    def landmark_loss(self, actor: Actor) -> Pull:
        """The mean of how far each subgoal is from being adjacent to its planned point."""
        high = self.high
        rows = self.rng.integers(len(self.plans), size=self.settings.high.batch_size)
        position, goal, point = (self.plans[name][rows] for name in ("position", "goal", "point"))
        inputs = high.inputs(position, goal)
        subgoal = high.origin(position) + actor(inputs) * high.scale
        gap, slope = self.adjacency.gap(point, subgoal)
        weight = self.settings.landmark_weight / high.policy.value_scale / len(rows)
        return Pull(inputs, weight * (gap > (ADJACENT + APART) / 2)[:, None] * slope * high.scale)

    def _learn_embeddings(self, replay: Replay) -> None:
        settings, robots = self.settings, self.setup.schedule.robots
        rows, ahead = replay.draw_rows(_PAIRS, self.rng)
        longest = max(1, (settings.high.interval - 1) // 2)
        later = rows + robots * np.minimum(ahead, self.rng.integers(1, longest + 1, _PAIRS))
        self.adjacency.fit(replay.column("position", np.stack([rows, later], 1)))
        steps = replay.ticks * robots
        fresh = np.arange(max(0, steps - settings.graph.rebuild_steps), steps)
        body, position = replay.column("body", fresh), replay.column("position", fresh)
        self.novelty.fit(body)
        self.novelty.offer(
            body, position, settings.novel_nodes, settings.novelty_radii * self.radius
        )

    def _rebuild(self, spread: States) -> None:
        nodes = States(
            np.concatenate([spread.body, self.novelty.body]),
            np.concatenate([spread.position, self.novelty.position]),
        )
        self.graph.connect_all(nodes, self.distance.steps, self.settings.graph.cutoff)

    def _plan(self, replay: Replay) -> None:
        """Until there is a graph, the point for each state is its own position."""
        settings, graph, steps = self.settings.graph, self.graph, self.distance.steps
        rows = self.rng.integers(len(self.high.chosen), size=_PLANS)
        step, goal = self.high.chosen["step"][rows], self.high.chosen["goal"][rows]
        body, position = replay.column("body", step), replay.column("position", step)
        point = position.astype(float)
        if graph:
            goals, which = np.unique(goal, axis=0, return_inverse=True)
            last_legs = cut(steps(graph.body, goals[:, None]), settings.cutoff)
            remaining = np.array([graph.towards(leg)[0] for leg in last_legs])[which.ravel()]
            first_leg = steps(body[:, None], graph.position)
            node = first_landmarks(
                first_leg, remaining, steps(body, goal), settings.cutoff, settings.near
            )
            landmark = np.where(node[:, None] < 0, goal, graph.position[node])
            point = shifted(position, landmark, self.settings.shift_radii * self.radius)
        self.plans.add(position=position, goal=goal, point=point)
