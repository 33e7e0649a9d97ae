"""Which of a scan's hits are on things that move, by comparing it with scans just before.

A thing moves if it stands where there was free space, or if there is free space where it stood.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from beag_core.compiling import compiled, inner
from beag_core.storage import State
from beag_robots.wheeled.scans.sight import FIRST, X, Y, clear_to, free_towards

_AGES = (0.2, 0.4, 1.4)  # seconds back to the scans compared; the last shows what creeps
_ASIDE = 0.07  # metres of free space around a hit that show a change, despite noise
_DRIFT = 0.06  # the share of the base's own motion by which odometry may be out
_UNBROKEN, _WALL = 0.12, 1.5  # metres between the hits on one surface, and along one that is fixed
_SAME_THING = 0.45  # metres from a part that moved within which the rest moves too
_STRAYS = 2  # hits that prove nothing
_AROUND = np.array([[1, 0], [0, 1], [0, -1], [0, 0.5], [0, -0.5]])  # further, and to the side


class _Glance(NamedTuple):
    seconds: float
    free: np.ndarray  # its sectors
    loose: np.ndarray  # [L, 3] its hits that are not on a wall


class Movers:
    def __init__(self) -> None:
        self._recent: deque[_Glance] = deque()

    def find(
        self, hits: np.ndarray, free: np.ndarray, seconds: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """For `hits` [H, 3], in their beams' order: [H] bool of those that have moved lately, and
        of those that are moving right now."""
        recent, wall = self._recent, np.zeros(len(hits), bool)
        _find_walls(hits, wall)
        loose, fixed = hits[~wall], hits[wall][::4].copy()
        recent.append(_Glance(seconds, free, loose))
        while not 0 <= seconds - recent[0].seconds <= _AGES[-1] + 1e-6:
            recent.popleft()
        moving, brisk = np.zeros(len(hits), bool), np.zeros(len(hits), bool)
        for age in _AGES:
            brisk[:] = moving
            earlier = min(recent, key=lambda glance: abs(seconds - glance.seconds - age))
            moving[~wall] |= _moved(loose, fixed, free, earlier.loose, earlier.free)
        return moving, brisk

    def state(self) -> State:
        return {"recent": [list(glance) for glance in self._recent]}

    def restore(self, state: State) -> None:
        self._recent = deque(_Glance(t, np.array(f), np.array(h)) for t, f, h in state["recent"])


def _moved(
    loose: np.ndarray, fixed: np.ndarray, free: np.ndarray, were: np.ndarray, was_free: np.ndarray
) -> np.ndarray:
    """[L] bool. Walls that seem to have moved show an error of odometry, and then other things
    must move further to count."""
    x, y, turn = (free[: FIRST + 1] - was_free[: FIRST + 1]).tolist()
    aside, turned = _ASIDE + _DRIFT * math.hypot(x, y), _DRIFT * abs(math.remainder(turn, math.tau))
    changed = np.empty((len(fixed) + len(loose) + len(were), 2))
    if _in_the_open(fixed, was_free, aside, turned, changed) > _STRAYS:
        aside *= 3
    count = _in_the_open(loose, was_free, aside, turned, changed)
    count += _in_the_open(were, free, aside, turned, changed[count:])
    _find_near(loose, changed[:count], moving := np.zeros(len(loose), bool))
    return moving


@inner
def _apart(one: np.ndarray, n: int, other: np.ndarray, m: int) -> float:
    return math.sqrt((one[n, 0] - other[m, 0]) ** 2 + (one[n, 1] - other[m, 1]) ** 2)


@compiled
def _find_walls(hits: np.ndarray, wall: np.ndarray) -> None:
    first, length = 0, 0.0
    for n in range(1, len(hits) + 1):
        if n < len(hits) and _apart(hits, n, hits, n - 1) < _UNBROKEN:
            length = max(length, _apart(hits, n, hits, first))
        else:
            for m in range(first, n):
                wall[m] = length >= _WALL
            first, length = n, 0.0


@compiled
def _in_the_open(
    points: np.ndarray, free: np.ndarray, aside: float, turned: float, found: np.ndarray
) -> int:
    """Fill `found` with those of `points` that have free space `aside` metres to every side, and
    more far away. Returns how many."""
    count = 0
    for n in range(len(points)):
        x, y = points[n, 0] - free[X], points[n, 1] - free[Y]
        away = math.sqrt(x * x + y * y) + 1e-9
        share = aside / away + turned
        for m in range(len(_AROUND)):
            further, side = _AROUND[m, 0], _AROUND[m, 1]
            dx, dy = share * (further * x - side * y), share * (further * y + side * x)
            metres = free_towards(free, points[n, 0] + dx, points[n, 1] + dy)
            if not clear_to(free, metres, away * (1 + further * share)):
                break
        else:
            found[count, 0], found[count, 1] = points[n, 0], points[n, 1]
            count += 1
    return count


@compiled
def _find_near(loose: np.ndarray, changed: np.ndarray, moving: np.ndarray) -> None:
    for n in range(len(loose)):
        near = 0
        for m in range(len(changed)):
            near += _apart(loose, n, changed, m) < _SAME_THING
            if near > _STRAYS:
                moving[n] = True
                break
