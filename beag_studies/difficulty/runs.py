"""Set the difficulty of finished runs' tasks beside the steps that they took."""

import math
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Any

from beag.run.config import refuse_changes
from beag.run.run import TASK, Run
from beag_core.errors import InputError
from beag_core.storage import read_bytes
from beag_studies.difficulty.measure import measure_task
from beag_studies.difficulty.prediction import predictive_power

PREDICTORS = ("hitting_time", "path_length", "area")


def compare_runs(folders: list[Path]) -> dict[str, Any]:
    """One row per task, with the median `steps_to_80` of its runs, and each predictor's power."""
    by_task: dict[bytes, list[Run]] = defaultdict(list)
    for run in map(Run, folders):
        run.settings()  # refuses what is no robot's run
        if not run.summary().get("finished"):
            raise InputError(f"{run.path} has not finished; leave it out, or resume it")
        by_task[read_bytes(run.path / TASK)].append(run)

    rows: list[dict[str, Any]] = []
    medians = []
    for runs in by_task.values():
        for other in runs[1:]:
            refusal = f"{runs[0].path} and {other.path} learn one task in different ways; keep one"
            refuse_changes(_way_of_learning(runs[0]), _way_of_learning(other), refusal)
        figures = measure_task(runs[0].path / TASK).figures()
        if figures["hitting_time"] is None:
            raise InputError(f"{runs[0].path}: no goal of its task can be reached; leave it out")
        passed = [run.summary().get("steps_to_80") for run in runs]
        medians.append(median(math.inf if steps is None else steps for steps in passed))
        steps = medians[-1] if math.isfinite(medians[-1]) else None
        row = {key: figures[key] for key in ("task", *PREDICTORS)}
        rows.append(row | {"runs": len(runs), "steps_to_80": steps})
    return {
        "tasks": sorted(rows, key=lambda row: row["hitting_time"]),
        "predictors": {
            key: predictive_power([row[key] for row in rows], medians) for key in PREDICTORS
        },
    }


def _way_of_learning(run: Run) -> dict[str, Any]:
    """The settings that runs must share for a median over them to mean anything."""
    return {key: value for key, value in run.settings().items() if key not in ("seed", "train")}
