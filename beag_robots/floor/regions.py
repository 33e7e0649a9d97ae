"""Regions of a floor as bool images [rows, columns]. A map has millions of pixels, so nothing
here makes an array of numbers as large as the image."""

import math

import numpy as np


class Pixels:
    """A region's pixels in reading order, as `np.argwhere` would list them."""

    def __init__(self, region: np.ndarray) -> None:
        self.region = region
        self._before = np.append(0, np.cumsum(np.count_nonzero(region, axis=1)))

    def __len__(self) -> int:
        return int(self._before[-1])

    def __getitem__(self, number: int) -> np.ndarray:
        row = np.searchsorted(self._before, number, side="right") - 1
        return np.array([row, np.flatnonzero(self.region[row])[number - self._before[row]]])


def eroded(free: np.ndarray, pixels: float) -> np.ndarray:
    """Where no blocked pixel's centre lies within `pixels`. Beyond the edge is blocked."""
    roomy, across, width = free.copy(), free.copy(), 0
    for rise in range(min(math.floor(pixels), len(free)), -1, -1):
        while math.hypot(rise, width + 1) <= pixels and width < free.shape[1]:
            width += 1
            across[:, width:] &= free[:, :-width]
            across[:, :-width] &= free[:, width:]
            across[:, :width] = across[:, -width:] = False
        roomy[rise:] &= across[: len(free) - rise]
        roomy[: len(free) - rise] &= across[rise:]
        roomy[:rise] = roomy[len(free) - rise :] = False
    return roomy


def pooled(region: np.ndarray, factor: int, combine: np.ufunc) -> np.ndarray:
    """One pixel for each square of `factor`, by `np.logical_or` or `np.logical_and`."""
    for axis, size in enumerate(region.shape):
        region = combine.reduceat(region, np.arange(0, size, factor), axis)
    return region
