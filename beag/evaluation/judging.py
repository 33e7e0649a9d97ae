"""From what a robot did to an episode's verdict, and from verdicts to figures."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from beag.evaluation.following import did_not_follow, stood_still
from beag_core.tick import Progress
from beag_sim.episode import Episode
from beag_sim.robots.base import Body, Robot

_MOST_PATH_POINTS = 300


class Attempt(NamedTuple):
    """One robot's episode of S steps."""

    goal: np.ndarray  # [k]
    path: np.ndarray  # [S + 1, k]
    waypoints: np.ndarray  # [S, k]; NaN where the planner or the robot itself held it
    arrived: np.ndarray  # [S] bool, after each step
    collided: bool
    disabled: bool  # at the end
    progress: int  # at the end
    planning_ms: float | None


def judge(attempt: Attempt, body: Body, robot: Robot) -> Episode:
    goal, path, space = attempt.goal, attempt.path, robot.spec.space
    collided = robot.counts_collisions and attempt.collided
    counts = not (body.unstable() or collided)
    arrived_at = int(attempt.arrived.argmax()) + 1 if counts and attempt.arrived.any() else None
    success = counts and body.success(space.distance(path[1:], goal), arrived_at is not None)
    failure = None if success and arrived_at else _cause(attempt, body, robot)
    goal, path = robot.places.points(goal), robot.places.points(path)
    walked = path[: (arrived_at or len(path)) + 1]
    length = float(np.linalg.norm(np.diff(walked, axis=0), axis=1).sum())
    thinned = path[np.linspace(0, len(path) - 1, min(len(path), _MOST_PATH_POINTS), dtype=int)]
    return Episode(
        goal,
        thinned,
        length,
        success,
        arrived_at,
        attempt.collided,
        failure,
        attempt.planning_ms,
        body.notes(),
    )


def _cause(attempt: Attempt, body: Body, robot: Robot) -> str:
    """A planner gives up on waypoints that the policy misses, so the policy is judged first."""
    if body.unstable():
        return "unstable"
    if robot.counts_collisions and attempt.collided:
        return "collided"
    if robot.can_flip and attempt.disabled:
        return "flipped"
    if did_not_follow(attempt.path, attempt.waypoints, robot):
        return "did not follow"
    if attempt.progress == Progress.UNREACHABLE:
        return "no path"
    return "blocked" if stood_still(attempt.path, robot) else "timed out"


def figures(episodes: Sequence[Episode], robot: Robot) -> dict[str, Any]:
    """All that `beag eval` reports. Only `planning_ms` differs from one time to the next."""
    timings = [episode.planning_ms for episode in episodes if episode.planning_ms is not None]
    return {
        **rates(episodes, robot),
        **robot.figures(episodes),
        "control_period": robot.spec.control_period,
        "planning_ms": float(np.median(timings)) if timings else None,
    }


def rates(episodes: Sequence[Episode], robot: Robot) -> dict[str, Any]:
    arrivals = [episode.arrived_at for episode in episodes if episode.arrived_at]
    collisions = sum(episode.collided for episode in episodes)
    return {
        "success": sum(episode.success for episode in episodes) / len(episodes),
        "strict_success": len(arrivals) / len(episodes),
        "episodes": len(episodes),
        "collisions": collisions if robot.counts_collisions else None,
        "mean_steps_to_goal": float(np.mean(arrivals)) if arrivals else None,
        "failures": dict(Counter(episode.failure for episode in episodes if episode.failure)),
    }
