"""Keeping drawing to a small share of a core, whatever the size of the picture."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

SMALL_SHARE = 0.02
LIVE_SHARE = 0.1  # one robot in real time leaves room for smooth motion
_LONGEST_REST_SECONDS = 5.0


class Pace:
    """Work done in `working()` earns a rest, in proportion to the CPU time that it took."""

    def __init__(self, share: float = SMALL_SHARE) -> None:
        self.share, self._rested_at = share, 0.0

    def rested(self) -> bool:
        return time.monotonic() >= self._rested_at

    @contextmanager
    def working(self) -> Iterator[None]:
        began, used = time.monotonic(), time.thread_time()
        yield
        rest = (time.thread_time() - used) / self.share
        self._rested_at = began + min(rest, _LONGEST_REST_SECONDS)
