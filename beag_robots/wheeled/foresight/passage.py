"""Compiled questions to points on obstacles: how tight a straight way is, and where gaps lie."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numba.extending import register_jitable

_inner = register_jitable(_nrt=False)
_MOST_STEPS = 60  # to either side of a gap's middle


class Buckets(NamedTuple):
    """Points sorted by the square that holds them. Squares far apart may share a bucket."""

    points: np.ndarray  # [P, 2]
    starts: np.ndarray  # [a power of two, plus 1] where each bucket begins in `points`
    side: float


Layers = tuple[Buckets, Buckets]


class Needs(NamedTuple):
    """Metres from the body's centre to the nearest obstacle."""

    passing: float  # to drive straight
    turning: float  # to turn on the spot
    comfort: float  # to drive at full speed


@_inner
def _bucket(column: int, row: int, count: int) -> int:
    return (column * 7919 + row) & (count - 1)


@njit(cache=True, nogil=True)
def sort_points(points: np.ndarray, side: float) -> Buckets:
    count = 1 << int(math.log2(len(points) + 1) + 1)
    starts, buckets = np.zeros(count + 1, np.int32), np.empty(len(points), np.int32)
    for n in range(len(points)):
        column, row = math.floor(points[n, 0] / side), math.floor(points[n, 1] / side)
        buckets[n] = _bucket(column, row, count)
        starts[buckets[n]] += 1
    for bucket in range(count):
        starts[bucket + 1] += starts[bucket]
    ordered = np.empty((len(points), 2))
    for n in range(len(points)):
        starts[buckets[n]] -= 1
        ordered[starts[buckets[n]], 0] = points[n, 0]
        ordered[starts[buckets[n]], 1] = points[n, 1]
    return Buckets(ordered, starts, side)


@_inner
def _nearest(
    layers: Layers, at: complex, within: float, half: complex, shunned: complex
) -> tuple[float, complex, float]:
    """The distance to the point nearest `at`, up to `within`; that point; and the least distance
    of any from the line `at` ± `half`. Points on the side of `shunned` are left out."""
    least = beside = within**2
    found, length = at, half.real**2 + half.imag**2
    wide, high = within + abs(half.real), within + abs(half.imag)
    for points, starts, side in layers:
        if not len(points):
            continue
        for column in range(
            math.floor((at.real - wide) / side), math.floor((at.real + wide) / side) + 1
        ):
            for row in range(
                math.floor((at.imag - high) / side), math.floor((at.imag + high) / side) + 1
            ):
                bucket = _bucket(column, row, len(starts) - 1)
                for n in range(starts[bucket], starts[bucket + 1]):
                    x, y = points[n, 0] - at.real, points[n, 1] - at.imag
                    square = x * x + y * y
                    if square < least and x * shunned.real + y * shunned.imag <= 0:
                        least, found = square, complex(points[n, 0], points[n, 1])
                    along = abs(x * half.real + y * half.imag)
                    nearer = 2 * along - length if along >= length else along * along / length
                    beside = min(beside, square - nearer)
    return math.sqrt(least), found, math.sqrt(max(beside, 0))


@_inner
def _cost(layers: Layers, tail: complex, head: complex, needs: Needs, least: float) -> float:
    pieces = max(math.ceil(abs(head - tail) / (0.4 * needs.passing)), 1)
    half, total = (head - tail) / (2 * pieces), 0.0
    for piece in range(pieces):
        room, _, beside = _nearest(layers, tail + (2 * piece + 1) * half, needs.comfort, half, 0j)
        if beside < least:
            return np.inf
        total += 1 + ((needs.comfort - room) / (needs.comfort - needs.passing)) ** 2
        if needs.turning > needs.passing:
            total += 3 * max(needs.turning - room, 0) / (needs.turning - needs.passing)
    return total / pieces


@njit(cache=True, nogil=True)
def edge_costs(
    layers: Layers, tails: np.ndarray, heads: np.ndarray, needs: Needs, leaving: bool
) -> np.ndarray:
    """As `Foresight.costs`."""
    costs = np.empty(len(tails))
    for n in range(len(tails)):
        tail, head = complex(tails[n, 0], tails[n, 1]), complex(heads[n, 0], heads[n, 1])
        least = _nearest(layers, tail, needs.passing, 0j, 0j)[0] if leaving else needs.passing
        costs[n] = _cost(layers, tail, head, needs, least - 1e-6)
    return costs


@njit(cache=True, nogil=True)
def distances(layers: Layers, points: np.ndarray, within: float) -> np.ndarray:
    """[P] metres from each of `points` to the nearest obstacle, up to `within`."""
    metres = np.empty(len(points))
    for n in range(len(points)):
        metres[n] = _nearest(layers, complex(points[n, 0], points[n, 1]), within, 0j, 0j)[0]
    return metres


@_inner
def _sides(layers: Layers, at: complex, within: float) -> tuple[complex, complex]:
    """The nearest point, and the nearest on the other side; both `at` if there are no two."""
    near, one, _ = _nearest(layers, at, within, 0j, 0j)
    if near >= within:
        return at, at
    far, other, _ = _nearest(layers, at, 2 * within - near, 0j, one - at)
    return (one, other) if far < 2 * within - near else (at, at)


@register_jitable
def _ridges(
    layers: Layers, low: np.ndarray, high: np.ndarray, passing: float, widest: float
) -> list[complex]:
    """Places in a box where the nearest obstacle, within `widest`, jumps to the opposite side."""
    spacing = 0.7 * passing
    left, bottom = math.floor(low[0] / spacing), math.floor(low[1] / spacing)
    columns, rows = (
        math.ceil(high[0] / spacing) - left + 1,
        math.ceil(high[1] / spacing) - bottom + 1,
    )
    corner, reach = complex(left, bottom) * spacing, widest + spacing
    squares, nearest = np.full((columns, rows), reach**2), np.zeros((columns, rows), np.complex128)
    cells = math.ceil(reach / spacing)
    for points, starts, side in layers:
        for column in range(
            math.floor((low[0] - reach) / side), math.ceil((high[0] + reach) / side)
        ):
            for row in range(
                math.floor((low[1] - reach) / side), math.ceil((high[1] + reach) / side)
            ):
                bucket = _bucket(column, row, len(starts) - 1)
                for n in range(starts[bucket], starts[bucket + 1]):
                    x, y = points[n, 0] - corner.real, points[n, 1] - corner.imag
                    if math.floor(points[n, 0] / side) != column:
                        continue
                    if math.floor(points[n, 1] / side) != row:
                        continue
                    across, up = round(x / spacing), round(y / spacing)
                    for i in range(max(across - cells, 0), min(across + cells + 1, columns)):
                        for j in range(max(up - cells, 0), min(up + cells + 1, rows)):
                            square = (x - i * spacing) ** 2 + (y - j * spacing) ** 2
                            if square < squares[i, j]:
                                squares[i, j], nearest[i, j] = square, complex(x, y)
    ridges = [0j][:0]
    for i in range(columns - 1):
        for j in range(rows - 1):
            for k, m in ((i + 1, j), (i, j + 1)):
                if max(squares[i, j], squares[k, m]) < reach**2:
                    between = complex(i + k, j + m) * spacing / 2
                    one, other = nearest[i, j] - between, nearest[k, m] - between
                    facing = (one * other.conjugate()).real < -0.2 * abs(one) * abs(other)
                    if facing and abs(one - other) >= 2 * passing:
                        ridges.append(corner + between)
    return ridges


@njit(cache=True, nogil=True)
def gap_chains(
    layers: Layers, low: np.ndarray, high: np.ndarray, needs: Needs, widest: float
) -> tuple[np.ndarray, np.ndarray]:
    """Points [P] as x + iy along the middle of each gap in a box that the body fits through with
    less than `widest` metres to either side, and the end of each chain [C] among them."""
    chains, ends = [0j][:0], [0][:0]
    for middle in _ridges(layers, low, high, needs.passing, widest):
        across = 0j
        for _ in range(5):  # towards where it is narrowest
            one, other = _sides(layers, middle, widest)
            middle, across = (one + other) / 2, other - one
            if abs(across) < 2 * needs.passing:
                break
        traced = abs(across) < 2 * needs.passing
        for point in chains:
            traced = traced or abs(point - middle) < 0.4 * abs(across)
        if traced or _cost(layers, middle, middle, needs, needs.passing) == np.inf:
            continue
        first = len(chains)
        chains.append(middle)
        for way in (1j, -1j):
            at, along, width, beyond = middle, way * across / abs(across), abs(across), 0.0
            for _ in range(_MOST_STEPS):
                ahead = at + 0.35 * width * along
                one, other = _sides(layers, ahead, widest)
                if one == other:
                    beyond += 0.35 * width
                else:
                    unit, width = (other - one) / abs(other - one), abs(other - one)
                    ahead += unit * (((one + other) / 2 - ahead) / unit).real
                    along = 1j * unit * math.copysign(1, (along / unit).imag)
                if _cost(layers, at, ahead, needs, needs.passing) == np.inf:
                    break
                chains.insert(first if way == 1j else len(chains), ahead)
                at = ahead
                if beyond >= needs.turning or abs(at - middle) < 0.1 * width:
                    break
        ends.append(len(chains))
    return np.array(chains), np.array(ends)
