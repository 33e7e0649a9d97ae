"""How long an arm takes to plan, in CPU milliseconds of the planner's own steps."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from beag.bench.arm_problems import Problem, read_problems
from beag_core.goals import Goal, GoalRefusedError
from beag_core.tick import Progress, Tick
from beag_planner import Planner, PlannerSettings
from beag_robots.arm.setup import ArmSetup

_SEED = 0
_SERVED, _NEW = 200, 50
_KINDS = {"joint_goal": Problem.joint_goal, "pose_goal": Problem.pose_goal}
_SPREAD = 0.2  # radians: the standard deviation of each joint, over a cell's goals

Timing = tuple[float, bool]
"""Milliseconds, and whether a route was found."""


def planning_figures(folder: Path, with_peer: bool, note: Callable[[str], None]) -> dict[str, Any]:
    """Each contender meets each problem once, in turn, with a blank graph."""
    timings: dict[str, list[Timing]] = defaultdict(list)
    reuse: dict[str, dict[str, np.ndarray]] = {kind: {} for kind in _KINDS}
    refused = 0
    for number, problem in enumerate(read_problems(folder)):
        if problem.family not in reuse["joint_goal"]:
            note(f"planning in {problem.family}")
            for kind, as_goal in _KINDS.items():
                reuse[kind][problem.family] = _reuse(problem, as_goal)
        arm, start = problem.arm, problem.start
        timings["pose_goal_smoothed"].append(
            _from_goal(blank_planner(arm, number), arm, start, problem.pose_goal(), smooth=True)
        )
        try:
            target = arm.target(problem.joint_goal(), start)
        except GoalRefusedError:
            refused += 1
            continue
        for name, smooth in (("joint_goal", False), ("joint_goal_smoothed", True)):
            timings[name].append(_route(blank_planner(arm, number), start, target, smooth))
        if with_peer:
            for name, timing in _peer(problem, first=not timings["ompl_with_mujoco"]).items():
                timings[name].append(timing)
    figures: dict[str, Any] = {name: _summary(each) for name, each in timings.items()}
    for peer in [name for name in figures if name.startswith("ompl")]:
        figures[f"joint_goal_over_{peer}"] = {
            key: figures["joint_goal"][f"{key}_ms"] / figures[peer][f"{key}_ms"]
            for key in ("median", "mean")
        }
    speed_ups = {kind: _speed_ups(each) for kind, each in reuse.items()}
    return figures | {"joint_goals_refused": refused, f"after_{_SERVED}_goals": speed_ups}


def _peer(problem: Problem, first: bool) -> dict[str, Timing]:
    from beag.bench.arm_peer import mujoco_checker, own_checker, peer_milliseconds, seed_peer

    if first:
        seed_peer(_SEED)
    return {
        "ompl_with_mujoco": peer_milliseconds(problem, mujoco_checker(problem.arm.rig)),
        "ompl_with_our_check": peer_milliseconds(problem, own_checker(problem.arm.rig)),
    }


def blank_planner(arm: ArmSetup, seed: int) -> Planner:
    spec, settings = arm.spec, PlannerSettings(**arm.planner_settings())
    box = spec.goal_low, spec.goal_high
    planner = Planner(*box, spec.goal_radius, settings, space=spec.space, seed=seed, learning=False)
    planner.foresee(arm.foresight(mapped=True))
    return planner


def _route(
    planner: Planner, start: np.ndarray, target: Any, smooth: bool, episode: int = 0
) -> Timing:
    """A paused robot is given its route only once that is smooth, and kept."""
    tick = Tick.of(start, target.point, episode=episode, paused=smooth, context=target.context)
    started, progress = time.thread_time(), Progress.PLANNING
    while progress == Progress.PLANNING:
        progress = planner.step(tick).progress[0]
    return 1e3 * (time.thread_time() - started), progress != Progress.UNREACHABLE


def _from_goal(
    planner: Planner, arm: ArmSetup, start: np.ndarray, goal: Goal, smooth: bool, episode: int = 0
) -> Timing:
    """With the check of the goal, which for a pose is inverse kinematics."""
    _ = arm.workspace
    started = time.thread_time()
    try:
        target = arm.target(goal, start)
    except GoalRefusedError:
        return 1e3 * (time.thread_time() - started), False
    solving = 1e3 * (time.thread_time() - started)
    milliseconds, found = _route(planner, start, target, smooth, episode)
    return solving + milliseconds, found


def _reuse(problem: Problem, as_goal: Callable[[Problem], Goal]) -> np.ndarray:
    """To and fro between postures drawn round a problem's goal and its start, as in picking from
    a shelf. Returns milliseconds [_NEW, 2] to a first route, in the used graph and a blank one."""
    arm, rng, limits = problem.arm, np.random.default_rng(_SEED), problem.arm.limits
    used, posture, timings = blank_planner(arm, _SEED), problem.start, np.empty((_NEW, 2))
    for episode in range(_SERVED + _NEW):
        usual = problem.start if episode % 2 else problem.goal
        near = rng.normal(usual, _SPREAD, (200, len(usual))).clip(limits.low, limits.high)
        end = next((q for q in near if arm.rig.collisions.free(q[None])[0]), usual)
        goal = as_goal(replace(problem, goal=end))
        if episode < _SERVED:
            _from_goal(used, arm, posture, goal, True, episode)
        else:
            planners = used, blank_planner(arm, episode)
            for which in rng.permutation(2):  # the second finds the processor's caches warm
                timing = _from_goal(planners[which], arm, posture, goal, False, episode)
                timings[episode - _SERVED, which] = timing[0]
        posture = np.vstack([posture, used.plan()])[-1]
    return timings


def _speed_ups(timings: dict[str, np.ndarray]) -> dict[str, dict[str, float]]:
    figures = {}
    for family, pairs in (timings | {"all": np.concatenate(list(timings.values()))}).items():
        (used, blank), means = np.median(pairs, axis=0), pairs.mean(axis=0)
        figures[family] = {
            "median_ms": float(used),
            "median_speed_up": float(blank / used),
            "mean_speed_up": float(means[1] / means[0]),
        }
    return figures


def _summary(timings: list[Timing]) -> dict[str, float]:
    times, found = np.transpose(timings)
    return {
        "problems": len(times),
        "solved": int(found.sum()),
        "median_ms": float(np.median(times)),
        "mean_ms": float(times.mean()),
        "slowest_ms": float(times.max()),
    }
