"""Whether all of a scanner's ranges have leapt at once, as when its calibration is lost.

Later scans agree with one another again, and would lead the base into things. So a leap stays a
fault until the ranges change once more.
"""

import numpy as np

from beag_robots.wheeled.senses.rose import ANGLES, HEADINGS, Rose, degrees, direction

_CHANGED_SHARE, _EXPLAINED_SHARE = 0.65, 0.8
_LEAST_DIRECTIONS = 3
_ALL_ROUND_DEGREES = 180  # nothing real recedes on every side
_STEP_METRES, _BRISK_SPEED = 0.15, 1.5  # by which a lone thing may move between scans; and m/s


class LeapCheck:
    def __init__(self) -> None:
        self._last: Rose | None = None
        self._steady, self._leap = True, 0.0

    def problem(self, rose: Rose) -> str | None:
        """Takes each new scan."""
        if rose.hits.sum() >= _LEAST_DIRECTIONS:
            last, self._last = self._last or rose, rose
            steady = _share_on(last, rose, rose.ranges) > 1 - _CHANGED_SHARE
            if not steady:  # what keeps changing is moving, and what leaps back is mended
                self._leap = _leap(last, rose) if self._steady and not self._leap else 0.0
            self._steady = steady
        if not self._leap:
            return None
        return (
            f"all its ranges leapt by about {self._leap:+.2f} m, which the odometry does not "
            "explain; restart the scanner, or beag if it is right now"
        )


def _leap(last: Rose, rose: Rose) -> float:
    """Metres by which one offset or factor has moved the ranges, or 0 if none explains them."""
    shift, turn = rose.since(last)
    before = last.ranges[direction(ANGLES + turn)] - (shift * np.exp(-1j * (ANGLES + turn))).real
    if (both := rose.hits & np.isfinite(before) & (before > 0)).sum() < _LEAST_DIRECTIONS:
        return 0.0
    offset = float(np.median(rose.ranges[both] - before[both]))
    natural = max(_STEP_METRES, _BRISK_SPEED * (rose.time - last.time)) + abs(shift)
    if degrees(both) < _ALL_ROUND_DEGREES and abs(offset) < natural:
        return 0.0
    factor = np.median(rose.ranges[both] / before[both])
    fits = (
        _share_on(last, rose, mended) for mended in (rose.ranges - offset, rose.ranges / factor)
    )
    return offset if max(fits) >= _EXPLAINED_SHARE else 0.0


def _share_on(last: Rose, rose: Rose, ranges: np.ndarray) -> float:
    """Of the hits of `rose`, at these `ranges` [D], the share on what `last` showed."""
    points = rose.origin + ranges[rose.hits] * HEADINGS[rose.hits]
    on, off = last.judge(last.from_odometry(rose.in_odometry(points)))
    return float(on.sum() / (on | off).sum()) if off.any() else 1.0
