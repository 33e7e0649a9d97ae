"""How many cores a run uses. Thread counts change speed, never results."""

import os

import psutil

_MOST_PHYSICS_THREADS = 4  # beyond this, handing out the robots costs more than it saves


def allowed_cores() -> int:
    """The cores this process may use. A sweep sets `BEAG_CORES` to 1 for each of its workers."""
    if (given := os.environ.get("BEAG_CORES", "")).isdecimal():
        return max(1, int(given))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else psutil.cpu_count()


def physics_threads() -> int:
    """While training, one core belongs to the learner."""
    return max(1, min(allowed_cores() - 1, _MOST_PHYSICS_THREADS))
