"""Whether a scanner still measures. Many report a failed return just as they report open space,
so silence is believed only where neither the last scan nor the map says that something stands."""

import math

import numpy as np
from scipy import ndimage

from beag_robots.wheeled.senses.rose import ANGLES, DEGREES, Rose, degrees, span, wide, widened
from beag_robots.wheeled.senses.rose import direction as direction_of

_AHEAD_RADIANS = math.radians(45)  # to each side
_DEAD_DEGREES = 30  # that nothing real uncovers between two scans
_GAP_DEGREES = 25  # ahead, which could hide a leg until too late
_FAILED_SHARE = 0.65
_SECTORS, _LEAST_SECTORS = 12, 5  # round the base; people nearby fill fewer
_STEP_METRES = 0.15  # that a person takes between two scans
_MOVED_DIRECTIONS = 3  # whose points must be out of place before equal scans count as frozen
_NOISY_SHARE = 0.15
_SLIPPING_DIRECTIONS = 8  # from a blind sector, within which a thing may have slipped into it


class ReturnsCheck:
    def __init__(self, scan_angle: float) -> None:
        self._ahead = np.abs(ANGLES) <= min(_AHEAD_RADIANS, scan_angle / 2)
        self._last: Rose | None = None
        self._noisy = self._dark = False
        self._dead = np.zeros(len(ANGLES), bool)
        self.distrusted = self._dead
        """[D] bool: directions whose silence in the last scan does not mean open space."""

    def is_repeat(self, rose: Rose) -> bool:
        """Whether `rose` only repeats the last scan, where a new measurement would differ."""
        last = self._last
        if not (last and rose.hits.any() and np.array_equal(rose.ranges, last.ranges, True)):
            return False
        if self._noisy and rose.hits.sum() >= 2 * _MOVED_DIRECTIONS:
            return True
        # A simulator's scanner has no noise, and repeats itself at rest or along a plain wall.
        off = last.judge(last.from_odometry(rose.in_odometry(rose.points)))[1]
        return bool(off.sum() >= _MOVED_DIRECTIONS)

    def problem(self, rose: Rose, walls: np.ndarray | None, hidden: np.ndarray) -> str | None:
        """`walls` [D] are the map's ranges; `hidden` [D] lies behind what is too near to see."""
        last = self._last or rose
        shift, turn = rose.since(last)
        before = last.ranges[direction_of(ANGLES + turn)]
        slack = _STEP_METRES + abs(shift)
        seen = (before > rose.near + slack) & (before < 0.9 * rose.reach - abs(shift))
        mapped = np.zeros_like(seen)
        if walls is not None:
            mapped = np.isfinite(walls) & (walls > rose.near + slack)
        silent = rose.covered & ~rose.hits & ~hidden
        vanished = seen & np.isinf(rose.ranges) & silent
        self._track_silence(rose, vanished, mapped & silent)
        if not rose.hits.any():
            # Even one small thing cannot vanish, unless it is faint or fits between two beams.
            blind = widened(~rose.covered | hidden, _SLIPPING_DIRECTIONS)
            plain = vanished & ~blind & (before < rose.reach / 2)
            self._dark |= bool((plain & np.roll(plain, 1)).any())
        self._noisy |= abs(shift) + abs(turn) < 1e-4 and _is_noise(last, rose)
        if not np.array_equal(rose.ranges, last.ranges, True) or self._last is None:
            self._last = rose  # of equal scans the first stays, so that motion adds up
        if self._dark:
            return "no beam returns anything, though things are in range; has the scanner failed?"
        for should, whose in ((seen, "the last scan"), (mapped, "the map")):
            should = should & rose.covered & ~hidden
            if _mostly(should & silent, should):
                return f"most beams fail to return from things that {whose} shows"
        unread = (silent & np.isnan(rose.ranges)) | self._dead
        if (gap := wide((unread | ~rose.covered) & self._ahead, _GAP_DEGREES)).any():
            return f"no beam gives a reading {span(gap)}, where the base drives"
        blur = 2 + int(math.degrees(abs(turn)) / DEGREES)
        changed = np.zeros_like(seen)
        changed[rose.hits] = last.judge(shift + np.exp(1j * turn) * rose.points, blur)[1]
        if _mostly(changed & seen, rose.hits & seen):
            return "each scan contradicts the one before; is a second node publishing?"
        return None

    def _track_silence(self, rose: Rose, vanished: np.ndarray, unmapped: np.ndarray) -> None:
        """Beams that have failed stay dead until they return something."""
        if rose.hits.any():
            self._dark = False
            runs, count = ndimage.label(self._dead)
            for run in (runs == number for number in range(1, count + 1)):
                if rose.hits[run].mean() > 0.25:
                    self._dead = self._dead & ~run
            failed = wide(vanished, _DEAD_DEGREES) | wide(unmapped, _DEAD_DEGREES)
            self._dead = wide((self._dead | failed) & ~rose.hits, _GAP_DEGREES)
        else:
            self._dark |= degrees(vanished | unmapped) >= _DEAD_DEGREES
        self.distrusted = self._dead | vanished


def _mostly(failed: np.ndarray, tried: np.ndarray) -> bool:
    spread = failed.reshape(_SECTORS, -1).any(axis=1).sum()
    return bool(spread >= _LEAST_SECTORS and failed.sum() >= _FAILED_SHARE * tried.sum())


def _is_noise(first: Rose, second: Rose) -> bool:
    """At rest, noise moves neighbouring points opposite ways. A thing that moves does not."""
    both = first.hits & second.hits
    change = second.ranges[both] - first.ranges[both]
    opposed = np.count_nonzero(change[1:] * change[:-1] < -1e-7)
    return bool(opposed >= max(10, _NOISY_SHARE * len(change)))
