"""A route as a line through points, and the waypoint that slides along it."""

import numpy as np

from beag_planner.pricer import Pricer

_SPARE = 1.02  # cutting a corner may cost this much more than going round it
_HALVINGS = 4


def ahead_of(way: np.ndarray, position: np.ndarray, span: float) -> np.ndarray:
    """What is left of `way` [P, k], from its point nearest `position` within the first `span`."""
    part = up_to(way, span)
    legs = part[1:] - part[:-1]
    shares = ((position - part[:-1]) * legs).sum(axis=1) / ((legs * legs).sum(axis=1) + 1e-18)
    feet = part[:-1] + shares.clip(0, 1)[:, None] * legs
    # Of two legs that meet at the nearest point, the later one is ahead.
    leg = int((np.square(feet - position).sum(axis=1) - 1e-12 * np.arange(len(feet))).argmin())
    return np.concatenate([feet[leg : leg + 1], way[leg + 1 :]])


def lengths_of(way: np.ndarray) -> np.ndarray:
    lengths: np.ndarray = np.sqrt(np.square(way[1:] - way[:-1]).sum(axis=1))
    return lengths


def up_to(way: np.ndarray, length: float) -> np.ndarray:
    """The first `length` of a way."""
    totals = lengths_of(way).cumsum()
    if (leg := int(totals.searchsorted(length, "right"))) == len(totals):
        return way
    back = way[leg] - way[leg + 1]
    tip = way[leg + 1] + back * ((totals[leg] - length) / (np.sqrt(back @ back) + 1e-18))
    return np.concatenate([way[: leg + 1], tip[None]])


def open_length(pricer: Pricer, way: np.ndarray, leg: int, piece: float) -> float:
    """How far a way is open, to within `piece`, given its first blocked `leg`."""
    lengths = lengths_of(way)
    count = int(lengths[leg] / piece) + 1
    points = np.linspace(way[leg], way[leg + 1], count + 1)
    first = int(np.isinf(pricer.factors(points[:-1], points[1:], care="blocked")).argmax())
    return float(lengths[:leg].sum() + lengths[leg] * first / count)


def lead(
    pricer: Pricer,
    way: np.ndarray,
    position: np.ndarray,
    span: float,
    near: float,
    stop_cost: float = 0,
) -> np.ndarray | None:
    """The furthest point within `span` along the way that can be flown at straight, and for no
    more than going round by the corners. None if the robot has lost sight of the way.

    A robot that is `near` a corner is led round it whatever it sees. One that would soon have to
    brake for it may pay `stop_cost` more to cut it.
    """
    corner = min(float(lengths_of(way[:2])[0]), span)
    spans = [corner + (span - corner) / 2**halving for halving in range(_HALVINGS + 1)]
    for length in spans if len(way) > 2 and corner < span else []:
        part = np.concatenate([position[None], up_to(way, length)[1:]])
        direct = pricer.prices(part[:1], part[-1:], leaving=True)[0]
        direct -= stop_cost * (corner < stop_cost)
        if direct < np.inf and (
            direct <= _SPARE * lengths_of(part).sum()
            or direct <= _SPARE * pricer.way_prices(part).sum()
        ):
            return part[-1]
    if len(way) > 2 and np.linalg.norm(way[1] - position) <= near:
        return up_to(way, corner + 2 * near)[-1]
    for halving in range(_HALVINGS):
        tip = up_to(way, corner / 2**halving)[-1:]
        if pricer.factors(position[None], tip, leaving=True, care="blocked")[0] < np.inf:
            return tip[0]
    return None
