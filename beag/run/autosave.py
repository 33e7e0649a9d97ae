"""Saving a grid again and again while a robot works, whatever the disk does."""

from collections.abc import Callable
from pathlib import Path

from beag_core.errors import BeagError


class Autosave:
    """Call it every `SECONDS`. A failure is reported, and never stops the robot's work."""

    SECONDS = 30.0

    def __init__(self, save: Callable[[], Path], report: Callable[[str], object]) -> None:
        self._save, self._report, self._failed = save, report, False

    def __call__(self, last: bool = False) -> None:
        try:
            path = self._save()
        except BeagError as error:
            then = "what was learned since is lost" if last else "it will be tried again"
            self._report(f"The grid was not saved: {error}. The last good file stays, and {then}.")
            self._failed = True
            return
        if self._failed:
            self._report(f"The grid is being saved to {path} again.")
        self._failed = False
