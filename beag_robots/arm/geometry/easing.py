"""Bending a way of postures off what it grazes, and straightening it where it has room.

The shield slows the arm near things, so a slightly longer way is often much quicker. The way is
an elastic band that the near pairs push on, solved as a whole by Gauss-Newton steps.
"""

import numpy as np
import scipy

from beag_robots.arm.geometry.collisions import Collisions

_SPACING, _MOST_POINTS = 0.2, 50  # radians
_STEPS = 5
_LONGEST_STEP = 0.3  # radians, for any posture
_PUSH = 10.0  # of a pair with no room, against the band's tension
_DAMPING = 0.3
_STRAIGHT = 0.012  # radians off a straight line, within which a point is left out
_STEP_WORK = 200


def eased(
    collisions: Collisions, way: np.ndarray, low: np.ndarray, high: np.ndarray
) -> tuple[list[np.ndarray], float]:
    """Ever better ways [P, n] between the same ends, and the work. Only their points are known to
    be free. They keep within `low` and `high`."""
    along = np.concatenate([[0], np.linalg.norm(np.diff(way, axis=0), axis=1).cumsum()])
    if (count := min(int(along[-1] / _SPACING), _MOST_POINTS)) < 2:
        return [], 0
    places = np.linspace(0, along[-1], count + 1)
    band = np.column_stack([np.interp(places, along, joint) for joint in way.T])
    spacing, joints = along[-1] / count, way.shape[1]
    lacking, slopes, work = collisions.crowding(band[1:-1])
    bands, (rows, columns) = [], np.tril_indices(joints)
    for _ in range(_STEPS):
        # In units of the tension between neighbours.
        push = _PUSH * spacing**2
        pull = (
            band[:-2] + band[2:] - 2 * band[1:-1] - push * np.einsum("pk,pkn->pn", lacking, slopes)
        )
        blocks = push * slopes.transpose(0, 2, 1) @ slopes
        system = np.zeros((joints + 1, count - 1, joints))  # its lower diagonals
        system[rows - columns, :, columns] = blocks[:, rows, columns].T
        system[0] += 2 + _DAMPING * spacing**2
        system[joints, :-1] = -1
        step = scipy.linalg.solveh_banded(
            system.reshape(joints + 1, -1), pull.ravel(), lower=True, check_finite=False
        ).reshape(-1, joints)
        longest = np.linalg.norm(step, axis=1).max()
        if longest < _SPACING / 20:
            break
        step *= min(1, _LONGEST_STEP / longest)
        band = band.copy()
        moved = (band[1:-1] + step).clip(low, high)
        new_lacking, new_slopes, more = collisions.crowding(moved)
        # A posture that would land in something stays, and holds its neighbours back.
        free = new_lacking.max(axis=1) <= 1
        band[1:-1][free], lacking[free], slopes[free] = (
            moved[free],
            new_lacking[free],
            new_slopes[free],
        )
        bands.append(band)
        work += more + _STEP_WORK
    return bands, work


def corners(band: np.ndarray) -> np.ndarray:
    """The points that the band's shape needs, as Douglas and Peucker pick them."""
    kept, spans = [0, len(band) - 1], [(0, len(band) - 1)]
    while spans:
        first, last = spans.pop()
        offsets, line = band[first:last] - band[first], band[last] - band[first]
        along = (offsets @ line / (line @ line + 1e-18)).clip(0, 1)
        strays = np.square(offsets - along[:, None] * line).sum(axis=1)
        if strays[worst := int(strays.argmax())] > _STRAIGHT**2:
            kept.append(first + worst)
            spans += [(first, first + worst), (first + worst, last)]
    return band[sorted(kept)]
