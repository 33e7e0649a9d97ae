"""Noise-free episodes with a frozen guide and an exported policy. One evaluator serves all."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from beag.training.cores import core_share
from beag_core.parts import Guide, Policy
from beag_core.schedule import random_stream
from beag_core.tick import Guidance, Progress, Tick
from beag_sim.robots.base import Body, Robot
from beag_sim.simulation import BodyPool

PASS_RATE = 0.8
_BATCH = 50
_MOST_PATH_POINTS = 300
_STILL_STEPS = 50  # a failed robot that stayed put for this long was blocked, not slow


@dataclass
class Episode:
    goal: np.ndarray  # [k]
    path: np.ndarray  # [P, k], thinned
    length: float  # metres walked until it first arrived, or to the end
    success: bool
    arrived_at: int | None  # the first step within the strict radius
    collided: bool
    failure: str | None  # flipped, no path, blocked, timed out or unstable


@dataclass
class Moment:
    """What a watcher sees after each reset and each step of a batch."""

    numbers: Sequence[int]  # of the episodes
    bodies: list[Body]
    tick: Tick
    guide: Guide
    guidance: Guidance
    moved: np.ndarray  # [N] bool; false once a body's episode has ended early


@dataclass
class Evaluator:
    """Episode n of one `seed` and `stream` is always the same, however episodes are batched."""

    robot: Robot
    policy: Policy
    guide: Guide
    seed: int
    stream: str
    watchers: list[Callable[[Moment], None]] = field(default_factory=list)
    coverage_map: dict[str, np.ndarray] = field(default_factory=dict, init=False)
    """The goals of the latest `coverage`, and whether each succeeded."""

    def episodes(self, count: int, goals: np.ndarray | None = None) -> list[Episode]:
        """Episodes to the task's goals, or one to each of `goals` [count, k]."""
        batches = (range(first, min(first + _BATCH, count)) for first in range(0, count, _BATCH))
        return [episode for batch in batches for episode in self._batch(batch, goals)]

    def until_decided(self, count: int) -> list[Episode]:
        """Like `episodes`, but stop as soon as the pass rate is out of reach."""
        may_fail = int(count * (1 - PASS_RATE) + 1e-9)
        done = self._batch(range(min(may_fail + 1, count)), None)
        if sum(episode.failure is not None for episode in done) > may_fail:
            return done
        return done + self._batch(range(len(done), count), None)

    def coverage(self, most_goals: int | None = None) -> dict[str, float]:
        """The paper's coverage: mean success over goals spread evenly on the world."""
        rng = random_stream(self.seed, f"{self.stream} coverage")
        goals = rng.permutation(self.robot.coverage_goals(rng))[:most_goals]
        episodes = self.episodes(len(goals), goals)
        succeeded = np.array([episode.success for episode in episodes])
        self.coverage_map = {"coverage_goals": goals, "coverage_success": succeeded}
        rates = figures(episodes, self.robot)
        return {"coverage": rates["success"], "strict_coverage": rates["strict_success"]}

    def _batch(self, numbers: Sequence[int], given: np.ndarray | None) -> list[Episode]:
        if not numbers:
            return []
        robot, spec = self.robot, self.robot.spec
        guide, pool = self.guide.frozen(), BodyPool(core_share())
        bodies = [robot.make_body(evaluating=True) for _ in numbers]
        rngs = [random_stream(self.seed, self.stream, number) for number in numbers]
        goals = np.array([body.reset(rng, "task") for body, rng in zip(bodies, rngs, strict=True)])
        goals = goals if given is None else given[list(numbers)]
        positions = np.empty((robot.episode_steps + 1, *goals.shape))
        aligned = np.empty(positions.shape[:2], bool)
        collided = np.zeros(len(bodies), bool)
        readings = [body.read() for body in bodies]
        last_step = np.full(len(bodies), robot.episode_steps)
        for step in range(robot.episode_steps + 1):
            observations, _, disabled, touched, aligned[step], context = zip(*readings, strict=True)
            observation = np.array(observations)
            positions[step] = observation[:, spec.position_slice]
            collided |= touched
            tick = Tick.of(
                positions[step],
                goals,
                index=step,
                observation=observation,
                disabled=np.array(disabled),
                paused=step > last_step,
                context=np.array(context),
            )
            guidance = guide.step(tick)
            for watcher in self.watchers:
                watcher(Moment(numbers, bodies, tick, guide, guidance, step <= last_step))
            ended = np.array([body.ended() for body in bodies])
            if robot.stops_at_goal and step:
                ended |= spec.space.reached(positions[step], goals)
            last_step[ended] = np.minimum(last_step[ended], step)
            if not (running := np.flatnonzero(step < last_step).tolist()):
                break
            actions = self.policy(observation, guidance.waypoint)
            pool.step([bodies[slot] for slot in running], actions[running])
            for slot in running:
                readings[slot] = bodies[slot].read()

        episodes = []
        for slot, body in enumerate(bodies):
            path, stable = positions[: last_step[slot] + 1, slot], not body.unstable()
            distances = spec.space.distance(path[1:], goals[slot])
            inside = (
                spec.space.reached(path[1:], goals[slot]) & aligned[1 : len(path), slot] & stable
            )
            arrived_at = int(inside.argmax()) + 1 if inside.any() else None
            success = stable and body.success(distances, arrived_at is not None)
            causes = {
                "unstable": not stable,
                "flipped": robot.can_flip and disabled[slot],
                "no path": guidance.progress[slot] == Progress.UNREACHABLE,
                "blocked": np.ptp(path[-_STILL_STEPS:], axis=0).max() < 4 * spec.goal_radius,
                "timed out": True,
            }
            failure = None if success and arrived_at else next(c for c in causes if causes[c])
            walked = path[: (arrived_at or len(path)) + 1]
            length = float(np.linalg.norm(np.diff(walked, axis=0), axis=1).sum())
            thinned = path[
                np.linspace(0, len(path) - 1, min(len(path), _MOST_PATH_POINTS), dtype=int)
            ]
            episodes.append(
                Episode(
                    goals[slot], thinned, length, success, arrived_at, bool(collided[slot]), failure
                )
            )
        return episodes


def figures(episodes: list[Episode], robot: Robot) -> dict[str, Any]:
    arrivals = [episode.arrived_at for episode in episodes if episode.arrived_at]
    return {
        "success": sum(episode.success for episode in episodes) / len(episodes),
        "strict_success": len(arrivals) / len(episodes),
        "episodes": len(episodes),
        "collisions": sum(episode.collided for episode in episodes)
        if robot.counts_collisions
        else None,
        "mean_steps_to_goal": float(np.mean(arrivals)) if arrivals else None,
        "failures": dict(Counter(episode.failure for episode in episodes if episode.failure)),
    }
