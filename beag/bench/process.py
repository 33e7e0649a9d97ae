"""Timing a `beag` command from outside, children included."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from beag_core.errors import BeagError

_MEMORY_POLL_SECONDS = 1.0  # reading a process's proportional memory stalls it briefly


@dataclass
class Timing:
    seconds: float
    peak_megabytes: float  # of all its processes, counting shared pages once
    lines: list[tuple[float, str]]  # what it printed, and after how many seconds

    @property
    def first_step_seconds(self) -> float:
        """Until a training's first progress line."""
        return next(seconds for seconds, line in self.lines if "steps/s" in line)


def time_command(*arguments: object, checkout: Path | None = None) -> Timing:
    """`checkout` is the folder of another version of beag, to run in place of this one."""
    command = [sys.executable, "-P", "-m", "beag", *map(str, arguments)]
    environment = os.environ | ({"PYTHONPATH": str(checkout)} if checkout else {})
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    started, peaks, ended = time.perf_counter(), [0.0], threading.Event()
    with psutil.Popen(command, cwd=checkout, env=environment, **output) as root:
        watcher = threading.Thread(target=_watch_memory, args=(root, ended, peaks))
        watcher.start()
        try:
            lines = [(time.perf_counter() - started, line) for line in root.stdout]
            code = root.wait()
            seconds = time.perf_counter() - started
        finally:
            ended.set()
            watcher.join()
    if code:
        last = "".join(line for _, line in lines[-10:])
        raise BeagError(f"beag {' '.join(command[4:])} failed:\n{last}")
    return Timing(seconds, max(peaks), lines)


def _watch_memory(root: psutil.Process, ended: threading.Event, peaks: list[float]) -> None:
    while not ended.wait(_MEMORY_POLL_SECONDS):
        with suppress(psutil.Error):
            family = [root, *root.children(recursive=True)]
            peaks.append(sum(member.memory_full_info().pss for member in family) / 1e6)
