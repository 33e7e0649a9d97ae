"""A user's own program, over and over, through a real `deploy` launch with a simulated driver."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from beag.ros.rehearsal import Rehearsal, counts, rehearsal
from beag.run import Run
from beag_core.errors import BeagError, InputError
from beag_core.paths import user_path
from beag_core.user_code import import_file


def rehearse_program(
    run: Run,
    program: Path,
    arguments: Sequence[str],
    *,
    cycles: int,
    minutes: float | None,
    seed: int,
    note: Callable[[str], None],
) -> dict[str, Any]:
    """Calls the file's `cycle(robot, number)` with a `Remote`: `cycles` times, or for `minutes`.

    Numbers count up from 1,000 times the seed. Each cycle gets a new delay and new errors, and
    counts as completed if it raises nothing.
    """
    if not callable(cycle := getattr(import_file(user_path(program)), "cycle", None)):
        raise InputError(f"--program: {program} needs a function cycle(robot, number)")
    seconds: list[float] = []
    failures: list[str] = []
    with rehearsal(run.path, [*arguments, f"seed:={seed}"]) as launch:
        launch.enable()
        began, tried = time.monotonic(), 0
        while time.monotonic() - began < 60 * minutes if minutes else tried < cycles:
            number, started, tried = 1_000 * seed + tried, time.monotonic(), tried + 1
            launch.cause(disturb=True)
            try:
                cycle(launch.remote, number)
            except Exception as error:  # whatever the program raises is its way of failing
                failures.append(f"cycle {number}: {error}")
                note(failures[-1])
                _start_over(launch)
            else:
                seconds.append(time.monotonic() - started)
                note(f"cycle {number}: completed in {seconds[-1]:.1f} s")
        figures: dict[str, Any] = {"cycles": tried, "completed": len(seconds), "failures": failures}
        if seconds:
            figures["median_seconds"] = round(float(np.median(seconds)), 1)
        return figures | counts(launch.record()) | launch.latency


def _start_over(launch: Rehearsal) -> None:
    """As an operator would: enable, empty the hand, and send the arm home."""
    launch.enable()
    with suppress(BeagError):
        launch.remote.open_gripper()
    launch.remote.goto(pose="home")
