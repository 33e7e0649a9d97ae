"""MuJoCo's timers, which nothing here reads, and which take an eighth of an ant's step."""

import ctypes
from functools import cache

import mujoco


@cache
def stop_profiler() -> None:
    """For the whole process. The C library times nothing while `mjcb_time` is null, but
    `set_mjcb_time(None)` puts the bindings' own clock there. `data.timer` then stays 0."""
    library = ctypes.CDLL(mujoco._functions.__file__)
    ctypes.c_void_p.in_dll(library, "mjcb_time").value = None
