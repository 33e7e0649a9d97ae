"""Making sure that Ctrl-C ends a command, wherever Python happens to be."""

import signal
import sys
import time
import traceback
from types import FrameType

_AGAIN_SECONDS = 0.01
_PATIENCE_SECONDS = 2.0  # with an import, which may be a user's and never end


def never_lose_ctrl_c() -> None:
    """Compiled libraries drop a KeyboardInterrupt, or turn it into an ImportError while they load.
    So one that comes during an import waits for its end, and one that is dropped comes again."""
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        return  # a background job's is ignored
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

    signal.signal(signal.SIGINT, on_ctrl_c)
    sys.unraisablehook = on_dropped


def _press_again() -> None:
    signal.signal(signal.SIGALRM, lambda *_: signal.raise_signal(signal.SIGINT))
    signal.setitimer(signal.ITIMER_REAL, _AGAIN_SECONDS)


def _is_importing(frame: FrameType | None) -> bool:
    files = (caller.f_code.co_filename for caller, _ in traceback.walk_stack(frame))
    return "<frozen importlib._bootstrap>" in files
