"""Sharing the machine's cores between runs. Thread counts change speed, never results."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

_MOST_PHYSICS_THREADS = 4  # beyond this, handing out the robots costs more than it saves


def _roll() -> Path:
    """One empty file per training run of this user, named by its process id."""
    return Path(tempfile.gettempdir()) / f"beag-runs-{os.getuid()}"


@contextmanager
def counted_as_a_run() -> Iterator[None]:
    _roll().mkdir(mode=0o700, exist_ok=True)
    entry = _roll() / str(os.getpid())
    entry.touch()
    try:
        yield
    finally:
        entry.unlink(missing_ok=True)


def allowed_cores() -> int:
    """The cores this process may use. A sweep sets `BEAG_CORES` to 1 for each of its workers."""
    if (given := os.environ.get("BEAG_CORES", "")).isdecimal():
        return max(1, int(given))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else psutil.cpu_count()


def core_share() -> int:
    """This run's even share of the cores, among the runs that are alive now."""
    runs = 0
    for entry in _roll().glob("[0-9]*"):
        if psutil.pid_exists(int(entry.name)):
            runs += 1
        else:
            entry.unlink(missing_ok=True)
    machine: int = psutil.cpu_count()
    return max(1, min(allowed_cores(), machine // max(runs, 1)))


def physics_threads() -> int:
    """While training, one core of the share belongs to the learner."""
    return max(1, min(core_share() - 1, _MOST_PHYSICS_THREADS))
