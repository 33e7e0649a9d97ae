"""Making sure that Ctrl-C ends a command, wherever Python happens to be."""

import signal
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from beag_core.errors import BeagError

_AGAIN_SECONDS = 0.01
_PATIENCE_SECONDS = 2.0  # with an import, which may be a user's and never end


@contextmanager
def never_losing_ctrl_c() -> Iterator[None]:
    """For a whole program. Libraries drop a KeyboardInterrupt, or turn it into an error of their
    own. So one that comes during an import waits for its end, and any other is raised again."""
    pressed: list[float] = []
    report = sys.unraisablehook

    def on_ctrl_c(_: int, frame: FrameType | None) -> None:
        pressed.append(time.monotonic())
        if pressed[-1] - pressed[0] > _PATIENCE_SECONDS or not _is_importing(frame):
            raise KeyboardInterrupt
        _press_again()

    def on_dropped(dropped: "sys.UnraisableHookArgs") -> None:
        if dropped.exc_type is KeyboardInterrupt:
            _press_again()
        else:
            report(dropped)

    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:  # as a background job's is
        signal.signal(signal.SIGINT, on_ctrl_c)
    sys.unraisablehook = on_dropped
    try:
        yield
    except Exception as error:
        if pressed and not isinstance(error, BeagError):
            raise KeyboardInterrupt from None
        raise
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        sys.unraisablehook = report


def _press_again() -> None:
    signal.signal(signal.SIGALRM, lambda *_: signal.raise_signal(signal.SIGINT))
    signal.setitimer(signal.ITIMER_REAL, _AGAIN_SECONDS)


def _is_importing(frame: FrameType | None) -> bool:
    files = (caller.f_code.co_filename for caller, _ in traceback.walk_stack(frame))
    return "<frozen importlib._bootstrap>" in files
