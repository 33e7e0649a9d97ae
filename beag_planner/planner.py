"""Leading a batch of robots along waypoints over one shared grid."""

import copy
import math
from collections import deque
from collections.abc import Sequence
from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from beag_core.parts import StepDistance
from beag_core.schedule import random_stream
from beag_core.storage import State
from beag_core.tick import Guidance, Progress, Tick
from beag_planner.grid import Grid
from beag_planner.journey import NO_NODE, Journey
from beag_planner.memory import Memory
from beag_planner.rules import CLOSED, Rules, marked
from beag_planner.search import Search
from beag_planner.settings import PlannerSettings

_STUCK_LIMIT = 3  # failures in one spot after which the body is at fault, not the grid
_HEADWAY = 0.1  # of the waypoint's radius: less than this is not getting closer
_REMEMBERED_FAILURES = 1_000  # per episode, so that an endless one stays cheap


class Failure(NamedTuple):
    robot: int
    waypoint: list[float]
    cause: str
    count: int  # type: ignore[assignment]  # failures at this waypoint on the way to this goal


class Planner:
    """Knows the goal box, positions and outcomes, and nothing else of the world.

    `learning` writes outcomes to the grid; `exploring` also shifts reached goals. Until tick
    `idle_ticks` (the learner's random phase) it only notes where robots have been.
    """

    def __init__(
        self,
        low: Sequence[float],
        high: Sequence[float],
        goal_radius: float,
        settings: PlannerSettings | None = None,
        *,
        seed: int = 0,
        learning: bool = True,
        exploring: bool = False,
        idle_ticks: int = 0,
        rules: Rules | None = None,
        distance: StepDistance | None = None,
    ) -> None:
        self.settings = settings or PlannerSettings()
        self.goal_radius, self.learning, self.exploring = goal_radius, learning, exploring
        self._idle_ticks, self._distance = idle_ticks, distance
        self._rules = rules or Rules(self.settings)
        self._rng = random_stream(seed, "planner")
        self.grid = Grid(np.array(low, float), np.array(high, float), self.settings, self._rng)
        self._start_afresh()

    def step(self, tick: Tick) -> Guidance:
        self._tick = tick
        self._clock += 1
        self.journeys += [Journey() for _ in range(len(tick.position) - len(self.journeys))]
        idle = tick.index < self._idle_ticks
        if self.learning and not tick.paused.all():
            self._moving_ticks += 1
            self._memory.age(self._moving_ticks)
            if idle or self.settings.forgiving:
                self._memory.visit(tick.position[np.isfinite(tick.position).all(axis=1)])
        waypoints = np.nan_to_num(tick.position)
        progress = np.full(len(waypoints), Progress.IDLE)
        if not idle:
            halted = (tick.paused | tick.disabled).tolist()
            rows = zip(tick.position.tolist(), tick.episode.tolist(), halted, strict=True)
            for robot, (position, episode, is_halted) in enumerate(rows):
                if math.isfinite(sum(position)):
                    journey = self._follow(robot, position, episode, is_halted)
                    if journey.progress != Progress.IDLE:
                        waypoints[robot], progress[robot] = journey.waypoint, journey.progress
        return Guidance(waypoints, progress)

    def plan(self, robot: int = 0) -> np.ndarray:
        """The points [P, k] still ahead of a robot, from its waypoint on."""
        journey = self.journeys[robot] if robot < len(self.journeys) else Journey()
        points = [self._point(journey, node) for node in journey.route]
        return np.array(points).reshape(-1, self.grid.position.shape[1])

    def cancel(self, robot: int = 0) -> None:
        """Drop a robot's goal. It stays idle until its next episode."""
        if robot < len(self.journeys):
            self.journeys[robot] = Journey(self.journeys[robot].episode)

    def forget(self, low: Sequence[float], high: Sequence[float]) -> None:
        """Treat a box as never seen, because the world changed there."""
        self._memory.forget(np.array(low), np.array(high))

    def frozen(self) -> "Planner":
        return self.copy(learning=False)

    def copy(self, learning: bool) -> "Planner":
        """The same grid with no journeys under way, for evaluation or deployment."""
        other = copy.copy(self)
        other.grid, other._rng = copy.deepcopy((self.grid, self._rng))
        other.learning, other.exploring, other._idle_ticks = learning, False, 0
        other._distance = None
        other._start_afresh()
        return other

    def marked(self) -> np.ndarray:
        return marked(self.grid, self.settings)

    def snapshot(self) -> State:
        """Flat arrays for drawing: per node, then [E, 2] node pairs, then per robot."""
        grid = self.grid
        edges = np.stack([grid.tail, grid.head], axis=1)
        return {
            "position": grid.position.astype(np.float32),
            "spacing": grid.shortest_edge.astype(np.float32),
            "attempts": grid.attempts.copy(),
            "reached": grid.reached.copy(),
            "marked": self.marked(),
            "refined": grid.depth > 0,
            "edges": edges[grid.tail < grid.head],
            "failed_edges": edges[grid.edge_failures > 0.5],
            "plans": [self.plan(robot) for robot in range(len(self.journeys))],
            "goals": [journey.goal for journey in self.journeys],
        }

    def stats(self) -> dict[str, float]:
        return {
            "nodes": len(self.grid),
            "nodes_reached": int(self.grid.reached.sum()),
            "nodes_marked": int(self.marked().sum()),
            "refinements": self._memory.refinements,
            "waypoint_failures": self.failure_count,
        }

    def state(self) -> State:
        return {
            "grid": self.grid.state(),
            "memory": self._memory.state(),
            "journeys": [asdict(journey) for journey in self.journeys],
            "counts": [self._clock, self._moving_ticks, self.failure_count],
        }

    def restore(self, state: State) -> None:
        self.grid.restore(state["grid"])
        self._search.rebuild()
        self._memory.restore(state["memory"])
        self.journeys = [Journey(**journey) for journey in copy.deepcopy(state["journeys"])]
        self._clock, self._moving_ticks, self.failure_count = state["counts"]

    def _start_afresh(self) -> None:
        self._search = Search(self.grid, self._rules, frozen=not self.learning)
        self._memory = Memory(self.grid, self._search, self._rules, self._rng)
        self.journeys: list[Journey] = []
        self.failures: deque[Failure] = deque(maxlen=100)
        """The latest failures, for whoever reports them to pop."""
        self._clock = self._moving_ticks = self.failure_count = 0

    def _follow(self, robot: int, position: list[float], episode: int, halted: bool) -> Journey:
        journey = self.journeys[robot]
        if episode != journey.episode:
            journey = self._begin(robot, position, episode)
        if journey.progress == Progress.IDLE:
            return journey
        if halted:
            # Not the grid's fault, and the robot may be elsewhere when it moves again.
            journey.steps = journey.steps_since_closer = 0
            if math.dist(position, journey.waypoint) > journey.closest + self.settings.interval / 2:
                self._replan(robot, position)
            return journey
        at_goal = math.dist(position, journey.goal) <= self.goal_radius
        if self.settings.graph == "none":
            journey.progress = Progress.ARRIVED if at_goal else journey.progress
        elif journey.progress == Progress.ARRIVED:
            if math.dist(position, journey.goal) > max(
                self.settings.interval, 2 * self.goal_radius
            ):
                self._replan(robot, position)
        elif at_goal and journey.shifted_to == NO_NODE:
            self._arrive(robot, position)
        else:
            self._advance(robot, position)
        return journey

    def _begin(self, robot: int, position: list[float], episode: int) -> Journey:
        if self.learning and self.journeys[robot].goal:
            self._memory.end_episode(np.array(self.journeys[robot].goal))
        journey = self.journeys[robot] = Journey(episode)
        if np.isfinite(goal := self._tick.goal[robot]).all():
            journey.goal = goal.tolist()
            self._replan(robot, position)
        return journey

    def _advance(self, robot: int, position: list[float]) -> None:
        journey = self.journeys[robot]
        gap = math.dist(position, journey.waypoint)
        journey.steps += 1
        journey.steps_since_closer += 1
        if gap < journey.closest - _HEADWAY * journey.radius:
            journey.closest, journey.steps_since_closer = gap, 0
        if gap <= journey.radius:
            self._reach(robot, position)
        elif cause := self._rules.failure(journey):
            self._fail(robot, position, cause)

    def _reach(self, robot: int, position: list[float]) -> None:
        journey = self.journeys[robot]
        node = journey.route.pop(0)
        if self.learning:
            self._memory.succeed(journey.anchor, node)
        journey.before_anchor, journey.anchor = journey.anchor, node
        if node == journey.shifted_to:
            self._arrive(robot, position)
        elif not journey.route:
            # This is as near as open edges lead. Wait here, then try the closed ones again.
            journey.relaxed = True
            self._replan(robot, position)
        elif self._memory.failed_at[journey.route].max() >= journey.planned_at or (
            journey.progress == Progress.UNREACHABLE and journey.relaxed
        ):
            self._replan(robot, position)
        else:
            self._start_leg(robot, position)

    def _arrive(self, robot: int, position: list[float]) -> None:
        journey = self.journeys[robot]
        if self.learning and journey.route == [NO_NODE]:
            self._memory.clear_edge(journey.anchor, self._nearest(journey.goal))
        if self.exploring and self.settings.goal_shifting:
            start = self._anchor(journey, position)
            costs = self._search.costs_from(start, journey.failed)
            costs[start] = np.inf
            if (node := self._rules.shifted_goal(self.grid, costs)) is not None:
                journey.shifted_to, journey.goal = node, self.grid.position[node].tolist()
                self._replan(robot, position)
                return
        if journey.shifted_to != NO_NODE:
            journey.shifted_to, journey.goal = NO_NODE, self._tick.goal[robot].tolist()
            self._replan(robot, position)
            return
        journey.progress, journey.route, journey.waypoint = Progress.ARRIVED, [], journey.goal
        journey.closest = self.goal_radius

    def _fail(self, robot: int, position: list[float], cause: str) -> None:
        journey = self.journeys[robot]
        tail, head = journey.anchor, journey.route[0]
        if journey.stuck_at and math.dist(position, journey.stuck_at) < journey.radius / 2:
            journey.stuck_count += 1
        else:
            journey.stuck_at, journey.stuck_count = position, 1
        journey.failed.append([tail, head])
        count = sum(failed == head for _, failed in journey.failed)
        self.failures.append(Failure(robot, journey.waypoint, cause, count))
        self.failure_count += 1

        steps = self._tick.index * len(self.journeys)
        in_grace = self.exploring and steps < self.settings.grace_steps
        blames = self.learning and not in_grace and journey.stuck_count <= _STUCK_LIMIT
        if in_grace:
            journey.failed = journey.failed[-1:]
        if blames and head == NO_NODE:
            self._memory.fail_edge(tail, self._nearest(journey.goal), self._clock)
        elif blames:
            self._memory.fail(tail, head, self._clock)
        if self.settings.edge_evidence and self._stopped_short(journey, position):
            # It only came near its anchor, which may lie behind a thin wall. Blame that leg too.
            journey.failed.append([journey.before_anchor, tail])
            if blames:
                self._memory.fail_edge(journey.before_anchor, tail, self._clock)
            journey.anchor, journey.before_anchor = journey.before_anchor, NO_NODE
        del journey.failed[:-_REMEMBERED_FAILURES]
        if journey.shifted_to != NO_NODE and not in_grace:
            self._arrive(robot, position)
        else:
            self._replan(robot, position, via_anchor=journey.stuck_count > 1)

    def _stopped_short(self, journey: Journey, position: list[float]) -> bool:
        if NO_NODE in (journey.anchor, journey.before_anchor):
            return False
        anchor, before = self.grid.position[[journey.anchor, journey.before_anchor]]
        short = np.subtract(position, anchor)
        return bool(short @ (anchor - before) < 0 and short @ (journey.waypoint - anchor) < 0)

    def _replan(self, robot: int, position: list[float], via_anchor: bool = False) -> None:
        journey = self.journeys[robot]
        journey.progress, journey.planned_at = Progress.MOVING, self._clock
        if self.settings.graph == "none":
            journey.route = [NO_NODE]
        else:
            start = self._anchor(journey, position)
            journey.route = self._route(journey, start)
            away = math.dist(position, self.grid.position[start]) > self._memory.radius(start)
            if not journey.route or (via_anchor and away):
                journey.route.insert(0, start)
                journey.anchor = journey.before_anchor = NO_NODE
        self._start_leg(robot, position)

    def _route(self, journey: Journey, start: int) -> list[int]:
        goal = np.array(journey.goal)
        target = goal if journey.shifted_to == NO_NODE else journey.shifted_to
        route, cost = self._search.route(start, target, journey.failed)
        if cost >= CLOSED and self.learning and self.settings.refinement == "when_cut":
            while self._search.route(start, target, [])[1] >= CLOSED:
                if not self._memory.refine_cut(start, goal):
                    break
            route, cost = self._search.route(start, target, journey.failed)
        if cost < CLOSED:
            return route
        journey.progress = Progress.UNREACHABLE
        if journey.relaxed and route:
            return route
        gaps = np.linalg.norm(self.grid.position - goal, axis=1)
        gaps[self._search.costs_from(start, journey.failed) >= CLOSED] = np.inf
        return self._search.route(start, int(gaps.argmin()), journey.failed)[0]

    def _anchor(self, journey: Journey, position: list[float]) -> int:
        """The node a route starts from: the last one stood at or, failing that, a near, good one."""
        grid = self.grid
        if journey.anchor != NO_NODE:
            gap = math.dist(position, grid.position[journey.anchor])
            if gap <= grid.spacing(journey.anchor) * 1.5:
                return journey.anchor
        gaps, nodes = grid.tree.query(position, min(2 ** len(position) + 1, len(grid)))
        doubt = grid.node_failures[nodes] + ~grid.reached[nodes]
        doubt += [journey.failed.count([NO_NODE, node]) for node in nodes.tolist()]
        journey.anchor = int(nodes[(gaps * (1 + 2 * doubt)).argmin()])
        journey.before_anchor = NO_NODE
        return journey.anchor

    def _start_leg(self, robot: int, position: list[float]) -> None:
        journey = self.journeys[robot]
        node = journey.route[0]
        journey.waypoint = self._point(journey, node)
        journey.radius = self.goal_radius if node == NO_NODE else float(self._memory.radius(node))
        journey.steps = journey.steps_since_closer = 0
        journey.closest = math.dist(position, journey.waypoint)
        if self._distance is not None and journey.closest > journey.radius:
            steps = self._distance(self._tick.observation[[robot]], np.array([journey.waypoint]))
            self._memory.learn_pace(journey.anchor, node, steps[0], journey.closest)

    def _point(self, journey: Journey, node: int) -> list[float]:
        point: list[float] = journey.goal if node == NO_NODE else self.grid.position[node].tolist()
        return point

    def _nearest(self, point: list[float]) -> int:
        return int(self.grid.tree.query(point)[1])
