"""A batch of bodies stepped together. Training, evaluation and Gymnasium all go through it."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import numpy as np

from beag_core.episodes import SimSettings
from beag_core.goals import Target
from beag_core.schedule import random_stream
from beag_core.storage import State
from beag_core.tick import Tick
from beag_sim.profiler import stop_profiler
from beag_sim.robots.base import GoalMode, Reading, Robot


class Simulation:
    """Call `start`, then `step`. Ending an episode is left to the caller."""

    tick: Tick

    def __init__(
        self, robot: Robot, count: int, goals: GoalMode = "task", evaluating: bool = False
    ) -> None:
        stop_profiler()
        self.robot, self._goals = robot, goals
        self.bodies = [robot.make_body(evaluating) for _ in range(count)]
        self.readings = [Reading(np.empty(0))] * count
        self.threads = 1
        """MuJoCo releases the GIL and bodies are independent, so this changes only the speed."""
        self._helpers = ThreadPoolExecutor()
        self._goal = np.empty((count, robot.spec.goal_size))
        self._episode = np.full(count, -1)

    def start(self, rngs: Sequence[np.random.Generator], targets: Sequence[Target] = ()) -> Tick:
        """Reset every body. Each draws a goal, unless `targets` gives it one."""
        for slot, rng in enumerate(rngs):
            self._reset(slot, rng, targets[slot] if targets else None)
        return self._next_tick(0)

    def go_on(self, rngs: Sequence[np.random.Generator]) -> Tick:
        """Give every body another goal where it stands."""
        for slot, (body, rng) in enumerate(zip(self.bodies, rngs, strict=True)):
            self._begin(slot, body.next_goal(rng))
        return self._next_tick(self.tick.index + 1)

    def step(self, actions: np.ndarray, paused: np.ndarray | bool = False) -> Tick:
        """Apply `actions` [N, actions], in the spec's `action_unit`, to all but the `paused`."""
        self._move(actions, paused)
        return self._next_tick(self.tick.index + 1, paused)

    def arrived(self) -> np.ndarray:
        """[N] bool: who is at the goal. A body's own verdict outranks the space's."""
        near = self.robot.spec.space.reached(self.tick.position, self.tick.goal).tolist()
        verdicts = [reading.arrived for reading in self.readings]
        return np.array([n if own is None else own for n, own in zip(near, verdicts, strict=True)])

    def ended(self) -> np.ndarray:
        """[N] bool: whose episode is over by a rule of the body's own."""
        return np.array([body.ended() for body in self.bodies])

    def _reset(self, slot: int, rng: np.random.Generator, target: Target | None = None) -> None:
        goal = self.bodies[slot].reset(rng, self._goals)
        if target:
            self.bodies[slot].begin(target)
        self._begin(slot, target.point if target else goal)

    def _begin(self, slot: int, goal: np.ndarray) -> None:
        self._goal[slot], self.readings[slot] = goal, self.bodies[slot].read()
        self._episode[slot] += 1

    def _move(self, actions: np.ndarray, paused: np.ndarray | bool) -> None:
        slots = np.flatnonzero(~np.full(len(self.bodies), paused)).tolist()
        waiting = iter(slots)

        def drain() -> None:
            for slot in waiting:
                self.bodies[slot].step(actions[slot])

        threads = min(self.threads if self.robot.steps_in_parallel else 1, len(slots))
        helping = [self._helpers.submit(drain) for _ in range(threads - 1)]
        drain()
        for helper in helping:
            helper.result()
        for slot in slots:
            self.readings[slot] = self.bodies[slot].read()

    def _next_tick(self, index: int, paused: np.ndarray | bool = False) -> Tick:
        readings, count = self.readings, len(self.bodies)
        observation = np.array([reading.observation for reading in readings], float)
        self.tick = Tick(
            index=index,
            observation=observation,
            position=observation[:, self.robot.spec.position_slice],
            goal=self._goal.copy(),
            episode=self._episode.copy(),
            cost=np.array([reading.cost for reading in readings], float),
            disabled=np.array([reading.disabled for reading in readings]),
            paused=np.array([reading.held for reading in readings]) | paused,
            terminated=np.zeros(count, bool),
            truncated=np.zeros(count, bool),
            context=np.array([reading.context for reading in readings], float),
        )
        return self.tick


class TrainingSimulation(Simulation):
    """Episodes that restart by themselves.

    A tick flagged `terminated` or `truncated` holds the last observation of its episode. The
    action given for it is ignored, and the next tick starts a new episode.
    """

    def __init__(self, robot: Robot, settings: SimSettings, robots: int, seed: int) -> None:
        super().__init__(robot, robots, settings.goals)
        self._settings = settings
        self._rngs = [random_stream(seed, "simulation", slot) for slot in range(robots)]
        self._age = np.zeros(robots, int)
        self._counts: Counter[str] = Counter(episodes=0, disabled_episodes=0, unstable_episodes=0)
        self.start(self._rngs)

    def step(self, actions: np.ndarray, paused: np.ndarray | bool = False) -> Tick:
        over = self.tick.terminated | self.tick.truncated
        self._move(actions, over | paused)
        self._age += 1
        for slot, body in enumerate(self.bodies):
            if over[slot]:
                self._counts["episodes"] += 1
                self._counts["disabled_episodes"] += bool(self.tick.disabled[slot])
            elif body.unstable():
                # A new episode at once, so nobody learns from the step that blew up.
                self._counts["unstable_episodes"] += 1
            else:
                continue
            self._reset(slot, self._rngs[slot])
            self._age[slot] = 0
        return self._next_tick(self.tick.index + 1, paused)

    def stats(self) -> dict[str, float]:
        return {f"training_{name}": count for name, count in self._counts.items()}

    def state(self) -> State:
        return {
            "bodies": [body.state() for body in self.bodies],
            "rngs": [rng.bit_generator.state for rng in self._rngs],
            "age": self._age.copy(),
            "counts": dict(self._counts),
            "tick": asdict(self.tick),
        }

    def restore(self, state: State) -> None:
        for slot, (body, rng) in enumerate(zip(self.bodies, self._rngs, strict=True)):
            body.restore(state["bodies"][slot], rng)
            rng.bit_generator.state = state["rngs"][slot]
        self.tick = Tick(**{"context": self.tick.context} | state["tick"])  # format 1 has none
        self._goal, self._episode = self.tick.goal.copy(), self.tick.episode.copy()
        self._age = state["age"].copy()
        self._counts = Counter(state["counts"])

    def _next_tick(self, index: int, paused: np.ndarray | bool = False) -> Tick:
        tick, ended = super()._next_tick(index, paused), self.ended()
        tick.terminated[:] = tick.disabled & (ended | self._settings.end_when_disabled)
        if self._settings.end_at_goal:
            ended |= self.arrived()
        tick.truncated[:] = (ended | (self._age >= self.robot.episode_steps)) & ~tick.terminated
        return tick
