"""Keeps every link off the cell, the table and the rest of the arm.

It first bends a step so that the arm slides along what is near, which is a linear guess. It
then proves the result, braking included, on the true shapes. A step that fails is not taken.
"""

import numpy as np
from scipy.optimize import nnls

from beag_robots.arm.control.shaper import Command
from beag_robots.arm.geometry.clearance import Clearance, Near

_APPROACH = 0.22  # the share of the gap above its margin that a pair may close in one tick
_LAG_SPREAD = 0.4  # ticks by which one servo may trail another, so that the arm cuts corners
_RETREAT = 0.1  # inside a margin, back off by this share of the way the tool goes


def bend(
    wish: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    near: Near,
    metric: np.ndarray,
    last: np.ndarray,
) -> np.ndarray | None:
    """The step within `low` and `high` that closes no gap too fast and is nearest to `wish`.

    `metric` [n, n] maps a deviation in metres to one of the joints; `last` is the step before.
    None if there is no such step.
    """
    off_line = _LAG_SPREAD * (np.abs(near.gradient) @ np.abs(last))
    closing = _APPROACH * (near.distance - near.margin - off_line)
    retreat = _RETREAT * np.sqrt(wish @ wish) * np.sqrt((near.gradient**2).sum(axis=1))
    identity = np.eye(len(wish))
    rows = np.concatenate([near.gradient, identity, -identity])
    # Between two close surfaces there is no backing off from both.
    for allowed in (np.maximum(closing, -retreat), np.maximum(closing, 0)):
        shortfall = np.concatenate([-allowed, low, -high]) - rows @ wish
        if shortfall.max() <= 1e-12:
            return wish
        if (deviation := _shortest(rows @ metric, shortfall)) is not None:
            step: np.ndarray = (wish + metric @ deviation).clip(low, high)
            return step
    return None


def is_safe(clearance: Clearance, command: Command, last: np.ndarray, measured: np.ndarray) -> bool:
    """Whether the way on from the `last` position to the stop is clear, and the short cut that a
    controller takes when it starts each command from the `measured` pose."""
    return clearance.sweeps_clear(last, command.stop) and clearance.sweeps_clear(
        measured, command.position
    )


def _shortest(rows: np.ndarray, least: np.ndarray) -> np.ndarray | None:
    """The shortest x with `rows @ x >= least`: Lawson and Hanson's least distance programming."""
    lengths = np.sqrt((rows**2).sum(axis=1)) + 1e-12
    size = (least / lengths).max()
    system = np.concatenate([rows.T, least[None] / size]) / lengths
    target = np.zeros(len(system))
    target[-1] = 1
    try:
        weights, residual = nnls(system, target)
    except (RuntimeError, np.linalg.LinAlgError):  # it gave up; braking is always possible
        return None
    if residual < 1e-4:
        return None
    remainder = system @ weights - target
    shortest: np.ndarray = remainder[:-1] * (-size / remainder[-1])
    return shortest
