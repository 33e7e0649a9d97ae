"""Timing a `beag` command from outside, children included."""

import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil

from beag_core.errors import BeagError

_MEMORY_POLL_SECONDS = 1.0  # reading a process's proportional memory stalls it briefly


@dataclass
class Timing:
    seconds: float
    first_step_seconds: float | None  # until the first progress line
    peak_megabytes: float  # of all its processes, counting shared pages once


def time_command(*arguments: object) -> Timing:
    command = [sys.executable, "-m", "beag", *map(str, arguments)]
    started, first_step, lines, peaks = time.perf_counter(), None, [], [0.0]
    ended = threading.Event()
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as root:
        watcher = threading.Thread(target=_watch_memory, args=(root, ended, peaks))
        watcher.start()
        try:
            for line in root.stdout:
                lines.append(line)
                if first_step is None and "steps/s" in line:
                    first_step = time.perf_counter() - started
            code = root.wait()
            seconds = time.perf_counter() - started
        finally:
            ended.set()
            watcher.join()
    if code:
        raise BeagError(f"beag {' '.join(command[3:])} failed:\n{''.join(lines[-10:])}")
    return Timing(seconds, first_step, max(peaks))


def _watch_memory(root: psutil.Process, ended: threading.Event, peaks: list[float]) -> None:
    while not ended.wait(_MEMORY_POLL_SECONDS):
        with suppress(psutil.Error):
            family = [root, *root.children(recursive=True)]
            peaks.append(sum(member.memory_full_info().pss for member in family) / 1e6)
