"""Compiled questions to a scan: what it hit, and where it shows free space.

A view is a scan as one row of numbers in any frame: the scanner's x and y, the first beam's
angle, the step to the next, the least and the greatest range, the number of beams, and then a
range for each. `sectors` turns the ranges into the metres that are free between two beams.
"""

import math

import numpy as np

from beag_core.compiling import compiled, inner

X, Y, FIRST, STEP, NEAR, REACH, COUNT, RANGES = range(8)

FURTHEST = 10.0
"""Metres beyond which a small error of heading puts a hit too far out to be remembered."""

_BRIDGED = 0.35  # radians without a reading, such as behind a post on the robot, taken on trust
_PERSON = 0.3  # metres wide, at least
_VERGE = 0.2  # radians
_FADING = 0.07  # metres beyond its least range within which a scanner may still miss a thing


def hits(view: np.ndarray, within: float) -> np.ndarray:
    """[H, 3]: x, y and the beam's number, of the ranges from 0 to `within` metres."""
    found = np.empty((int(view[COUNT]), 3))
    return found[: _hits(view, float(within), found)]


@compiled
def _hits(view: np.ndarray, within: float, found: np.ndarray) -> int:
    count = 0
    for beam in range(len(found)):
        metres = view[RANGES + beam]
        if 0 < metres <= within:
            angle = view[FIRST] + beam * view[STEP]
            found[count, 0] = view[X] + metres * math.cos(angle)
            found[count, 1] = view[Y] + metres * math.sin(angle)
            found[count, 2] = beam
            count += 1
    return count


def corners(hits: np.ndarray, view: np.ndarray) -> np.ndarray:
    """[C, 2] of a view's `hits`: the nearer of each two in a row that a person fits between."""
    places = hits[:, 0] + 1j * hits[:, 1]
    before = np.roll(places, 1)
    parted = np.flatnonzero(np.abs(places - before) > _PERSON)
    scanner = complex(view[X], view[Y])
    return hits[parted - (np.abs(before[parted] - scanner) < np.abs(places[parted] - scanner)), :2]


def out_of_view(points: np.ndarray, view: np.ndarray) -> np.ndarray:
    """[P] bool: it lies outside the scanner's angle, or in the last few degrees of it."""
    bearings = np.arctan2(points[:, 1] - view[Y], points[:, 0] - view[X])
    span = view[COUNT] * view[STEP]
    aside = np.abs((bearings - view[FIRST]) % math.tau - span / 2)
    outside: np.ndarray = (aside > span / 2 - _VERGE) & (span < math.tau - _VERGE)
    return outside


def sectors(view: np.ndarray) -> np.ndarray:
    """Between each beam and the next, the shorter of their ranges. Across a few beams with no
    reading it is negated, which says that it is a guess. Across many it is 0."""
    free = np.zeros(len(view))
    free[:RANGES] = view[:RANGES]
    _sectors(view, free)
    return free


@compiled
def _sectors(view: np.ndarray, free: np.ndarray) -> None:
    count = int(view[COUNT])
    closed = (count + 0.5) * view[STEP] >= 2 * math.pi
    last, before = -1, 0.0
    for beam in range(2 * count if closed else count):
        metres = abs(view[RANGES + beam % count])
        if math.isnan(metres):
            continue
        metres = metres if metres > view[NEAR] else 0.0
        if last >= 0 and (beam - last - 1) * view[STEP] <= _BRIDGED:
            for between in range(last, beam):
                free[RANGES + between % count] = min(metres, before) * (1 - 2 * (beam > last + 1))
        last, before = beam, metres
        if beam >= count:
            break


@inner
def free_towards(free: np.ndarray, x: float, y: float) -> float:
    """The value of the sector that holds a point, or 0."""
    turns = (math.atan2(y - free[Y], x - free[X]) - free[FIRST]) / (2 * math.pi)
    sector = (turns - math.floor(turns)) * 2 * math.pi / free[STEP]
    return free[RANGES + min(int(sector), int(free[COUNT]) - 1)] if free[COUNT] else 0.0


@inner
def clear_to(free: np.ndarray, metres: float, away: float) -> bool:
    """Whether a sector of that value shows that nothing is `away` metres out. A beam that saw
    nothing says nothing of what is too near to measure."""
    unsure = metres <= 0 or (metres == np.inf and away < free[NEAR] + _FADING)
    return away < min(metres, free[REACH]) and not unsure


def seen_through(points: np.ndarray, free: np.ndarray, depth: float) -> np.ndarray:
    """[P] bool: beams on both sides went at least `depth` metres past it."""
    _seen_through(points, free, depth, through := np.zeros(len(points), bool))
    return through


@compiled
def _seen_through(points: np.ndarray, free: np.ndarray, depth: float, through: np.ndarray) -> None:
    for n in range(len(points)):
        x, y = points[n, 0], points[n, 1]
        away = math.sqrt((x - free[X]) ** 2 + (y - free[Y]) ** 2)
        if away < free[REACH]:
            through[n] = clear_to(free, free_towards(free, x, y), away + depth)


def first_in_cell(points: np.ndarray, cell: float) -> np.ndarray:
    """[P] the number of the first point that lies in the same square as each."""
    first, size = np.empty(len(points), np.int64), 2 << len(points).bit_length()
    _first_in_cell(points, cell, np.empty(size, np.int64), np.full(size, -1), first)
    return first


@compiled
def _first_in_cell(
    points: np.ndarray, cell: float, keys: np.ndarray, owners: np.ndarray, first: np.ndarray
) -> None:
    """`keys` and `owners` are a hash table, whose size is a power of two."""
    last = len(keys) - 1
    for n in range(len(points)):
        column, row = math.floor(points[n, 0] / cell), math.floor(points[n, 1] / cell)
        key, slot = (column << 32) + row, (column * 73856093 + row * 19349663) & last
        while owners[slot] >= 0 and keys[slot] != key:
            slot = (slot + 1) & last
        if owners[slot] < 0:
            keys[slot], owners[slot] = key, n
        first[n] = owners[slot]


def room_along(
    points: np.ndarray, pose: np.ndarray, feelers: np.ndarray, radius: float, length: float
) -> np.ndarray:
    """Metres, up to `length`, that a disc at `pose` could move along each of `feelers` radians."""
    _room_along(points, pose, feelers, radius, room := np.full(len(feelers), length))
    return room


@compiled
def _room_along(
    points: np.ndarray, pose: np.ndarray, feelers: np.ndarray, radius: float, room: np.ndarray
) -> None:
    for feeler in range(len(feelers)):
        cos, sin = math.cos(pose[2] + feelers[feeler]), math.sin(pose[2] + feelers[feeler])
        for n in range(len(points)):
            x, y = points[n, 0] - pose[0], points[n, 1] - pose[1]
            along, aside = cos * x + sin * y, cos * y - sin * x
            if along > 0 and abs(aside) < radius:
                ahead = along - math.sqrt(radius * radius - aside * aside)
                room[feeler] = min(room[feeler], max(ahead, 0.0))
