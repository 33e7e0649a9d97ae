"""Decorators for the loops that numba compiles, on their first use after installing.

They allocate nothing. That lets reference counting go, which otherwise costs more than the
arithmetic wherever one of them hands arrays to another.
"""

from typing import Any

from numba import njit
from numba.extending import register_jitable

_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

compiled = njit(cache=True, nogil=True, **_OPTIONS)
"""For a function that Python calls. Its machine code is kept on disk."""

inner = register_jitable(forceinline=True, **_OPTIONS)
"""For one that only compiled functions call, which is quicker to compile."""

inlined = njit(inline="always")
"""For one that returns a view of an array."""
