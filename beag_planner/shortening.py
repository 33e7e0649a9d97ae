"""Pulling a route taut through foresight. A change is kept only if it makes the route cheaper,
so what is gained in length is never lost in room."""

import math
from collections.abc import Generator

import numpy as np

from beag_planner.pricer import Pricer
from beag_planner.way import lengths_of

Way = Generator[None, None, np.ndarray]
"""Yields wherever it may be paused, and returns the points [P, k] from the robot to its end."""

_PIECES = 3
_LEGS_AT_ONCE = 500
_TOLERANCE = 1 + 1e-3  # a mean along an edge is sampled, so a leg and its pieces differ a little


def polished(pricer: Pricer, way: np.ndarray) -> Way:
    """Skip corners, and take a roomier way if foresight offers one. Where it does not, cut each
    leg in pieces and skip again, from either end in turn, which rounds the corners."""
    prices = yield from _priced(pricer, way)
    if len(way) > 2 and prices.sum() < np.inf:
        way = yield from skipped(pricer, way, prices)
        prices = yield from _priced(pricer, way)
    if len(way) == 2 and prices[0] <= lengths_of(way)[0] * _TOLERANCE:
        return way
    for other in pricer.foresight.eased(pricer.robot, way):
        if (yield from _priced(pricer, other)).sum() < prices.sum():
            return other
    shares = np.arange(_PIECES)[:, None] / _PIECES
    for backward in (True, False) if len(way) > 2 else ():
        pieces = way[:-1, None] + shares * np.diff(way, axis=0)[:, None]
        points = np.concatenate([pieces.reshape(-1, way.shape[1]), way[-1:]])
        if (prices := (yield from _priced(pricer, points))).sum() < np.inf:
            way = yield from skipped(pricer, points, prices, backward)
    return way


def _priced(pricer: Pricer, points: np.ndarray) -> Way:
    prices = [pricer.way_prices(points[: _LEGS_AT_ONCE + 1])]
    for first in range(_LEGS_AT_ONCE, len(points) - 1, _LEGS_AT_ONCE):
        yield
        part = points[first : first + _LEGS_AT_ONCE + 1]
        prices.append(pricer.prices(part[:-1], part[1:]))
    yield
    return np.concatenate(prices)


def skipped(pricer: Pricer, points: np.ndarray, prices: np.ndarray, backward: bool = False) -> Way:
    """Leave out the points that a straight edge passes for no more than their legs' `prices`."""
    totals = np.concatenate([[0], prices.cumsum()]).tolist()
    lengths = np.concatenate([[0], lengths_of(points).cumsum()]).tolist()

    def passes(one: int, other: int) -> bool:
        first, last = min(one, other), max(one, other)
        if math.dist(points[first], points[last]) >= lengths[last] - lengths[first] - 1e-9:
            return True  # the same line
        price = pricer.prices(points[first : first + 1], points[last : last + 1], first == 0)[0]
        return bool(price <= (totals[last] - totals[first]) * _TOLERANCE)

    step, kept, end = (-1, [len(prices)], 0) if backward else (1, [0], len(prices))
    while (anchor := kept[-1]) != end:
        good, bad, trial = anchor + step, end + step, end
        while abs(bad - good) > 1:
            good, bad = (trial, bad) if passes(anchor, trial) else (good, trial)
            trial = (good + bad) // 2
            yield
        kept.append(good)
    return points[sorted(kept)]
