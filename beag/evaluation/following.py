"""Whether a failed episode was the policy's fault. The judge may see the world; the planner not."""

import numpy as np

from beag_sim.robots.base import Robot

_LATE_STEPS = 50
_SAMPLED_STEPS, _SAMPLED_POINTS = 100, 8
_LEAST_AIM = 0.4  # of the distance moved, the share that a working policy gains on its waypoint
_MOSTLY = 0.8


def stood_still(path: np.ndarray, robot: Robot) -> bool:
    """At the end of `path` [S + 1, k]: it kept to one spot, and was not just moving slowly."""
    late, space = path[-_LATE_STEPS:], robot.spec.space
    extent, moved = np.ptp(late, axis=0).max(), space.distance(late[:-1], late[1:]).sum()
    steady = extent > max(space.tolerance, moved / 2)
    return bool(extent < 4 * space.tolerance and not steady)


def did_not_follow(path: np.ndarray, waypoints: np.ndarray, robot: Robot) -> bool:
    """Whether the robot strayed, or ended standing still, where the way to its waypoint was free.

    `waypoints` [S, k] are those of the steps along `path` [S + 1, k]; NaN where it was held.
    """
    space = robot.spec.space
    steps = np.unique(np.linspace(0, len(waypoints) - 1, _SAMPLED_STEPS, dtype=int))
    late = steps >= len(waypoints) - _LATE_STEPS
    here, there, aims = path[steps], path[steps + 1], waypoints[steps]
    free = np.isfinite(aims + here + there).all(axis=1)
    shares = np.linspace(0, 1, _SAMPLED_POINTS)[:, None, None]
    ways = here[free] + shares * space.difference(here[free], aims[free])
    if (room := robot.has_room(ways.reshape(-1, path.shape[1]))) is None:
        free &= steps < _LATE_STEPS  # in a world that it cannot see, the judge trusts the start
    else:
        free[free] = room.reshape(ways.shape[:2]).all(axis=0)
    gained = (space.distance(here, aims) - space.distance(there, aims))[free].sum()
    strayed = free.any() and gained <= _LEAST_AIM * space.distance(here, there)[free].sum()
    return bool(strayed or (stood_still(path, robot) and free[late].mean() >= _MOSTLY))
