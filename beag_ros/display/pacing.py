"""Keeping drawing to a small share of a core, whatever the size of the picture."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rclpy.serialization import serialize_message

SMALL_SHARE = 0.02
LIVE_SHARE = 0.1  # one robot in real time leaves room for smooth motion
_LONGEST_REST_SECONDS = 5.0
_ENCORE_SECONDS, _ENCORE_BYTES_A_SECOND = 1.0, 500_000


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


class Encore:
    """Sends a topic's last message again and again, a large one less often.

    RViz forgets what it drew on Reset, on a change of its fixed frame and when a layer is switched
    off. It tells nobody, and does not subscribe again."""

    def __init__(self, publisher: Any) -> None:
        self._publisher, self._last, self._due_at = publisher, b"", 0.0

    def publish(self, message: Any) -> None:
        self._last, self._due_at = serialize_message(message), 0.0
        self.repeat()

    def repeat(self) -> None:
        if self._last and (now := time.monotonic()) >= self._due_at:
            self._due_at = now + max(_ENCORE_SECONDS, len(self._last) / _ENCORE_BYTES_A_SECOND)
            self._publisher.publish(self._last)
