"""Compiled questions to a scan: what it hit, and where it shows free space.

A view is a scan as one row of numbers in any frame: the scanner's x and y, the first beam's
angle, the step to the next, the least and the greatest range, the number of beams, and then a
range for each. `sectors` turns the ranges into the metres that are free between two beams.
"""

import math

import numpy as np
from numba import njit

X, Y, FIRST, STEP, NEAR, REACH, COUNT, RANGES = range(8)

_BRIDGED = 0.35  # radians without a reading, such as behind a post on the robot, taken on trust
_FADING = 0.07  # metres beyond its least range within which a scanner may still miss a thing


@njit(cache=True, nogil=True)
def hits(view: np.ndarray, within: float) -> np.ndarray:
    """[H, 3]: x, y and the beam's number, of the ranges from 0 to `within` metres."""
    found, count = np.empty((int(view[COUNT]), 3)), 0
    for beam in range(len(found)):
        metres = view[RANGES + beam]
        if 0 < metres <= within:
            angle = view[FIRST] + beam * view[STEP]
            found[count, 0] = view[X] + metres * math.cos(angle)
            found[count, 1] = view[Y] + metres * math.sin(angle)
            found[count, 2] = beam
            count += 1
    return found[:count]


@njit(cache=True, nogil=True)
def sectors(view: np.ndarray) -> np.ndarray:
    """Between each beam and the next, the shorter of their ranges. Across a few beams with no
    reading it is negated, which says that it is a guess. Across many it is 0."""
    count, free = int(view[COUNT]), view.copy()
    free[RANGES:] = 0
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
    return free


@njit(cache=True, nogil=True, inline="always")
def free_towards(free: np.ndarray, x: float, y: float) -> float:
    """The value of the sector that holds a point, or 0."""
    turns = (math.atan2(y - free[Y], x - free[X]) - free[FIRST]) / (2 * math.pi)
    sector = (turns - math.floor(turns)) * 2 * math.pi / free[STEP]
    return free[RANGES + min(int(sector), int(free[COUNT]) - 1)] if free[COUNT] else 0.0


@njit(cache=True, nogil=True, inline="always")
def clear_to(free: np.ndarray, metres: float, away: float) -> bool:
    """Whether a sector of that value shows that nothing is `away` metres out. A beam that saw
    nothing says nothing of what is too near to measure."""
    unsure = metres <= 0 or (metres == np.inf and away < free[NEAR] + _FADING)
    return away < min(metres, free[REACH]) and not unsure


@njit(cache=True, nogil=True)
def seen_through(points: np.ndarray, free: np.ndarray, depth: float) -> np.ndarray:
    """[P] bool: beams on both sides went at least `depth` metres past it."""
    through = np.zeros(len(points), np.bool_)
    for n in range(len(points)):
        away = math.sqrt((points[n, 0] - free[X]) ** 2 + (points[n, 1] - free[Y]) ** 2)
        if away < free[REACH]:
            through[n] = clear_to(
                free, free_towards(free, points[n, 0], points[n, 1]), away + depth
            )
    return through


@njit(cache=True, nogil=True)
def first_in_cell(points: np.ndarray, cell: float) -> np.ndarray:
    """[P] the number of the first point that lies in the same square as each."""
    size = 1 << int(math.log2(2 * len(points) + 1) + 1)
    keys, owners = np.empty(size, np.int64), np.full(size, -1)
    first = np.empty(len(points), np.int64)
    for n in range(len(points)):
        column, row = math.floor(points[n, 0] / cell), math.floor(points[n, 1] / cell)
        key, slot = (column << 32) + row, (column * 73856093 + row * 19349663) & (size - 1)
        while owners[slot] >= 0 and keys[slot] != key:
            slot = (slot + 1) & (size - 1)
        if owners[slot] < 0:
            keys[slot], owners[slot] = key, n
        first[n] = owners[slot]
    return first


@njit(cache=True, nogil=True)
def room_along(
    points: np.ndarray, pose: np.ndarray, feelers: np.ndarray, radius: float, length: float
) -> np.ndarray:
    """Metres, up to `length`, that a disc at `pose` could move along each of `feelers` radians."""
    room = np.full(len(feelers), length)
    for feeler in range(len(feelers)):
        cos, sin = math.cos(pose[2] + feelers[feeler]), math.sin(pose[2] + feelers[feeler])
        for n in range(len(points)):
            x, y = points[n, 0] - pose[0], points[n, 1] - pose[1]
            along, aside = cos * x + sin * y, cos * y - sin * x
            if along > 0 and abs(aside) < radius:
                room[feeler] = min(room[feeler], max(along - math.sqrt(radius**2 - aside**2), 0))
    return room
