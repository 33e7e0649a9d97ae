"""Starting a node as a copy of the launcher, which has already imported most of what it needs.

On two cores, five nodes that each import it all again take over a second longer to start.
"""

import multiprocessing
import os
import signal
import socket
import sys

from setproctitle import setproctitle

from beag.nodes.__main__ import main

_STOPPING = (signal.SIGINT, signal.SIGTERM)


class ForkedNode:
    """As much of `Popen` as the launcher uses. `command` is what would start the node afresh, and
    its `arguments` are those after the module."""

    def __init__(self, command: list[str], arguments: list[str], claim: socket.socket) -> None:
        context = multiprocessing.get_context("fork")
        self._process = context.Process(target=_become_node, args=(command, arguments, claim))
        # Until the copy has dropped the launcher's handlers, they would swallow its Ctrl-C.
        signal.pthread_sigmask(signal.SIG_BLOCK, _STOPPING)
        try:
            self._process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOPPING)

    def poll(self) -> int | None:
        return self._process.exitcode

    def send_signal(self, number: int) -> None:
        if self.poll() is None and self._process.pid:
            os.kill(self._process.pid, number)

    def kill(self) -> None:
        self._process.kill()

    def wait(self, timeout: float | None = None) -> None:
        self._process.join(timeout)


def _become_node(command: list[str], arguments: list[str], claim: socket.socket) -> None:
    for number in _STOPPING:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOPPING)
    claim.close()  # the namespace is free once the launcher is gone
    # For `ps`. A title shorter than the launcher's would end in NULs, and be read as one word.
    setproctitle(" ".join(command).ljust(len(os.fsencode(" ".join(sys.orig_argv))) + 1))
    sys.exit(main(*arguments))
