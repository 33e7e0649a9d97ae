"""`python -m beag.nodes NAME [--ros-args ...]`, which `ros2 run` and the launches both start."""

import itertools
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


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
