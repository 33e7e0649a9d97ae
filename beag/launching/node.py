"""The program behind every node: `python -m beag.launching.node LAUNCH NODE [--ros-args ...]`.

SIGINT and SIGTERM ask a node to stop in good order, which in training means saving first.
SIGUSR1, a silent peer or the launcher's death end it at once, though its `on_exit` still runs.
"""

from __future__ import annotations

import ctypes
import gc
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from beag_core.errors import BeagError, InputError, unknown

if TYPE_CHECKING:
    from beag.launching.processes import Assignment
    from beag.launching.table import NodeEntry
    from beag_ros.node import BeagNode

END_NOW = signal.SIGUSR1
PEER_SILENT = 3
"""The exit code of a node that found another one silent, and has said which."""

_SPIN_SECONDS = 0.1
_LAST_SECONDS = 5.0  # for a main thread that is stuck in a library when told to end
_PR_SET_PDEATHSIG = 1


class _EndedError(BaseException):
    pass


class _Life:
    """The threads of one node's process, and how they end."""

    def __init__(self, row: NodeEntry, assignment: Assignment, stopping: threading.Event) -> None:
        self._row, self._assignment, self._stopping = row, assignment, stopping
        self._finished = threading.Event()
        self._interruptible = True
        self._code = 0

    def run(self, ros_arguments: list[str]) -> int:
        import rclpy
        from rclpy.signals import SignalHandlerOptions

        from beag_ros.node import BeagNode

        row, assignment = self._row, self._assignment
        self._interruptible = False
        signal.signal(END_NOW, self._on_end_now)
        rclpy.init(args=ros_arguments, signal_handler_options=SignalHandlerOptions.NO)
        with ExitStack() as stack:
            stack.callback(rclpy.shutdown)
            run = Path(assignment.run) if assignment.run else None
            node = BeagNode(row.name, row.settings, assignment.values, run, assignment.channel)
            stack.callback(node.destroy_node)
            node.stopping = self._stopping
            stack.push(node.on_exit)
            self._serve(node, stack)
        return self._code

    def _serve(self, node: BeagNode, stack: ExitStack) -> None:
        from rclpy.executors import SingleThreadedExecutor

        from beag_ros.pulse import Pulse

        assert self._row.start
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        pulse = Pulse(node, self._row.name, self._assignment.peers, self._assignment.deadline)
        self._in_background(stack, self._watch, node, pulse)
        node.diagnose("running")
        work = self._row.start(node)
        gc.freeze()  # a full collection of all that is imported would take a whole control period
        if work is None:
            while not (self._stopping.is_set() or self._finished.is_set()):
                executor.spin_once(_SPIN_SECONDS)
            return
        self._in_background(stack, self._spin, executor, wake=executor.wake)
        try:
            self._interruptible = True
            if not self._finished.is_set():
                self._code = work()
            self._interruptible = False
        except _EndedError:
            pass
        finally:
            self._interruptible = False

    def _in_background(
        self, stack: ExitStack, job: Any, *arguments: Any, wake: Callable[[], None] = lambda: None
    ) -> None:
        """Run `job` until `stack` unwinds. `wake` ends any wait of its that has no timeout."""

        def guarded() -> None:
            try:
                job(*arguments)
            except Exception:
                traceback.print_exc()
                self._end(1)

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(wake)
        stack.callback(self._finished.set)

    def _spin(self, executor: Any) -> None:
        while not self._finished.is_set():
            executor.spin_once()

    def _watch(self, node: BeagNode, pulse: Any) -> None:
        from beag_ros.pulse import BEAT_SECONDS

        launcher, deadline = self._assignment.launcher, self._assignment.deadline
        while not self._finished.is_set():
            if silent := pulse.beat():
                names = " and ".join(silent)
                node.get_logger().error(f"{names} silent past the deadline of {deadline:g} s")
                return self._end(PEER_SILENT)
            if launcher and os.getppid() != launcher:
                return self._end(1)
            time.sleep(BEAT_SECONDS)

    def _end(self, code: int) -> None:
        self._code = code
        timer = threading.Timer(_LAST_SECONDS, os._exit, [code])
        timer.daemon = True
        timer.start()
        os.kill(os.getpid(), END_NOW)

    def _on_end_now(self, *_: Any) -> None:
        self._finished.set()
        if self._interruptible:
            self._interruptible = False
            raise _EndedError


def _signal_on_parent_death(number: int) -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(number))


def _find_row(launch: str, name: str) -> NodeEntry:
    from beag.launching.table import find_launch, groups

    rows = {row.name: row for group in groups(find_launch(launch)) for row in group.rows}
    if name not in rows:
        raise InputError(unknown("node", name, rows))
    return rows[name]


def main(launch: str, name: str, *ros_arguments: str) -> int:
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    # A suspended node has to wake before it can see that its launcher is gone.
    _signal_on_parent_death(signal.SIGCONT)

    from beag.launching.processes import ASSIGNMENT, Assignment

    assignment = Assignment.model_validate_json(os.environ.pop(ASSIGNMENT, "{}"))
    if assignment.command:
        _signal_on_parent_death(signal.SIGTERM)
        if stopping.is_set() or os.getppid() != assignment.launcher:
            return 0
        os.execvp(assignment.command[0], [*assignment.command, *ros_arguments])
    try:
        return _Life(_find_row(launch, name), assignment, stopping).run(list(ros_arguments))
    except BeagError as error:
        print(f"beag: {name}: {error}", file=sys.stderr)
        return error.exit_code
    finally:
        # Ctrl-C comes twice, from the terminal and from the launcher. Python drops its handlers
        # as it exits, so the second one would kill a node that had ended well.
        for number in (signal.SIGINT, signal.SIGTERM, END_NOW):
            signal.signal(number, signal.SIG_IGN)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
