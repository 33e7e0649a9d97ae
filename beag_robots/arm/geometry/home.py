"""Defaults for a task that names no home or goal box."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from beag_core.errors import InputError
from beag_robots.arm.geometry.cell import TABLE, obstacles
from beag_robots.arm.geometry.rig import Rig
from beag_robots.arm.geometry.room import RoomMaker
from beag_robots.arm.geometry.tool import Tool, ToolAim
from beag_robots.description.meshes import outline
from beag_robots.description.tree import transformed

_DOWN = np.array([0.0, 0.0, -1.0])
_FLUSH = 1e-3  # metres; an object no higher than this above the base is what the arm stands on
_ROOM = 1.2  # clearances
_PLACES = [(0.5, 0.45), (0.5, 0.3), (0.5, 0.6), (0.35, 0.75)]  # out and up, as shares of the reach


def find_home(rig: Rig, towards: np.ndarray | None) -> np.ndarray:
    """A clear pose with the tool half way out and pointing down, links high and joints central.

    It faces the point `towards`, or else +x, if it can.
    """
    tool, room, limits, middle = (
        Tool(rig.chain),
        RoomMaker(rig, _ROOM),
        rig.limits,
        rig.chain.middle,
    )
    bounds = np.array([limits.low, limits.high, limits.unit])

    def solve(aim: ToolAim, seeds: np.ndarray) -> list[np.ndarray]:
        postures, misses = tool.descend(aim, seeds, bounds)
        moved = (room.make(q, limits.low, limits.high, aim) for q in postures[misses < 1])
        return [q for q in moved if q is not None and tool.miss(aim, q) < 1]

    seeds = middle + 0.7 * (rig.chain.sample(np.random.default_rng(0), 32) - middle)
    for place, axis in _wishes(rig, towards):
        aim = ToolAim.of(place, axis, 0.002 * rig.reach, 0.007)
        if not (found := solve(aim, seeds)):
            continue
        home = min(found, key=lambda q: _awkwardness(rig, q))
        for _ in range(20):  # spare joints settle towards the middle of their range
            for q in solve(aim, home + 0.2 * (middle - home)[None]):
                if _awkwardness(rig, q) < _awkwardness(rig, home) + 0.01:
                    home = q
        return np.round(home, 4)
    problem = rig.pose_problem(middle)
    raise InputError(
        "robot: found no clear home pose"
        + (f" (with each joint at mid-range, {problem})" if problem else "")
        + "; move what is in the way, or give home"
    )


def default_goal_box(rig: Rig, home: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The space round the tool at home, grown to take in all sides of each obstacle in reach.

    It lies on the arm's side of whatever the arm stands on or hangs from.
    """
    reach, to_base = rig.reach, np.linalg.inv(rig.base)
    cloud, tool = (transformed(to_base, at) for at in (rig.tool_cloud, rig.kinematics().tool(home)))
    along_x = abs(tool[0]) >= abs(tool[1])
    half = reach * np.array([0.22, 0.45, 0.2] if along_x else [0.45, 0.22, 0.2])
    low, high = tool - half, tool + half
    low[2] = min(low[2], 0.08 * reach)
    for shapes in obstacles(rig.cell).values():
        points = transformed(to_base, np.vstack([outline(shape) for shape in shapes]))
        first, last = points.min(axis=0), points.max(axis=0)
        outside = np.linalg.norm(cloud - cloud.clip(first, last), axis=1)
        if last[2] > _FLUSH and outside[cloud[:, 2] > 0].min(initial=np.inf) < 0.05 * reach:
            low, high = np.minimum(low, first - 0.2 * reach), np.maximum(high, last + 0.2 * reach)
    low, high = np.maximum(low, cloud.min(axis=0)), np.minimum(high, cloud.max(axis=0))
    low[2] = max(low[2], min(0.08 * reach, tool[2]))
    corners = transformed(rig.base, np.array(list(product(*zip(low, high, strict=True)))))
    low, high = corners.min(axis=0), corners.max(axis=0)
    if TABLE in rig.cell:
        low[2] = max(low[2], min(0.08 * reach, transformed(rig.base, tool)[2]))
    return low.round(3), np.maximum(high, low + 0.001).round(3)


def _wishes(rig: Rig, towards: np.ndarray | None) -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
    """Tool points and axes for home, the most wanted first."""
    base = rig.base
    x, y, _ = (1, 0, 0) if towards is None else transformed(np.linalg.inv(base), towards)
    for turn in np.arctan2(y, x) + np.radians([0, 40, -40, 90, -90, 180]):
        for axis in (_DOWN if rig.axis is None else rig.axis, None):
            for out, up in _PLACES:
                place = rig.reach * np.array([out * np.cos(turn), out * np.sin(turn), up])
                yield transformed(base, place), axis
    # An arm of few joints may reach none of those, but it does reach its own tool points.
    usual = transformed(base, rig.reach * np.array([0.5, 0, 0.45]))
    gaps = np.linalg.norm(rig.tool_cloud - usual, axis=1)
    for place in rig.tool_cloud[np.argsort(gaps)[:1000:50]]:
        yield place, None


def _awkwardness(rig: Rig, q: np.ndarray) -> float:
    """Low for joints near mid-range, an elbow that is up and a wrist that is not folded back."""
    kinematics, limits = rig.kinematics(), rig.limits
    kinematics.move(q)
    half_range = np.minimum((limits.high - limits.low) / 2, np.pi * limits.unit)
    off_centre = np.square((q - rig.chain.middle) / half_range)
    x, y, height = transformed(np.linalg.inv(rig.base), kinematics.data.xanchor).T / rig.reach
    return float(
        off_centre.mean() + off_centre[0] - 10 * height.mean() + 10 * np.hypot(x, y).mean()
    )
