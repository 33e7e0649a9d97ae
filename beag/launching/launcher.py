"""Starting a launch's processes where `ros2 launch` is missing, and ending them together."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

import psutil

from beag.launching.lineup import NODE_PROGRAM, Lineup, Process, make_lineup
from beag_core.lifeline import PEER_SILENT
from beag_ros.isolation import sweep_shared_memory

if TYPE_CHECKING:
    from beag.launching.forking import ForkedNode

_POLL_SECONDS = 0.02
_LAST_SECONDS = 10.0  # after which a node that was told to end is killed


def launch(name: str, words: list[str]) -> int:
    """Run a launch to its end. Returns the exit code."""
    with socket.socket(socket.AF_UNIX) as claim:
        lineup = make_lineup(name, words, claim, os.getpid())
        print("\n".join(lineup.notes), flush=True)
        return _Launcher(lineup, claim).run()


def start_process(process: Process, lineup: Lineup) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        _command(process, lineup), env=os.environ | lineup.environment, stdin=subprocess.DEVNULL
    )


def _command(process: Process, lineup: Lineup) -> list[str]:
    rules = {"__node": process.name, "__ns": lineup.namespace or "/"} | lineup.remappings
    words = [word for old, new in rules.items() for word in ("-r", f"{old}:={new}")]
    return [*process.command, "--ros-args", *words, *process.parameters]


class _Launcher:
    def __init__(self, lineup: Lineup, claim: socket.socket) -> None:
        self._lineup, self._claim = lineup, claim
        self._children: dict[str, subprocess.Popen[bytes] | ForkedNode] = {}
        self._interrupted = False

    def run(self) -> int:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._on_interrupt)
        try:
            forks = self._prepare_to_fork()
            for process in self._lineup.processes:
                self._children[process.name] = self._start(process, forks)
            return self._wait()
        finally:
            self._end_all()
            sweep_shared_memory()

    def _prepare_to_fork(self) -> bool:
        """A copy has none of the other threads, and would wait for ever on a lock that one held."""
        for module in self._lineup.shared_imports:
            import_module(module)
        return bool(self._lineup.shared_imports) and psutil.Process().num_threads() == 1

    def _start(self, process: Process, forks: bool) -> "subprocess.Popen[bytes] | ForkedNode":
        command, program = _command(process, self._lineup), len(NODE_PROGRAM)
        if not forks or command[:program] != NODE_PROGRAM:
            return start_process(process, self._lineup)
        from beag.launching.forking import ForkedNode

        os.environ.update(self._lineup.environment)
        return ForkedNode(command, command[program:], self._claim)

    def _on_interrupt(self, *_: Any) -> None:
        self._interrupted = True

    def _wait(self) -> int:
        running = {process.name for process in self._lineup.processes if process.essential}
        optional = set(self._children) - running
        told = False
        while running:
            time.sleep(_POLL_SECONDS)
            if self._interrupted and not told:
                told = True
                self._signal_all(signal.SIGINT)
            for name in sorted(optional):
                if (code := self._children[name].poll()) and not self._interrupted:
                    optional.remove(name)
                    print(f"beag: {name} {_describe(code)}; going on without it", file=sys.stderr)
            for name in sorted(running):
                if (code := self._children[name].poll()) is None:
                    continue
                running.remove(name)
                if code == PEER_SILENT:
                    return _fail("a node went silent")
                if self._interrupted and code == -signal.SIGINT:
                    return 128 + signal.SIGINT  # too early for the node to have done anything
                if name == self._lineup.lead and code >= 0:
                    return code
                if code != 0 or not self._interrupted:
                    return _fail(f"{name} {_describe(code)}", code)
        return 0

    def _end_all(self) -> None:
        for process in self._lineup.processes:
            if child := self._children.get(process.name):
                child.send_signal(process.end_signal)
        self._signal_all(signal.SIGCONT)
        limit = time.monotonic() + _LAST_SECONDS
        for child in self._children.values():
            with suppress(subprocess.TimeoutExpired):
                child.wait(max(0, limit - time.monotonic()))
            child.kill()
            child.wait()

    def _signal_all(self, number: int) -> None:
        for child in self._children.values():
            child.send_signal(number)


def _describe(code: int) -> str:
    return f"died ({signal.strsignal(-code)})" if code < 0 else f"exited with code {code}"


def _fail(cause: str, code: int = 1) -> int:
    print(f"beag: {cause}; ending the launch", file=sys.stderr, flush=True)
    return max(code, 1)
