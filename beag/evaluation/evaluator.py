"""Noise-free episodes with a frozen guide and an exported policy. One evaluator serves all."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from beag.evaluation.judging import Attempt, judge, rates
from beag_core.cores import allowed_cores
from beag_core.goals import Target
from beag_core.parts import Guide, Policy
from beag_core.schedule import random_stream
from beag_core.tick import HOLDING, Guidance, Progress, Tick
from beag_sim.episode import Episode
from beag_sim.robots.base import Body, Robot
from beag_sim.simulation import Simulation

PASS_RATE = 0.8
_BATCH = 50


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
    """Episode n of one `seed` and `stream` always has the same start and goal. The same request
    gives the same episodes; in a batch of another size, the policy rounds differently."""

    robot: Robot
    policy: Policy
    guide: Guide
    seed: int
    stream: str
    watchers: list[Callable[[Moment], None]] = field(default_factory=list)
    in_a_row: bool = False
    """One robot goes from each of the task's goals to the next with no reset, as in service."""
    timed: bool = False
    """Measure `planning_ms` for the task's goals."""
    end_on_arrival: bool = False
    """Judge each episode when it arrives, though the robot's rule looks at its last step."""
    coverage_map: dict[str, np.ndarray] = field(default_factory=dict, init=False)
    """The goals of the latest `coverage`, and whether each succeeded."""

    def episodes(self, count: int, goals: Sequence[Target] | None = None) -> list[Episode]:
        """Episodes to the task's goals, or one to each of `goals`."""
        if self.in_a_row and goals is None:
            return self._row(count)
        return self._batches(range(count), goals)

    def extended(self, done: list[Episode], count: int) -> list[Episode]:
        """`done`, which are the first episodes, and the rest of `count`."""
        return self._row(count) if self.in_a_row else done + self._batches(range(len(done), count))

    def until_decided(self, count: int) -> list[Episode]:
        """Like `episodes`, but stop as soon as the pass rate is out of reach."""
        if self.in_a_row:
            return self._row(count)
        done = self.episodes(deciding_failures(count))
        if all(episode.failure for episode in done):
            return done
        return self.extended(done, count)

    def coverage(self, most_goals: int | None = None) -> dict[str, float]:
        """The paper's coverage: mean success over goals spread evenly on the world."""
        rng = random_stream(self.seed, f"{self.stream} coverage")
        goals = rng.permutation(self.robot.coverage_goals(rng))[:most_goals]
        episodes = self.episodes(len(goals), list(map(self.robot.target_at, goals)))
        succeeded = np.array([episode.success for episode in episodes])
        self.coverage_map = {"coverage_goals": goals, "coverage_success": succeeded}
        found = rates(episodes, self.robot)
        return {
            "coverage": found["success"],
            "strict_coverage": found["strict_success"],
            "coverage_episodes": len(episodes),
        }

    def _batches(self, numbers: range, goals: Sequence[Target] | None = None) -> list[Episode]:
        batches = (numbers[first : first + _BATCH] for first in range(0, len(numbers), _BATCH))
        return [episode for batch in batches for episode in self._batch(batch, goals)]

    def _batch(self, numbers: Sequence[int], goals: Sequence[Target] | None) -> list[Episode]:
        simulation = Simulation(self.robot, len(numbers), evaluating=True)
        simulation.threads = allowed_cores()
        rngs = [random_stream(self.seed, self.stream, number) for number in numbers]
        targets = [] if goals is None else [goals[n] for n in numbers]
        simulation.start(rngs, targets)
        timed = self.guide.frozen() if self.timed and goals is None else None
        return self._play(numbers, simulation, self.guide.frozen(), timed)

    def _row(self, count: int) -> list[Episode]:
        simulation, episodes = Simulation(self.robot, 1, evaluating=True), []
        guide, timed = self.guide.frozen(), self.guide.frozen() if self.timed else None
        for number in range(count):
            begin = simulation.go_on if number else simulation.start
            begin([random_stream(self.seed, self.stream, number)])
            episodes += self._play([number], simulation, guide, timed)
        return episodes

    def _play(
        self, numbers: Sequence[int], simulation: Simulation, guide: Guide, timed: Guide | None
    ) -> list[Episode]:
        """One episode for each body, from where it stands. `timed` is a second copy of the guide,
        which is given each goal alone, since a batch's goals are all planned in one step."""
        robot, bodies, tick = self.robot, simulation.bodies, simulation.tick
        timings = [
            _planning_ms(timed, simulation, slot, number) if timed else None
            for slot, number in enumerate(numbers)
        ]
        history, collided = [], np.zeros(len(bodies), bool)
        over, steps = np.zeros(len(bodies), bool), np.zeros(len(bodies), int)
        while True:
            position, at_goal = tick.position.copy(), simulation.arrived()
            collided |= [reading.collided for reading in simulation.readings]
            guidance = guide.step(tick)
            aim = guidance.waypoint.astype(float)  # a copy, since a guide may use its own again
            history.append((position, aim, guidance.progress.copy(), tick.paused, at_goal))
            for watcher in self.watchers:
                watcher(Moment(numbers, bodies, tick, guide, guidance, ~over))
            stopped = at_goal & (steps > 0) & (robot.stops_at_goal or self.end_on_arrival)
            over = over | stopped | simulation.ended() | (steps == robot.episode_steps)
            if over.all():
                break
            actions = self.policy(tick.observation, guidance.waypoint)
            if robot.stops_at_goal:
                actions = actions * ~np.isin(guidance.progress, HOLDING)[:, None]
            tick = simulation.step(actions, paused=over)
            steps += ~over

        paths, aims, progress, paused, arrived = (
            np.stack(column, axis=1) for column in zip(*history, strict=True)
        )
        stays = robot.spec.space.reached(paths, aims) & (progress != Progress.ARRIVED)
        aims[paused | stays] = np.nan  # it is meant to stay where it is
        attempts = (
            Attempt(
                tick.goal[slot],
                paths[slot, : last + 1],
                aims[slot, :last],
                arrived[slot, 1 : last + 1],
                bool(collided[slot]),
                tick.disabled[slot],
                guidance.progress[slot],
                timings[slot],
            )
            for slot, last in enumerate(steps)
        )
        return [judge(attempt, body, robot) for attempt, body in zip(attempts, bodies, strict=True)]


def deciding_failures(count: int) -> int:
    """How many of `count` episodes must fail to put the pass rate out of reach."""
    return int(count * (1 - PASS_RATE) + 1e-9) + 1


def _planning_ms(guide: Guide, simulation: Simulation, slot: int, number: int) -> float:
    batch = simulation.tick
    tick = Tick.of(
        batch.position[slot],
        batch.goal[slot],
        episode=number,
        observation=batch.observation[slot],
        context=batch.context[slot],
    )
    started = time.thread_time()
    for _ in range(simulation.robot.episode_steps):
        if guide.step(tick).progress[0] != Progress.PLANNING:
            break
    return 1e3 * (time.thread_time() - started + simulation.bodies[slot].planning_seconds)
