"""Default runs of the published tasks, from the command to its exit. Times are seconds."""

import re
from pathlib import Path

from beag.bench.process import Timing, time_command
from beag.run import Run

TASKS = ("ant_u", "ant_pi", "ant_complex", "ant_bottleneck", "reacher3d_wall")

_TIME_LEFT = re.compile(r"(\d+):(\d\d) left")


def run_figures(
    task: str, seed: int, over_ros: bool, out: Path, checkout: Path | None = None
) -> dict[str, float]:
    if over_ros:
        arguments = ["launch", "sim_train", f"task:={task}", f"seed:={seed}", f"out:={out}"]
    else:
        arguments = ["train", task, f"--seed={seed}", f"--out={out}"]
    timing = time_command(*arguments, checkout=checkout)
    summary = Run(out).summary()
    return {
        "seconds": timing.seconds,
        "first_step_s": timing.first_step_seconds,
        "evaluation_share": summary["eval_s"] / timing.seconds,
        "time_left_off_by": time_left_error(timing),
        "steps": summary["steps"],
        "strict_success": summary["strict_success"],
    }


def time_left_error(timing: Timing) -> float:
    """The largest factor between the time left as shown and as it was, from a fifth of the way on.
    It is shown in whole seconds, so anything under one counts as one."""
    factors = [1.0]
    for at, line in timing.lines:
        if at >= timing.seconds / 5 and (shown := _TIME_LEFT.search(line)):
            ratio = max(60 * int(shown[1]) + int(shown[2]), 1) / max(timing.seconds - at, 1)
            factors += [ratio, 1 / ratio]
    return max(factors)
