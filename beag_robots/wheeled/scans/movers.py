"""Which of a scan's hits are on things that move, by comparing it with scans just before.

A thing moves if it stands where there was free space, or if there is free space where it stood.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from beag_core.compiling import compiled, inner
from beag_core.storage import State
from beag_robots.wheeled.scans.sight import FIRST, X, Y, clear_to, free_towards, seen_through

_AGES = (0.2, 0.4, 1.4)  # seconds back to the scans compared; the last shows what creeps
_ASIDE = 0.07  # metres of free space around a hit that show a change, despite noise
_STILL = 0.03  # metres within which a surface has kept its place
_DRIFT = 0.06  # the share of the base's own motion by which odometry may be out
_UNBROKEN, _WALL = 0.12, 1.5  # metres between the hits on one surface, and along one that is fixed
_SAME_THING = 0.45  # metres from a part that moved within which the rest moves too
_STRAYS = 2  # hits that prove nothing
_WALKING_SECONDS = 1.0  # of motion without a break, which no noise or slip shows
_WARY_SECONDS = 120.0  # after that, in which more is expected
_WIDEST = 0.7  # metres across a person
_THINNED = 4  # of so many hits on a wall, one is watched
_AROUND = np.array([[1, 0], [0, 1], [0, -1], [0, 0.5], [0, -0.5]])  # further, and to the side


class _Glance(NamedTuple):
    seconds: float
    free: np.ndarray  # its sectors
    loose: np.ndarray  # [L, 3] its hits that are not on a wall
    brisk: np.ndarray  # [B, 3] and those that are moving right now


class Movers:
    def __init__(self) -> None:
        self._recent: deque[_Glance] = deque()
        self._still_at, self._walking_at = math.inf, -math.inf

    def seen_lately(self, seconds: float) -> bool:
        """Whether it has lately seen a thing that kept moving."""
        return seconds - self._walking_at < _WARY_SECONDS

    def find(
        self, hits: np.ndarray, free: np.ndarray, seconds: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """For `hits` [H, 3], in their beams' order: [H] bool of those that have moved lately, and
        of those that are moving right now."""
        recent, wall, followed = self._recent, *np.zeros((2, len(hits)), bool)
        _find_walls(hits, _WALL, wall)
        if recent:  # one who brushes a wall does not become part of it
            _find_near(hits, recent[-1].brisk, followed)
        loose = ~wall | followed
        now = _Glance(seconds, free, hits[loose], hits[:0])
        recent.append(now)
        while not 0 <= seconds - recent[0].seconds <= _AGES[-1] + 1e-6:
            recent.popleft()
        moving, brisk = np.zeros((2, len(hits)), bool)
        fixed = hits[~loose]
        glances = [min(recent, key=lambda one: abs(seconds - one.seconds - age)) for age in _AGES]
        for earlier in glances:
            brisk[:] = moving
            changed, on_walls = _changes(now, earlier, fixed)
            _find_near(hits, changed, near := np.zeros(len(hits), bool))
            moving |= near & loose
            _find_near(hits, changed[:on_walls], moving)
        if moving.any():  # a wall or a door post does not move because someone passes it
            near = hits[moving]
            stood = _stood(near, glances[-1]) | (wall[moving] & _stood(near, glances[-2]))
            moving[moving] = ~stood
            brisk &= moving
        recent[-1] = now._replace(brisk=hits[brisk])
        if not brisk.any() or seconds < self._still_at:
            self._still_at = seconds
        elif seconds - self._still_at >= _WALKING_SECONDS:
            self._walking_at = seconds
        return moving, brisk

    def state(self) -> State:
        times = np.array([self._still_at, self._walking_at])
        return {"recent": [list(glance) for glance in self._recent], "times": times}

    def restore(self, state: State) -> None:
        self._still_at, self._walking_at = state["times"].tolist()
        self._recent = deque(_Glance(t, *map(np.array, arrays)) for t, *arrays in state["recent"])


def _stood(hits: np.ndarray, earlier: _Glance) -> np.ndarray:
    """[H] bool: the `earlier` scan ended at the same place."""
    reached, passed = (seen_through(hits, earlier.free, depth) for depth in (-_STILL, _STILL))
    return reached & ~passed


def _changes(now: _Glance, earlier: _Glance, fixed: np.ndarray) -> tuple[np.ndarray, int]:
    """[C, 3] hits that have come or left, and how many of the first are among the `fixed`.

    Walls that seem to have moved show an error of odometry, and then other things must move further
    to count. But a short piece that has moved that far is someone who walks along a wall."""
    x, y, turn = (now.free[: FIRST + 1] - earlier.free[: FIRST + 1]).tolist()
    aside, turned = _ASIDE + _DRIFT * math.hypot(x, y), _DRIFT * abs(math.remainder(turn, math.tau))
    changed, on_walls = np.empty((len(fixed) + len(now.loose) + len(earlier.loose), 3)), 0
    if _in_the_open(fixed[::_THINNED].copy(), earlier.free, aside, turned, changed) > _STRAYS:
        shifted = changed[: _in_the_open(fixed, earlier.free, aside, turned, changed)]
        _find_walls(shifted, _WIDEST, wide := np.zeros(len(shifted), bool))
        aside *= 3
        if not wide.any():
            on_walls = _in_the_open(fixed, earlier.free, aside, turned, changed)
    count = on_walls + _in_the_open(now.loose, earlier.free, aside, turned, changed[on_walls:])
    count += _in_the_open(earlier.loose, now.free, aside, turned, changed[count:])
    return changed[:count], on_walls


@inner
def _apart(one: np.ndarray, n: int, other: np.ndarray, m: int) -> float:
    return math.sqrt((one[n, 0] - other[m, 0]) ** 2 + (one[n, 1] - other[m, 1]) ** 2)


@compiled
def _find_walls(hits: np.ndarray, least: float, wall: np.ndarray) -> None:
    first, length = 0, 0.0
    for n in range(1, len(hits) + 1):
        if n < len(hits) and _apart(hits, n, hits, n - 1) < _UNBROKEN:
            length = max(length, _apart(hits, n, hits, first))
        else:
            for m in range(first, n):
                wall[m] = length >= least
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
def _find_near(hits: np.ndarray, changed: np.ndarray, moving: np.ndarray) -> None:
    """Mark those of `hits` that lie near more than a few of `changed`."""
    last, spare = 0, 0.0  # the last that was tried, and how far round it none can be near
    for n in range(len(hits)):
        if _apart(hits, n, hits, last) < spare:
            continue
        near, least = 0, np.inf
        for m in range(len(changed)):
            metres = _apart(hits, n, changed, m)
            near, least = near + (metres < _SAME_THING), min(least, metres)
            if near > _STRAYS:
                moving[n] = True
                break
        last, spare = n, least - _SAME_THING
