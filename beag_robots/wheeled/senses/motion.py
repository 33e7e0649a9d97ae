"""Whether the world moves past the scanner as the odometry says that it should.

People and doors move too, so a poor fit proves nothing. A fault is a different motion of the whole
base that fits much better: none, a reversed or mirrored one, or one of another size.
"""

import itertools

import numpy as np

from beag_robots.wheeled.senses.rose import DEGREES, Rose

_LEAST = (0.08, 0.35)  # metres and radians from which a gross error shows
_LATE_SECONDS = 0.3  # by which a scanner's stamps may be out
_WINDOW = (0.3, 0.8)  # metres and radians over which an error of size shows
_SIZES, _TURN_SIZES = (0.5, 0.67, 1, 1.5, 2), (0.5, 1, 2)
_DECISIVE_DEGREES = 60  # of the scan that only the other motion explains; a person covers less
_MOST_MISFITS = 0.2

_Motion = tuple[complex, float]


class MotionCheck:
    def __init__(self) -> None:
        self._start: Rose | None = None
        self._gross = self._sized = False  # whether the last such test failed; two in a row count

    def problem(self, rose: Rose, speed: float) -> str | None:
        """Takes each new scan, and the base's speed."""
        self._start = start = self._start or rose
        shift, turn = told = rose.since(start)
        if abs(shift) < max(_LEAST[0], _LATE_SECONDS * abs(speed)) and abs(turn) < _LEAST[1]:
            return None
        shifts = [way * 1j**quarter for way in (shift, shift.conjugate()) for quarter in range(4)]
        gross = itertools.product([0j, *shifts], (turn, -turn, 0.0))
        seen = _better(start, rose, told, list(gross))
        again, self._gross = self._gross and seen, seen is not None
        if not seen and (abs(shift) > _WINDOW[0] or abs(turn) > _WINDOW[1]):
            sized = [
                (size * shift * np.exp(0.5j * (turning - 1) * turn), turning * turn)
                for size, turning in itertools.product(_SIZES, _TURN_SIZES)
            ]
            seen = _better(start, rose, told, sized)
            again, self._sized, self._start = self._sized and seen, seen is not None, rose
        if not again:
            return None
        self._start, self._gross, self._sized = rose, False, False
        return (
            f"odometry says that the base moved {_said(told)}, but the scan shows about "
            f"{_said(again)}; do the wheels slip, or is the odometry or the scanner's mount wrong?"
        )


def _better(start: Rose, rose: Rose, told: _Motion, others: list[_Motion]) -> _Motion | None:
    """The one of `others` that explains the two scans decisively better than `told`, if any."""
    on, off = start.judge(told[0] + np.exp(1j * told[1]) * rose.points)
    if DEGREES * off.sum() < _DECISIVE_DEGREES:
        return None
    shifts, turns = (np.array(column)[:, None] for column in zip(*others, strict=True))
    other_on, other_off = start.judge(shifts + np.exp(1j * turns) * rose.points)
    won, lost = (other_on & off).sum(axis=1), (other_off & on).sum(axis=1)
    fits = other_off.sum(axis=1) <= _MOST_MISFITS * other_on.sum(axis=1)
    decisive = fits & (DEGREES * won >= _DECISIVE_DEGREES) & (lost <= _MOST_MISFITS * won)
    return others[int(np.where(decisive, won - lost, -1).argmax())] if decisive.any() else None


def _said(motion: _Motion) -> str:
    shift, turn = motion
    return f"({shift.real:.2f} m, {shift.imag:.2f} m, {turn:.2f} rad)"
