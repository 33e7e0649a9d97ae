"""DHRL (Lee et al. 2022): a high level picks far subgoals, and a graph of states leads to them."""

from functools import partial

import numpy as np

from beag_core.storage import State
from beag_core.tick import Tick
from beag_policy.learner import Learner
from beag_policy.replay import Replay
from beag_studies.baselines.distance import StepCritic
from beag_studies.baselines.guide import Baseline, GuideSetup
from beag_studies.baselines.high_level import HighLevel, HighLevelSteps
from beag_studies.baselines.landmarks import Landmarks, Steps, farthest_points
from beag_studies.baselines.settings import DhrlSettings, GraphSettings

_NEAREST_SLACK = 1.2  # a node keeps its edges up to this times its shortest, however long
_OFF_GRAPH = 3  # cutoffs


def trusted(steps: np.ndarray, cutoff: float) -> np.ndarray:
    """`steps` [..., N] as costs: inf, unless under the cutoff or near the least in their row."""
    least = steps.min(-1, keepdims=True)
    return np.where((steps < cutoff) | (steps < _NEAREST_SLACK * least), steps, np.inf)


def build_graph(
    graph: Landmarks,
    body: np.ndarray,
    position: np.ndarray,
    steps: Steps,
    settings: GraphSettings,
) -> None:
    """Choose nodes among candidate states by farthest-point sampling under D, and join them."""
    rows = []

    def steps_from(index: int) -> np.ndarray:
        rows.append(steps(body[index], position))
        return rows[-1]

    nodes = farthest_points(steps_from, settings.nodes, settings.near, settings.nodes // 10)
    between = np.array(rows, float)[:, nodes]
    np.fill_diagonal(between, np.inf)
    graph.connect(body[nodes], position[nodes], trusted(between, settings.cutoff))


def route(
    graph: Landmarks, first_leg: np.ndarray, last_leg: np.ndarray, direct: float, cutoff: float
) -> tuple[list[int], list[float]]:
    """The nodes on the way to a subgoal and the steps allowed for each, given the steps [N] to
    each node, from each node on, and straight there. With no path, it goes by the reachable node
    nearest to the subgoal."""
    entry = trusted(first_leg, cutoff)
    if not np.isfinite(entry).any():
        return [], []
    through = entry[:, None] + graph.total
    arrival = through.min(0)
    costs = arrival + np.where(last_leg < cutoff, last_leg, np.inf)
    if direct < cutoff and direct <= costs.min():
        return [], []
    if not np.isfinite(costs).any():
        costs = np.where(np.isfinite(arrival), last_leg, np.inf)
    last = int(costs.argmin())
    nodes = graph.path(int(through[:, last].argmin()), last)
    return nodes, [float(first_leg[nodes[0]]), *graph.costs[nodes[:-1], nodes[1:]].tolist()]


class Dhrl(Baseline[DhrlSettings]):
    def __init__(self, setup: GuideSetup, settings: DhrlSettings) -> None:
        super().__init__(setup, settings)
        self.distance = StepCritic(setup, settings.distance, self.rng)
        self.high = HighLevel(setup, settings.high, self.rng)
        self.parts |= {"distance": self.distance, "high": self.high}

    def lead(self, tick: Tick) -> np.ndarray:
        for robot, journey in enumerate(self.journeys):
            if "goal" not in journey:
                journey["goal"] = self._episode_goal(tick.observation[robot], tick.goal[robot])
            if tick.index >= journey.get("until", 0):
                self._choose(tick, robot)
            points, allowed = journey["points"], journey["allowed"]
            if allowed and (
                tick.index - journey["since"] > allowed[0]
                or self.setup.spec.space.reached(tick.position[robot], points[0])
            ):
                del points[0], allowed[0]
                journey["since"] = tick.index
        return np.array([journey["points"][0] for journey in self.journeys])

    def learn(self, tick: Tick, learner: Learner) -> None:
        settings, replay = self.settings.graph, learner.replay
        self.distance.learn(tick.index, learner)
        if states := self.graph_candidates(tick.index, replay, settings):
            build_graph(self.graph, states.body, states.position, self.distance.steps, settings)
        self.high.learn(tick.index, replay, partial(self.recall, replay))

    def recall(self, replay: Replay, rows: np.ndarray) -> HighLevelSteps:
        """Goals are always relabelled. Most subgoals become the place reached; the rest are
        penalised if they were missed, and more if they lay far from the graph."""
        settings, chosen, robots = self.settings, self.high.chosen, self.setup.schedule.robots
        step, interval = chosen["step"][rows], settings.high.interval
        later = interval * self.rng.integers(1, replay.ahead(step) // interval + 1)
        position, reached, goal = (
            replay.column("position", step + robots * ahead) for ahead in (0, interval, later)
        )
        hindsight = self.rng.random(len(rows)) < settings.hindsight_share
        subgoal = np.where(hindsight[:, None], reached, chosen["subgoal"][rows])
        space = self.within(settings.reward_radii)
        reward = -1.0 * ~space.reached(reached, goal)
        missed = ~space.reached(reached, subgoal)
        reward[missed] = -settings.miss_penalty
        reward[missed & chosen["off_graph"][rows]] = -settings.off_graph_penalty
        return HighLevelSteps(position, goal, subgoal, reward, reached)

    def snapshot(self) -> State:
        return super().snapshot() | {"subgoals": self.high.subgoals()}

    def _choose(self, tick: Tick, robot: int) -> None:
        journey, graph, cutoff = self.journeys[robot], self.graph, self.settings.graph.cutoff
        [subgoal] = self.high.choose(tick.position[[robot]], np.array([journey["goal"]]))
        nodes: list[int] = []
        allowed: list[float] = []
        off_graph = False
        if graph:
            body = self.distance.body(tick.observation[[robot]])
            steps = self.distance.steps(body, np.vstack([graph.position, subgoal]))
            last_leg = self.distance.steps(graph.body, subgoal)
            nodes, allowed = route(graph, steps[:-1], last_leg, steps[-1], cutoff)
            off_graph = last_leg.min() > _OFF_GRAPH * cutoff
        self.high.remember(
            tick, np.array([robot]), subgoal=subgoal[None], off_graph=np.array([off_graph])
        )
        journey |= {
            "points": [*graph.position[nodes].tolist(), subgoal.tolist()],
            "allowed": allowed,
            "since": tick.index,
            "until": tick.index + self.settings.high.interval,
        }

    def _episode_goal(self, observation: np.ndarray, goal: np.ndarray) -> list[float]:
        """Frontier goal shifting: a goal that the graph reaches teaches nothing new."""
        settings, graph = self.settings, self.graph
        if settings.frontier_shifting and self.setup.learner and graph:
            first_leg = self.distance.steps(self.distance.body(observation[None]), graph.position)
            arrival = (trusted(first_leg, settings.graph.cutoff)[:, None] + graph.total).min(0)
            weights = np.where(np.isfinite(arrival), arrival, 0)
            if weights[self.distance.steps(graph.body, goal) < settings.graph.cutoff].any():
                node = graph.position[self.rng.choice(len(graph), p=weights / weights.sum())]
                spread = settings.frontier_radii * self.radius
                goal = node + self.rng.uniform(-spread, spread, len(node))
        point: list[float] = goal.tolist()
        return point
