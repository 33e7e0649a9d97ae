"""Telling the noise in a map from its furniture.

One speck could be either, since a table's leg is one pixel too. Only their number tells: Nav2's
depot, with all its shelves, has 0.08 for each square metre, and noise on 1% of the pixels makes 4.
"""

import logging
from functools import cache
from pathlib import Path

import numpy as np
from scipy import ndimage

_LARGEST_PIXELS, _LARGEST_SQUARE_METRES = 2, 0.0101
_FURNITURE_PER_SQUARE_METRE, _FURNITURE_IN_ALL = 0.3, 20
_PATTERN_SHARE = 0.1  # of the floor; more than this is a texture that was drawn there


def without_speckle(free: np.ndarray, resolution: float, source: Path) -> np.ndarray:
    """`free` [rows, columns] bool, with its specks cleared if they are too many to be real."""
    blobs, _ = ndimage.label(~free, np.ones((3, 3)))
    sizes = np.bincount(blobs.ravel())
    is_speck = sizes <= min(_LARGEST_PIXELS, _LARGEST_SQUARE_METRES / resolution**2)
    is_speck[0] = False
    count, floor = int(is_speck.sum()), sizes[0]
    furniture = max(_FURNITURE_IN_ALL, _FURNITURE_PER_SQUARE_METRE * floor * resolution**2)
    if not furniture < count <= _PATTERN_SHARE * floor:
        return free
    _say_once(
        f"beag: {source} has {count:,} lone specks, too many for furniture, so they count as free "
        "floor. If they are real, add 'speckle: keep' to that file."
    )
    cleared: np.ndarray = free | is_speck[blobs]
    return cleared


@cache
def _say_once(notice: str) -> None:
    logging.getLogger(__name__).warning(notice)
