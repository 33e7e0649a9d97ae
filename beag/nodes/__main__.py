"""`python -m beag.nodes NAME [--ros-args ...]`, which `ros2 run` and the launches both start."""

import itertools
import os
import signal
import sys
import threading
from pkgutil import resolve_name

from beag.nodes import EXECUTABLES
from beag_core.errors import BeagError, InputError, unknown
from beag_core.program import tune_interpreter


def main(name: str = "", *ros_arguments: str) -> int:
    stopping, signals = threading.Event(), itertools.count()

    def stop(*_: object) -> None:
        # Only once: a handler can interrupt another, which may hold the event's lock.
        if next(signals) == 0:
            stopping.set()

    for number in (signal.SIGINT, signal.SIGTERM):  # before the slow imports
        signal.signal(number, stop)
    tune_interpreter()
    try:
        if name not in EXECUTABLES:
            raise InputError(unknown("node", name, EXECUTABLES))
        _leave_out_opengl()
        from beag_ros.process import NodeProcess

        node = resolve_name(EXECUTABLES[name])
        return NodeProcess(stopping).run(node.name, node.settings, node.start, list(ros_arguments))
    except BeagError as error:
        print(f"beag: {name}: {error}", file=sys.stderr)
        return error.exit_code
    finally:
        # Ctrl-C comes twice, from the terminal and from the launcher. Python drops its handlers
        # as it exits, so the second one would kill a node that had ended well.
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1):
            signal.signal(number, signal.SIG_IGN)


def _leave_out_opengl() -> None:
    """No node of ours renders. MuJoCo would import glfw, which starts a second Python to read its
    version, and a Ctrl-C just then prints that one's traceback."""
    from beag_core.user_code import TRUSTED

    if not os.environ.get(TRUSTED):  # a user's code may render
        os.environ.setdefault("MUJOCO_GL", "off")


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
