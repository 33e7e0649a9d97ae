"""What every program of ours sets before its slow imports. A user's own Python is left alone."""

import atexit
import gc
import os

_YOUNG_OBJECTS = 100_000  # Python's 700 spends much of the imports' time on looking for garbage


def tune_interpreter() -> None:
    # Our matrices are too small to share out; idle BLAS threads would only spin on other cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_YOUNG_OBJECTS)
    atexit.register(gc.freeze)  # or Python would search all of it once more as it exits


def keep_collections_short() -> None:
    """Once a node has started: looking through all that is imported takes a control period."""
    gc.freeze()
    gc.set_threshold(700)


def finalise_at_exit() -> None:
    """Undo both shortcuts when the program ends, or a user's open files would not be flushed."""
    atexit.unregister(gc.freeze)
    atexit.register(gc.unfreeze)
