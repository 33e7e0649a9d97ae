"""What a scan should show of the map's walls, and whether it does."""

import cmath

import numpy as np
from scipy import ndimage

from beag_robots.floor.floor_plan import FloorPlan
from beag_robots.wheeled.poses import Pose
from beag_robots.wheeled.senses.rose import HEADINGS, Rose, degrees

_FURTHEST = 3.0  # metres; beyond, a small error of heading outweighs the evidence
_STEP = 0.04  # metres between the samples of a beam
_SLACK = 0.3  # metres by which a good localiser and map may misplace a wall
_THROUGH_DEGREES, _THROUGH_SHARE = 50, 0.35
_SEARCH = (np.linspace(-0.3, 0.3, 13), np.linspace(-0.24, 0.24, 13))  # metres and radians
_SEARCH_GAIN = 0.7  # the share of its misfit that a better pose may keep


class Walls:
    def __init__(self, plan: FloorPlan) -> None:
        self._plan = plan

    def expected(self, rose: Rose, pose: Pose) -> np.ndarray:
        """[D] metres to the first wall in each direction; +inf if none is well within reach."""
        metres = np.arange(_STEP, min(_FURTHEST, 0.8 * rose.reach), _STEP)
        blocked = self._blocked(_placed(rose.origin + HEADINGS[:, None] * metres, pose))
        return np.where(blocked.any(axis=1), metres[blocked.argmax(axis=1)], np.inf)

    def problem(self, rose: Rose, pose: Pose, expected: np.ndarray) -> str | None:
        """Things that the map lacks only shorten beams. A wrong pose sends them through walls."""
        through, on_walls, judged = _compared(rose.ranges, expected)
        if through < _THROUGH_DEGREES:
            return None
        # Some beams do pass where furniture has gone since the map was made.
        lost = through > _THROUGH_SHARE * judged and on_walls < judged / 2
        mirrored = _compared(np.roll(rose.ranges[::-1], 1), expected)
        if not (lost or mirrored[1] > on_walls + _THROUGH_DEGREES):
            return None
        return (
            f"from {np.round(pose, 2).tolist()}, {through:.0f}° of the scan goes through "
            "the map's walls; is the localiser lost, its map another, or the scanner's mount wrong?"
        )

    def matched(self, rose: Rose, pose: Pose) -> Pose:
        """The pose near `pose` from which the scan lies best on the walls."""
        points = rose.points[np.abs(rose.points) < _FURTHEST][::2]
        if not len(points):
            return pose
        shifts, turns = _SEARCH
        centre, side = complex(*pose[:2]), np.arange(-_FURTHEST - 0.5, _FURTHEST + 0.5, _STEP / 2)
        blocked = self._blocked(centre + side[:, None] + 1j * side)
        if not blocked.any():
            return pose
        gaps = _STEP / 2 * np.add(*map(ndimage.distance_transform_edt, (blocked, ~blocked)))
        x, y, turn = (each.ravel() for each in np.meshgrid(shifts, shifts, turns))
        moved = (x + 1j * y)[:, None] + np.exp(1j * (pose[2] + turn))[:, None] * points
        rows, columns = (np.searchsorted(side, part) for part in (moved.real, moved.imag))
        # Of poses that fit alike, as along a corridor, the nearest wins.
        change = np.hypot(np.hypot(x, y), turn)
        misfits = np.minimum(gaps[rows, columns], _SLACK / 2).mean(axis=1) + 0.01 * change
        if misfits[best := misfits.argmin()] > _SEARCH_GAIN * misfits[change.argmin()]:
            return pose
        return pose[0] + x[best], pose[1] + y[best], pose[2] + turn[best]

    def _blocked(self, places: np.ndarray) -> np.ndarray:
        free = self._plan.free
        rows, columns = self._plan.pixel(np.stack([places.real, places.imag], axis=-1))
        inside = (rows >= 0) & (rows < free.shape[0]) & (columns >= 0) & (columns < free.shape[1])
        return np.asarray(~(inside & free[rows * inside, columns * inside]))


def _compared(ranges: np.ndarray, expected: np.ndarray) -> tuple[float, float, float]:
    """Degrees of a scan that go through the map's walls, that end on them, and that face them."""
    judged = np.isfinite(expected) & np.isfinite(ranges)
    beyond = ranges[judged] - expected[judged]
    return degrees(beyond > _SLACK), degrees(np.abs(beyond) <= _SLACK / 2), degrees(judged)


def _placed(points: np.ndarray, pose: Pose) -> np.ndarray:
    return complex(*pose[:2]) + points * cmath.rect(1, pose[2])
