"""The threads of one node's process, and how they end.

Setting `stopping` asks a node to stop in good order, which in training means saving first.
`END_NOW`, a silent peer or the launcher's death end it at once, though its `on_exit` still runs.
"""

import ctypes
import faulthandler
import os
import signal
import threading
import traceback
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from beag_core.errors import InputError
from beag_core.lifeline import END_NOW, PEER_SILENT, Lifeline
from beag_core.program import keep_collections_short
from beag_core.settings import Settings, validate
from beag_ros.node import BeagNode, Work
from beag_ros.parameters import declare, take_overrides
from beag_ros.pulse import BEAT_SECONDS, Pulse

Start = Callable[[BeagNode], Work | None]
"""Adds a node's topics and timers, and returns its main loop if it has one."""

_SPIN_SECONDS = 0.1
_LAST_SECONDS = 5.0  # for a main thread that is stuck in a library when told to end
_CLOSING_SECONDS = 30.0
_PR_SET_PDEATHSIG = 1


class _EndedError(BaseException):
    pass


class NodeProcess:
    def __init__(self, stopping: threading.Event) -> None:
        self._stopping = stopping
        self._finished = self._interruptible = False  # no locks, since a signal's handler sets them
        self._code = 0
        self._closing = threading.Event()

    def run(self, name: str, settings: type[Settings], start: Start, arguments: list[str]) -> int:
        """Returns the exit code. `arguments` are those of the command line."""
        signal.signal(END_NOW, self._on_end_now)
        # A suspended node has to wake before it can see that its launcher is gone.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGCONT))
        try:
            rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
        except RuntimeError as error:
            raise InputError(str(error)) from None
        with ExitStack() as stack:
            stack.callback(rclpy.shutdown)
            node = BeagNode(name, automatically_declare_parameters_from_overrides=True)
            stack.callback(node.destroy_node)
            # Should the middleware hang as it closes, say where and exit. This needs no GIL.
            stack.callback(faulthandler.dump_traceback_later, _CLOSING_SECONDS, exit=True)
            node.stopping = self._stopping
            stack.push(node.on_exit)
            lifeline = _configure(node, settings)
            self._in_background(stack, self._watch, node, Pulse(node, lifeline), lifeline)
            node.diagnose("running")
            self._serve(node, start(node), stack)
        return self._code

    def _serve(self, node: BeagNode, work: Work | None, stack: ExitStack) -> None:
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        keep_collections_short()
        if work is None:
            while not (self._stopping.is_set() or self._finished):
                executor.spin_once(_SPIN_SECONDS)
            return
        self._in_background(stack, self._spin, executor)
        # `spin_once` returns only after some work, and `wake` is none.
        stack.callback(executor.create_task, lambda: None)
        stack.callback(self._finish)
        with suppress(_EndedError):
            try:
                self._interruptible = True
                if not self._finished:
                    self._code = work()
            finally:
                self._interruptible = False

    def _in_background(self, stack: ExitStack, job: Callable[..., None], *arguments: Any) -> None:
        """Run `job` until `stack` unwinds."""

        def guarded() -> None:
            try:
                job(*arguments)
            except Exception:
                traceback.print_exc()
                self._end(1)

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(self._closing.set)
        stack.callback(self._finish)

    def _spin(self, executor: SingleThreadedExecutor) -> None:
        while not self._finished:
            executor.spin_once()

    def _watch(self, node: BeagNode, pulse: Pulse, lifeline: Lifeline) -> None:
        while not self._finished:
            if silent := pulse.beat():
                names, deadline = " and ".join(silent), lifeline.deadline
                node.get_logger().error(f"{names} silent past the deadline of {deadline:g} s")
                self._end(PEER_SILENT)
                return
            if lifeline.launcher and os.getppid() != lifeline.launcher:
                self._end(1)  # first, since nobody may be reading what it prints
                node.get_logger().error("its launcher has ended, or is not its parent")
                return
            self._closing.wait(BEAT_SECONDS)

    def _end(self, code: int) -> None:
        self._code = code
        timer = threading.Timer(_LAST_SECONDS, os._exit, [code])
        timer.daemon = True
        timer.start()
        os.kill(os.getpid(), END_NOW)

    def _finish(self) -> None:
        self._finished = True

    def _on_end_now(self, *_: Any) -> None:
        self._finish()
        if self._interruptible:
            self._interruptible = False
            raise _EndedError


def _configure(node: BeagNode, settings: type[Settings]) -> Lifeline:
    """Check and declare the node's parameters. rclpy would drop unknown ones in silence."""
    given = take_overrides(node)
    of_lifeline = {key: given.pop(key) for key in Lifeline.model_fields if key in given}
    lifeline = validate(Lifeline, of_lifeline, "parameters")
    node.settings = validate(settings, given, "parameters")
    declare(node, lifeline)
    declare(node, node.settings)
    return lifeline
