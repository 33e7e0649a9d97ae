"""An arm's problems carried out in simulation, with servo lag and noise, through the shield."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from beag.bench.arm_planning import blank_planner
from beag.bench.arm_problems import Problem, read_problems
from beag.run.run import Run, require_same_robot
from beag_core.goals import Goal, GoalRefusedError
from beag_core.parts import Policy
from beag_core.tick import Progress, Tick
from beag_policy.prior import PriorPolicy
from beag_robots.arm.control.shaper import PERIOD
from beag_robots.arm.geometry.limits import Limits
from beag_sim.robots.arm import Arm

_KNOTS_APART = 0.05  # radians; closer knots would count the servos' quiver as bends in the path


class Trip(NamedTuple):
    refused: bool = False
    touched: bool = False
    seconds: float = np.nan  # until it rests at the goal; NaN if it never does
    optimal_seconds: float = np.nan
    least_seconds: float = np.nan


def motion_figures(
    folder: Path, run: Run | None, with_timing: bool, note: Callable[[str], None]
) -> dict[str, Any]:
    """Each problem has its own servos and noise, which are the same for every goal and policy."""
    trips: dict[str, list[Trip]] = defaultdict(list)
    trained = run and run.load_policy()
    for number, problem in enumerate(read_problems(folder, Arm)):
        if run:
            require_same_robot(run.spec, problem.arm.spec, str(run.path))
        prior = PriorPolicy(problem.arm.spec)
        trials = {
            "joint_goal": (problem.joint_goal(), prior),
            "pose_goal": (problem.pose_goal(), prior),
        } | ({"pose_goal_trained": (problem.pose_goal(), trained)} if trained else {})
        for name, (goal, policy) in trials.items():
            trips[name].append(trip := _travel(problem, goal, policy, number, with_timing))
            if np.isnan(trip.seconds):
                note(f"{problem.name}, {name}: {'refused' if trip.refused else 'not reached'}")
    figures: dict[str, Any] = {name: _summary(each) for name, each in trips.items()}
    if trained:
        pairs = np.array([[trip.seconds for trip in trips[name]] for name in list(trips)[1:]])
        before, after = pairs[:, np.isfinite(pairs).all(axis=0)].sum(axis=1)
        figures["trained_time_over_untrained"] = after / before
    return figures


def _travel(problem: Problem, goal: Goal, policy: Policy, seed: int, with_timing: bool) -> Trip:
    arm = problem.arm
    assert isinstance(arm, Arm)
    try:
        target = arm.target(goal, problem.start)
    except GoalRefusedError:
        return Trip(refused=True)
    body, planner = arm.make_body(evaluating=True), blank_planner(arm, seed)
    body.start(problem.start, np.random.default_rng(seed))
    body.begin(target)
    postures, arrived_at = [], np.nan
    for step in range(arm.episode_steps):
        reading = body.read()
        postures.append(body.plant.position)
        arrived_at = np.fmin(arrived_at, step) if reading.arrived else np.nan
        if reading.collided:
            return Trip(touched=True)
        if body.settled():
            optimal = _optimal_seconds(postures, arm.limits) if with_timing else np.nan
            least = _least_seconds(postures[-1] - postures[0], arm.limits)
            return Trip(seconds=arrived_at * PERIOD, optimal_seconds=optimal, least_seconds=least)
        position = reading.observation[arm.spec.position_slice]
        guidance = planner.step(Tick.of(position, target.point, context=reading.context))
        if guidance.progress[0] == Progress.UNREACHABLE:
            break
        body.step(policy(reading.observation[None], guidance.waypoint)[0])
    return Trip()


def _least_seconds(move: np.ndarray, limits: Limits) -> float:
    """What no way and no policy can beat: the slowest joint's own time, with nothing in the way."""
    top = np.minimum(limits.speed, np.sqrt(np.abs(move) * limits.acceleration)) + 1e-12
    return float((np.abs(move) / top + top / limits.acceleration).max())


def _optimal_seconds(postures: list[np.ndarray], limits: Limits) -> float:
    """The quickest timing of a spline through `postures`, from rest to rest, by TOPP-RA."""
    import toppra

    knots = [postures[0]]
    for posture in postures:
        gaps = np.linalg.norm((posture - [knots[-1], postures[-1]]) / limits.unit, axis=1)
        knots += [posture] * bool(gaps.min() > _KNOTS_APART)
    way = np.array([*knots, postures[-1]])
    along = np.append(0, np.linalg.norm(np.diff(way, axis=0), axis=1).cumsum())
    constraints = [
        toppra.constraint.JointVelocityConstraint(np.outer(limits.speed, [-1, 1])),
        toppra.constraint.JointAccelerationConstraint(np.outer(limits.acceleration, [-1, 1])),
    ]
    grid = np.linspace(0, along[-1], 4 * len(way) + 20)
    timing = toppra.algorithm.TOPPRA(constraints, toppra.SplineInterpolator(along, way), grid)
    speeds = timing.compute_parameterization(0, 0)[1]
    return float((2 * np.diff(grid) / (speeds[1:] + speeds[:-1])).sum())


def _summary(trips: list[Trip]) -> dict[str, float]:
    refused, touched, seconds, optimal, least = np.transpose(trips)
    reached = np.isfinite(seconds)
    figures = {
        "problems": len(trips),
        "reached": int(reached.sum()),
        "refused": int(refused.sum()),
        "contacts": int(touched.sum()),
    }
    if not reached.any():
        return dict(figures)
    timed = {"median_s": np.median(seconds[reached]), "mean_s": seconds[reached].mean()}
    timed["median_over_unobstructed"] = np.median((seconds / least)[reached])
    if np.isfinite(ratios := (seconds / optimal)[reached]).all():
        timed |= {"median_over_optimal": np.median(ratios), "mean_over_optimal": ratios.mean()}
    return figures | {name: float(value) for name, value in timed.items()}
