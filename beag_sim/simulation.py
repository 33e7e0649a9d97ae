"""A batch of bodies stepped together, with episodes that restart by themselves."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from beag_core.episodes import SimSettings
from beag_core.schedule import random_stream
from beag_core.storage import State
from beag_core.tick import Tick
from beag_sim.robots.base import Body, Reading, Robot


class BodyPool:
    """Steps bodies on `threads` threads. MuJoCo releases the GIL, and bodies are independent,
    so the thread count changes the speed and nothing else."""

    def __init__(self, threads: int = 1) -> None:
        self.threads = threads
        self._helpers = ThreadPoolExecutor()

    def step(self, bodies: Sequence[Body], actions: np.ndarray) -> None:
        work = iter(list(zip(bodies, actions, strict=True)))

        def drain() -> None:
            for body, action in work:
                body.step(action)

        helping = [self._helpers.submit(drain) for _ in range(min(self.threads, len(bodies)) - 1)]
        drain()
        for helper in helping:
            helper.result()


class Simulation:
    """The robot's side of training.

    A tick flagged `terminated` or `truncated` holds the last observation of its episode. The
    action given for it is ignored, and the next tick starts a new episode.
    """

    def __init__(self, robot: Robot, settings: SimSettings, robots: int, seed: int) -> None:
        self.robot = robot
        self.bodies = [robot.make_body() for _ in range(robots)]
        self._settings = settings
        self.pool = BodyPool()
        self._rngs = [random_stream(seed, "simulation", slot) for slot in range(robots)]
        self._goal = np.empty((robots, robot.spec.goal_size))
        self._episode = np.full(robots, -1)
        self._age = np.zeros(robots, int)
        self._counts: Counter[str] = Counter(episodes=0, disabled_episodes=0, unstable_episodes=0)
        self.tick = self._tick(0, [self._reset(slot) for slot in range(robots)])

    def step(self, actions: np.ndarray) -> Tick:
        """Advance every robot by `actions` [N, actions], in the spec's `action_unit`."""
        ended = self.tick.terminated | self.tick.truncated
        running = np.flatnonzero(~ended)
        self.pool.step([self.bodies[slot] for slot in running], actions[running])
        self._age += 1
        readings = []
        for slot, body in enumerate(self.bodies):
            if ended[slot]:
                self._counts["episodes"] += 1
                self._counts["disabled_episodes"] += bool(self.tick.disabled[slot])
                readings.append(self._reset(slot))
            elif body.unstable():
                # A new episode at once, so nobody learns from the step that blew up.
                self._counts["unstable_episodes"] += 1
                readings.append(self._reset(slot))
            else:
                readings.append(body.read())
        self.tick = self._tick(self.tick.index + 1, readings)
        return self.tick

    def stats(self) -> dict[str, float]:
        return {f"training_{name}": count for name, count in self._counts.items()}

    def state(self) -> State:
        return {
            "bodies": [body.state() for body in self.bodies],
            "rngs": [rng.bit_generator.state for rng in self._rngs],
            "age": self._age.copy(),
            "counts": dict(self._counts),
            "tick": {name: getattr(self.tick, name) for name in Tick.__slots__},
        }

    def restore(self, state: State) -> None:
        for slot, (body, rng) in enumerate(zip(self.bodies, self._rngs, strict=True)):
            body.restore(state["bodies"][slot], rng)
            rng.bit_generator.state = state["rngs"][slot]
        self.tick = Tick(**{"context": self.tick.context} | state["tick"])  # format 1 has none
        self._goal, self._episode = self.tick.goal.copy(), self.tick.episode.copy()
        self._age = state["age"].copy()
        self._counts = Counter(state["counts"])

    def _reset(self, slot: int) -> Reading:
        body = self.bodies[slot]
        self._goal[slot] = body.reset(self._rngs[slot], self._settings.goals)
        self._episode[slot] += 1
        self._age[slot] = 0
        return body.read()

    def _tick(self, index: int, readings: list[Reading]) -> Tick:
        observation = np.array([reading.observation for reading in readings], float)
        disabled = np.array([reading.disabled for reading in readings])
        ended = np.array([body.ended() for body in self.bodies])
        terminated = disabled & (ended | self._settings.end_when_disabled)
        position = observation[:, self.robot.spec.position_slice]
        if self._settings.end_at_goal:
            ended |= self.robot.spec.space.reached(position, self._goal)
        return Tick(
            index=index,
            observation=observation,
            position=position,
            goal=self._goal.copy(),
            episode=self._episode.copy(),
            cost=np.array([reading.cost for reading in readings], float),
            disabled=disabled,
            paused=np.zeros(len(readings), bool),
            terminated=terminated,
            truncated=(ended | (self._age >= self.robot.episode_steps)) & ~terminated,
            context=np.array([reading.context for reading in readings], float),
        )
