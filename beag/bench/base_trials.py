"""A base at its harder jobs: narrow gaps, docking and walkers. All are seeded."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from beag.evaluation import Evaluator
from beag.evaluation.evaluator import Moment
from beag_core.parts import Policy
from beag_core.settings import validate
from beag_core.tick import Progress
from beag_planner import Planner, PlannerSettings
from beag_policy.steering import SteeringPolicy
from beag_robots.task import Task, load_task
from beag_robots.wheeled.poses import compose
from beag_robots.wheeled.settings import BaseSettings
from beag_sim.episode import Episode
from beag_sim.robots.diff_drive.hardships import HardBase, HardBody, Hardships
from beag_sim.task import find_task

RECTANGLE = {
    "footprint": [[0.254, 0.215], [-0.254, 0.215], [-0.254, -0.215], [0.254, -0.215]],
    "scan_angle": 4.712,
}
"""A Jackal's outline and scanner."""

_SHAPES: dict[str, dict[str, Any]] = {"round": {}, "rectangle": RECTANGLE}
_SLACK = 0.05  # metres by which a gap or a bay is wider than the footprint and its margins
_DOCKED = {"tolerance": 0.03, "angle_tolerance": 0.03}
_WALKERS_SEED = 100  # the shield was tuned on 0 to 2
_FLOOR = {"low": [-2.5, -2.5], "high": [2.5, 2.5]}

Trial = tuple[Episode, HardBody]


def make_base(robot: dict[str, Any], **task: Any) -> HardBase:
    content = {"name": "bench", "robot": {"name": "diff_drive"} | robot} | task
    return HardBase(validate(Task, content, "the benchmark's task"), Path())


def blank_planner(base: HardBase, mapped: bool) -> Planner:
    spec, settings = base.spec, PlannerSettings(**base.defaults("fast")["planner"])
    planner = Planner(spec.goal_low, spec.goal_high, spec.goal_radius, settings)
    planner.foresee(base.foresight(mapped))
    return planner


def drive(
    base: HardBase,
    count: int,
    seed: int,
    mapped: bool,
    policy: Policy | None = None,
    watch: Callable[[Moment], None] = lambda _: None,
    in_a_row: bool = False,
) -> list[Trial]:
    """Episodes with a blank planner. Without a `policy`, the plain steering law drives."""
    planner, bodies = blank_planner(base, mapped), dict[int, Any]()

    def note(moment: Moment) -> None:
        bodies.update(zip(moment.numbers, moment.bodies, strict=True))

    policy = policy or SteeringPolicy(base.spec)
    evaluator = Evaluator(base, policy, planner, seed, "bench", [note, watch], in_a_row)
    return [(episode, bodies[number]) for number, episode in enumerate(evaluator.episodes(count))]


def gap_figures(count: int) -> dict[str, Any]:
    """Through a wall of any thickness and slant, from anywhere to anywhere on its two sides."""
    return {
        f"{name}_{'mapped' if mapped else 'unmapped'}": _rates(
            [drive(_gap(shape, seed), 1, seed, mapped)[0] for seed in range(count)]
        )
        for name, shape in _SHAPES.items()
        for mapped in (True, False)
    }


def docking_figures(count: int) -> dict[str, Any]:
    """To any pose in the open; and for the rectangle, into a bay that it cannot turn in."""
    figures = {}
    for name, shape, bay in [
        *((*item, False) for item in _SHAPES.items()),
        ("bay", RECTANGLE, True),
    ]:
        trials = [drive(_dock(shape, seed, bay), 1, seed, True)[0] for seed in range(count)]
        metres, radians = np.max(list(_misses(trials)) or [(math.nan, math.nan)], axis=0)
        figures[name] = _rates(trials) | {"worst_mm": 1e3 * metres, "worst_mrad": 1e3 * radians}
    return figures


def walker_figures(count: int) -> dict[str, Any]:
    """Trips across `base_office`. A walker may walk into a base that stands."""
    base = make_base({}, world=load_task(find_task("base_office")).world, episode_steps=1_500)
    base.hardships, gave_up = Hardships(walkers=5), set[int]()

    def watch(now: Moment) -> None:
        stuck = now.moved & (now.guidance.progress == Progress.UNREACHABLE)
        gave_up.update(np.array(now.numbers)[stuck].tolist())

    trials = drive(base, count, _WALKERS_SEED, mapped=True, watch=watch)
    seconds = [one.arrived_at * base.settings.period for one, _ in trials if one.arrived_at]
    return _rates(trials) | {
        "said_unreachable": len(gave_up),
        "moved_into_a_walker": sum(body.moved_into for _, body in trials),
        "touched_by_a_walker": sum(body.walked_into for _, body in trials),
        "mean_s": float(np.mean(seconds)),
    }


def _rates(trials: list[Trial]) -> dict[str, Any]:
    return {
        "trips": len(trials),
        "success": float(np.mean([episode.success for episode, _ in trials])),
        "collisions": sum(episode.collided for episode, _ in trials),
    }


def _misses(trials: list[Trial]) -> Iterator[tuple[float, float]]:
    for episode, body in trials:
        if episode.success and (target := body.helm.target) and target.yaw is not None:
            x, y, yaw = body.chassis.pose
            yield math.dist((x, y), target.point), abs(math.remainder(yaw - target.yaw, math.tau))


def _box(frame: tuple[float, ...], x: float, y: float, length: float, width: float) -> Any:
    x, y, yaw = compose(frame, (x, y, 0))
    return {"center": [x, y, 0.3], "size": [length, width, 0.6], "rpy": [0, 0, yaw]}


def _gap(shape: dict[str, Any], seed: int) -> HardBase:
    rng, half = np.random.default_rng(seed), BaseSettings(**shape).half_width + _SLACK / 2
    gap = (*rng.uniform(-0.4, 0.4, 2), rng.uniform(-math.pi, math.pi))
    thickness = rng.uniform(0.05, 0.8)
    walls = [_box(gap, 0, side * (half + 3), thickness, 6) for side in (1, -1)]
    start, goal = (
        compose(gap, (side * rng.uniform(0.9, 1.5), rng.uniform(-1.2, 1.2), 0)) for side in (-1, 1)
    )
    world = {"boxes": walls}
    return make_base(shape, world=world, goal_box=_FLOOR, start=start[:2], goals=[goal[:2]])


def _dock(shape: dict[str, Any], seed: int, bay: bool) -> HardBase:
    rng, half = np.random.default_rng(seed), BaseSettings(**shape).half_width + _SLACK / 2
    dock = (*rng.uniform(-0.4, 0.4, 2), rng.uniform(-math.pi, math.pi))
    walls = [_box(dock, 0, side * (half + 0.05), 0.8, 0.1) for side in (1, -1)]
    walls.append(_box(dock, 0.4, 0, 0.1, 2 * half))
    start = compose(compose(dock, (0, 0, rng.uniform(-math.pi, math.pi))), (1.8, 0, 0))
    # Every other time it must back into the bay.
    goal = {"position": dock[:2], "yaw": dock[2] + math.pi * (seed % 2)} | _DOCKED
    world = {"boxes": walls * bay}
    return make_base(shape, world=world, goal_box=_FLOOR, start=start[:2], goals=[goal])
