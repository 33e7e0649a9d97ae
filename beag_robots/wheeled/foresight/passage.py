"""Compiled questions to points on obstacles: how near they are, and how tight a way is."""

import math
from typing import NamedTuple

import numpy as np

from beag_core.compiling import compiled, inner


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


@inner
def bucket_of(column: int, row: int, count: int) -> int:
    return (column * 7919 + row) & (count - 1)


def sort_points(points: np.ndarray, side: float) -> Buckets:
    count = 1 << (len(points) + 1).bit_length()
    starts, buckets = np.zeros(count + 1, np.int32), np.empty(len(points), np.int32)
    _sort(points, buckets, ordered := np.empty((len(points), 2)), starts, side)
    return Buckets(ordered, starts, side)


@compiled
def _sort(
    points: np.ndarray, buckets: np.ndarray, ordered: np.ndarray, starts: np.ndarray, side: float
) -> None:
    count = len(starts) - 1
    for n in range(len(points)):
        column, row = math.floor(points[n, 0] / side), math.floor(points[n, 1] / side)
        buckets[n] = bucket_of(column, row, count)
        starts[buckets[n]] += 1
    for bucket in range(count):
        starts[bucket + 1] += starts[bucket]
    for n in range(len(points)):
        starts[buckets[n]] -= 1
        ordered[starts[buckets[n]], 0] = points[n, 0]
        ordered[starts[buckets[n]], 1] = points[n, 1]


@compiled
def nearest(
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
                bucket = bucket_of(column, row, len(starts) - 1)
                for n in range(starts[bucket], starts[bucket + 1]):
                    x, y = points[n, 0] - at.real, points[n, 1] - at.imag
                    square = x * x + y * y
                    if square < least and x * shunned.real + y * shunned.imag <= 0:
                        least, found = square, complex(points[n, 0], points[n, 1])
                    along = abs(x * half.real + y * half.imag)
                    nearer = 2 * along - length if along >= length else along * along / length
                    beside = min(beside, square - nearer)
    return math.sqrt(least), found, math.sqrt(max(beside, 0.0))


@inner
def leg_cost(layers: Layers, tail: complex, head: complex, needs: Needs, least: float) -> float:
    pieces = max(math.ceil(abs(head - tail) / (0.4 * needs.passing)), 1)
    half, total = (head - tail) * (0.5 / pieces), 0.0
    for piece in range(pieces):
        room, _, beside = nearest(layers, tail + (2 * piece + 1) * half, needs.comfort, half, 0j)
        if beside < least:
            return np.inf
        total += 1 + ((needs.comfort - room) / (needs.comfort - needs.passing)) ** 2
        if needs.turning > needs.passing:
            total += 3 * max(needs.turning - room, 0.0) / (needs.turning - needs.passing)
    return total / pieces


def edge_costs(
    layers: Layers, tails: np.ndarray, heads: np.ndarray, needs: Needs, leaving: bool
) -> np.ndarray:
    """As `Foresight.costs`."""
    _edge_costs(layers, tails, heads, needs, leaving, costs := np.empty(len(tails)))
    return costs


@compiled
def _edge_costs(
    layers: Layers,
    tails: np.ndarray,
    heads: np.ndarray,
    needs: Needs,
    leaving: bool,
    costs: np.ndarray,
) -> None:
    for n in range(len(tails)):
        tail, head = complex(tails[n, 0], tails[n, 1]), complex(heads[n, 0], heads[n, 1])
        least = nearest(layers, tail, needs.passing, 0j, 0j)[0] if leaving else needs.passing
        costs[n] = leg_cost(layers, tail, head, needs, least - 1e-6)


def distances(layers: Layers, points: np.ndarray, within: float) -> np.ndarray:
    """[P] metres from each of `points` to the nearest obstacle, up to `within`."""
    _distances(layers, points, within, metres := np.empty(len(points)))
    return metres


@compiled
def _distances(layers: Layers, points: np.ndarray, within: float, metres: np.ndarray) -> None:
    for n in range(len(points)):
        metres[n] = nearest(layers, complex(points[n, 0], points[n, 1]), within, 0j, 0j)[0]
