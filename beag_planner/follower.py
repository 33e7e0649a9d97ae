"""Following waypoints: when one is reached, when it has failed, and what comes next."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from beag_core.parts import StepDistance
from beag_core.spaces import Space
from beag_core.tick import Progress, Tick
from beag_planner.grid import Grid
from beag_planner.journey import NO_NODE, Journey
from beag_planner.memory import Memory
from beag_planner.router import Router
from beag_planner.rules import Rules
from beag_planner.search import Search

_STUCK_LIMIT = 3  # failures in one spot after which the body is at fault, not the grid
_HEADWAY = 0.1  # of the waypoint's radius: less than this is not getting closer
_REMEMBERED_LEGS = 1_000  # per episode, so that an endless one stays cheap


class Failure(NamedTuple):
    robot: int
    waypoint: list[float]
    cause: str
    count: int  # type: ignore[assignment]  # failures at this waypoint on the way to this goal


class Follower:
    """Serves a batch of journeys. Its owner sets `tick`, `journeys` and `clock` each round."""

    tick: Tick
    journeys: list[Journey]
    pace: float = 1

    def __init__(
        self,
        grid: Grid,
        search: Search,
        memory: Memory,
        rules: Rules,
        space: Space,
        learning: bool,
        exploring: bool,
        distance: StepDistance | None,
    ) -> None:
        self._grid, self._search, self._memory, self._rules = grid, search, memory, rules
        self._settings, self._space, self._goal_radius = rules.settings, space, space.tolerance
        self._learning, self._exploring, self._distance = learning, exploring, distance
        self._spreads = exploring and rules.settings.claim_cost > 1
        refines = learning and rules.settings.refinement in ("when_cut", "before_retry")
        self._router = Router(grid, search, memory if refines else None)
        self.failures: deque[Failure] = deque(maxlen=100)
        self.clock = self.failure_count = 0

    def follow(self, journey: Journey, position: list[float], halted: bool) -> None:
        """Bring a journey that has a goal up to date with where its robot now is."""
        if halted:
            # Not the grid's fault, and the robot may be elsewhere when it moves again.
            journey.steps = journey.steps_since_closer = 0
            if (
                math.dist(position, journey.waypoint)
                > journey.closest + self._settings.interval / 2
            ):
                self.replan(journey, position)
            return
        away = math.dist(position, journey.goal)
        if self._settings.graph == "none":
            if self._space.reached(position, journey.goal):
                journey.progress = Progress.ARRIVED
        elif journey.progress == Progress.ARRIVED:
            if away > max(self._settings.interval, 2 * self._goal_radius):
                self.replan(journey, position)
        elif away <= self._goal_radius and journey.shifted_to == NO_NODE:
            self._arrive(journey, position)
        else:
            self._advance(journey, position)

    def _advance(self, journey: Journey, position: list[float]) -> None:
        gap = math.dist(position, journey.waypoint)
        journey.steps += self.pace
        journey.steps_since_closer += self.pace
        if gap < journey.closest - _HEADWAY * journey.radius:
            journey.closest, journey.steps_since_closer = gap, 0
        if gap <= journey.radius:
            self._reach(journey, position)
        elif cause := self._rules.failure(journey):
            self._fail(journey, position, cause)

    def _reach(self, journey: Journey, position: list[float]) -> None:
        node = journey.route.pop(0)
        if self._learning:
            self._memory.succeed(journey.anchor, node)
            if self._settings.unproven_cost > 1:
                journey.walked = [*journey.walked[-_REMEMBERED_LEGS:], [journey.anchor, node]]
        journey.before_anchor, journey.anchor = journey.anchor, node
        if node == journey.shifted_to:
            self._arrive(journey, position)
        elif not journey.route:
            # This is as near as open edges lead. Wait here, then try the closed ones again.
            journey.relaxed = True
            self.replan(journey, position)
        elif (
            self._memory.failed_at[journey.route].max() >= journey.planned_at
            or (journey.progress == Progress.UNREACHABLE and journey.relaxed)
            or (self._spreads and journey.claim(self._grid) is not None)  # others may have moved on
        ):
            self.replan(journey, position)
        else:
            self._start_leg(journey, position)

    def _arrive(self, journey: Journey, position: list[float]) -> None:
        if self._learning and journey.route == [NO_NODE]:
            self._memory.clear_edge(journey.anchor, self._grid.nearest(journey.goal))
        if journey.shifted_to == NO_NODE:
            self._memory.prove(journey.walked)
        journey.walked = []
        if self._learning and not self._exploring:
            self._memory.bypass(journey.failed)
        if self._exploring and self._settings.goal_shifting:
            start = self._router.anchor(journey, position)
            costs = self._search.costs_from(start, journey.failed)
            costs[start] = np.inf
            if (node := self._rules.shifted_goal(self._grid, costs)) is not None:
                journey.shifted_to, journey.goal = node, self._grid.position[node].tolist()
                self.replan(journey, position)
                return
        if journey.shifted_to != NO_NODE:
            journey.shifted_to, journey.goal = NO_NODE, self.tick.goal[journey.robot].tolist()
            self.replan(journey, position)
            return
        journey.progress, journey.route, journey.waypoint = Progress.ARRIVED, [], journey.goal
        journey.closest = self._goal_radius

    def _fail(self, journey: Journey, position: list[float], cause: str) -> None:
        tail, head = journey.anchor, journey.route[0]
        if journey.stuck_at and math.dist(position, journey.stuck_at) < journey.radius / 2:
            journey.stuck_count += 1
        else:
            journey.stuck_at, journey.stuck_count = position, 1
        journey.failed.append([tail, head])
        count = sum(failed == head for _, failed in journey.failed)
        self.failures.append(Failure(journey.robot, journey.waypoint, cause, count))
        self.failure_count += 1

        steps = self.tick.index * len(self.tick.position)
        in_grace = self._exploring and (
            steps < self._settings.grace_steps
            or self._grid.successes.sum() < self._settings.grace_waypoints
        )
        blames = self._learning and not in_grace and journey.stuck_count <= _STUCK_LIMIT
        if in_grace:
            journey.failed = journey.failed[-1:]
        if blames and head == NO_NODE:
            self._memory.fail_edge(tail, self._grid.nearest(journey.goal), self.clock)
        elif blames:
            self._memory.fail(tail, head, self.clock)
        if self._settings.edge_evidence and self._stopped_short(journey, position):
            # It only came near its anchor, which may lie behind a thin wall. Blame that leg too.
            journey.failed.append([journey.before_anchor, tail])
            if blames:
                self._memory.fail_edge(journey.before_anchor, tail, self.clock)
            journey.anchor, journey.before_anchor = journey.before_anchor, NO_NODE
        del journey.failed[:-_REMEMBERED_LEGS]
        if journey.shifted_to != NO_NODE and not in_grace:
            self._arrive(journey, position)
        else:
            self.replan(journey, position, via_anchor=journey.stuck_count > 1)

    def _claimed(self, journey: Journey) -> list[int]:
        """The nodes that the other robots of a training are on their way to try."""
        if not self._spreads:
            return []
        claims = (other.claim(self._grid) for other in self.journeys if other is not journey)
        return [node for node in claims if node is not None]

    def _stopped_short(self, journey: Journey, position: list[float]) -> bool:
        if NO_NODE in (journey.anchor, journey.before_anchor):
            return False
        anchor, before = self._grid.position[[journey.anchor, journey.before_anchor]]
        short = np.subtract(position, anchor)
        return bool(short @ (anchor - before) < 0 and short @ (journey.waypoint - anchor) < 0)

    def replan(self, journey: Journey, position: list[float], via_anchor: bool = False) -> None:
        journey.progress, journey.planned_at = Progress.MOVING, self.clock
        if self._settings.graph == "none":
            journey.route = [NO_NODE]
        else:
            start = self._router.anchor(journey, position)
            journey.route = self._router.route(journey, start, self._claimed(journey))
            away = math.dist(position, self._grid.position[start]) > self._memory.radius(start)
            if not journey.route or (via_anchor and away):
                journey.route.insert(0, start)
                journey.anchor = journey.before_anchor = NO_NODE
        self._start_leg(journey, position)

    def _start_leg(self, journey: Journey, position: list[float]) -> None:
        node = journey.route[0]
        journey.waypoint = journey.point(node, self._grid)
        journey.radius = self._goal_radius if node == NO_NODE else float(self._memory.radius(node))
        journey.blame = self._rules.blame(self._grid, node)
        journey.steps = journey.steps_since_closer = 0
        journey.closest = math.dist(position, journey.waypoint)
        if self._distance is not None and journey.closest > journey.radius:
            steps = self._distance(
                self.tick.observation[[journey.robot]], np.array([journey.waypoint])
            )
            self._memory.learn_pace(journey.anchor, node, steps[0], journey.closest)
