"""Leading a batch of robots along waypoints over one shared grid."""

import copy
import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from beag_core.errors import InputError
from beag_core.foresight import Foresight
from beag_core.parts import Guide, StepDistance
from beag_core.schedule import random_stream
from beag_core.spaces import Space
from beag_core.storage import State
from beag_core.tick import Guidance, Progress, Tick
from beag_planner.follower import Follower
from beag_planner.grid import Grid
from beag_planner.journey import Journey
from beag_planner.memory import Memory
from beag_planner.own_rules import make_rules
from beag_planner.rules import Rules, marked
from beag_planner.search import Search
from beag_planner.settings import PlannerSettings

if TYPE_CHECKING:
    from beag_planner.outlook import Outlook


class Planner(Guide):
    """Knows the goal box, positions and outcomes, and of the world only what the robot's
    foresight answers, if it is given one.

    `learning` writes outcomes to the grid; `exploring` also shifts reached goals. Until tick
    `idle_ticks` (the learner's random phase) it only notes where robots have been.
    """

    journeys: list[Journey]

    def __init__(
        self,
        low: Sequence[float],
        high: Sequence[float],
        goal_radius: float,
        settings: PlannerSettings | None = None,
        *,
        space: Space | None = None,
        seed: int = 0,
        learning: bool = True,
        exploring: bool = False,
        idle_ticks: int = 0,
        rules: Rules | None = None,
        distance: StepDistance | None = None,
    ) -> None:
        self.settings = settings or PlannerSettings()
        self.goal_radius, self.learning, self.exploring = goal_radius, learning, exploring
        self._space = space or Space(goal_radius)
        self._seed = seed
        self._outlook: Outlook | None = None
        self._stored_outlook: State | None = None  # what was restored before there was foresight
        self._idle_ticks, self._distance = idle_ticks, distance
        self._rules = rules or make_rules(self.settings)
        self._rng = random_stream(seed, "planner")
        self.grid = Grid(np.array(low, float), np.array(high, float), self.settings, self._rng)
        self._start_afresh()

    def foresee(self, foresight: Foresight | None) -> None:
        """Ask `foresight` from now on. What another one said is dropped; the nodes are kept."""
        if foresight is None or self.settings.graph == "none":
            if self.settings.graph == "grown":
                raise InputError("planner.graph: a grown graph needs a robot that has foresight")
        elif self._outlook:
            self._outlook.swap(foresight)
        else:
            self._look_with(foresight, whole=False)

    @property
    def foresight(self) -> Foresight | None:
        return self._outlook.foresight if self._outlook else None

    def step(self, tick: Tick) -> Guidance:
        self._follower.tick, self._follower.journeys = tick, self.journeys
        self._follower.clock += 1
        self.journeys += map(Journey, range(len(self.journeys), len(tick.position)))
        idle = tick.index < self._idle_ticks
        if self._outlook:
            self._outlook.see(tick, self.journeys)
        if self.learning and not tick.paused.all():
            self._learn(tick.position, idle)
        waypoints = np.where(np.isfinite(tick.position), tick.position, 0.0)
        progress = np.full(len(waypoints), Progress.IDLE)
        if not idle:
            halted = (tick.paused | tick.disabled).tolist()
            rows = zip(tick.position.tolist(), tick.episode.tolist(), halted, strict=True)
            for robot, (position, episode, is_halted) in enumerate(rows):
                if not math.isfinite(sum(position)):
                    continue
                if episode != self.journeys[robot].episode:
                    self._begin(Journey(robot, episode), position, tick.goal[robot])
                if (journey := self.journeys[robot]).progress != Progress.IDLE:
                    self._follower.follow(journey, position, is_halted)
                    waypoints[robot], progress[robot] = journey.waypoint, journey.progress
        return Guidance(waypoints, progress)

    def plan(self, robot: int = 0) -> np.ndarray:
        journey = self.journeys[robot] if robot < len(self.journeys) else Journey(robot)
        points = journey.way[1:] or [journey.point(node, self.grid) for node in journey.route]
        return np.array(points).reshape(-1, self.grid.position.shape[1])

    def cancel(self, robot: int = 0) -> None:
        """Drop a robot's goal. It stays idle until its next episode."""
        if robot < len(self.journeys):
            self.journeys[robot] = Journey(robot, self.journeys[robot].episode)

    def set_pace(self, pace: float) -> None:
        self._follower.pace = pace

    def frozen(self) -> "Planner":
        return self.copy(learning=False)

    def deployed(self, learning: bool, goal_radius: float) -> "Planner":
        self.goal_radius = goal_radius
        return self.copy(learning)

    def take_failures(self) -> list[dict[str, Any]]:
        return [self.failures.popleft()._asdict() for _ in range(len(self.failures))]

    def copy(self, learning: bool) -> "Planner":
        """The same grid with no journeys under way, for evaluation or deployment."""
        other = copy.copy(self)
        other.grid, other._rng = copy.deepcopy((self.grid, self._rng))
        other.learning, other.exploring, other._idle_ticks = learning, False, 0
        other._distance = other._outlook = None
        other._start_afresh()
        if self._outlook:
            other._stored_outlook = self._outlook.state(whole=False)
            other.foresee(self._outlook.foresight.fresh())
        return other

    @property
    def failure_count(self) -> int:
        return self._follower.failure_count

    def marked(self) -> np.ndarray:
        return marked(self.grid, self.settings)

    def snapshot(self) -> State:
        """Flat arrays for drawing: per node, then [E, 2] node pairs, then per robot."""
        grid = self.grid
        edges = np.stack([grid.tail, grid.head], axis=1)
        snapshot = {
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
        return self._outlook.drawn_over(snapshot) if self._outlook else snapshot

    def stats(self) -> dict[str, float]:
        """A lattice's border lies outside the goal box, and counts only in `nodes`."""
        grid, slack = self.grid, 1e-6 * np.max(self.grid.high - self.grid.low)
        inside = ((grid.position >= grid.low - slack) & (grid.position <= grid.high + slack)).all(1)
        marked = self.marked()
        return {
            "nodes": len(self.grid) + (self._outlook.added_nodes if self._outlook else 0),
            "nodes_reached": int((grid.reached & ~marked)[inside].sum()),
            "nodes_marked": int(marked[inside].sum()),
            "refinements": self._memory.refinements,
            "waypoint_failures": self.failure_count,
        }

    def state(self) -> State:
        outlook = self._outlook.state(self.exploring) if self._outlook else self._stored_outlook
        return {
            "outlook": outlook,
            "grid": self.grid.state(),
            "searches": self._search.state() if self.exploring else [],
            "memory": self._memory.state(),
            "journeys": [asdict(journey) for journey in self.journeys],
            "counts": [self._follower.clock, self._moving_ticks, self.failure_count],
        }

    def restore(self, state: State) -> None:
        self.grid.restore(state["grid"])
        self._search.restore(state.get("searches", []) if self.exploring else [])
        self._stored_outlook = state.get("outlook")
        if foresight := self.foresight:
            self._look_with(foresight, whole=self.exploring)
        self._prepare_search()
        self._memory.restore(state["memory"])
        self.journeys = [Journey(**journey) for journey in copy.deepcopy(state["journeys"])]
        self._follower.clock, self._moving_ticks, self._follower.failure_count = state["counts"]

    def _start_afresh(self) -> None:
        self._search = Search(self.grid, self._rules, frozen=not self.learning)
        self._memory = Memory(self.grid, self._search, self._rules, self._rng)
        self._prepare_search()
        self._start_following()
        self._moving_ticks = 0

    def _look_with(self, foresight: Foresight, whole: bool) -> None:
        from beag_planner.outlook import Outlook  # loading the compiled search takes a while

        own_costs = self._rules.has_own_costs and len(self.grid)
        costs = self._search.costs if own_costs else self.grid.length
        self._outlook = Outlook(foresight, self.grid, costs, self._rules, self._seed)
        if self._stored_outlook:
            self._outlook.restore(self._stored_outlook, whole)
        self._start_following()

    def _prepare_search(self) -> None:
        """Now, and not in the first tick. Foresight has costs of its own."""
        if len(self.grid) and not self.settings.foresight:
            self._search.refresh()

    def _start_following(self) -> None:
        self.journeys = []
        parts = (
            self.grid,
            self._search,
            self._memory,
            self._rules,
            replace(self._space, tolerance=self.goal_radius),
            self.learning,
            self.exploring,
            self._distance,
        )
        self._follower = Follower(*parts)
        if self._outlook:
            from beag_planner.foreseeing import ForeseeingFollower

            self._follower = ForeseeingFollower(*parts).looking(self._outlook)
        self.failures = self._follower.failures
        """The latest failures, for whoever reports them to pop."""

    def _learn(self, positions: np.ndarray, idle: bool) -> None:
        self._moving_ticks += 1
        positions = positions[np.isfinite(positions).all(axis=1)]
        if self._outlook:
            self._outlook.learn(positions)
        else:
            self._memory.age(self._moving_ticks)
        if (idle or self.settings.forgiving) and len(self.grid):
            self._memory.visit(positions)

    def _begin(self, journey: Journey, position: list[float], goal: np.ndarray) -> None:
        last_goal = self.journeys[journey.robot].goal
        if self.learning and last_goal and not self._outlook:
            self._memory.end_episode(np.array(last_goal))
        self.journeys[journey.robot] = journey
        if np.isfinite(goal).all():
            journey.goal = goal.tolist()
            self._follower.replan(journey, position)
