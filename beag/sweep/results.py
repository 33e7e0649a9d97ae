"""A sweep's results, and the table with one row per run."""

import csv
import io
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from beag.run.folder import RunFolder
from beag.sweep.file import Trial
from beag_core.storage import write_bytes

TABLE = "results.csv"
_FIRST_FIGURES = ("success", "strict_success", "steps", "steps_to_80", "seconds_to_80")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@dataclass
class Result:
    trial: Trial
    run: RunFolder
    error: str | None = None  # why the last attempt crashed

    @property
    def finished(self) -> bool:
        return bool(self.run.summary().get("finished"))

    def figures(self) -> dict[str, Any]:
        """The summary of a finished run. Any other has no figures."""
        return self.run.summary() if self.finished else {}


def label(trial: Trial) -> str:
    """What a trial shares with its other seeds, the task aside."""
    varied = (
        value if key == "variant" else f"{key}={_text(value)}"
        for key, value in trial.varied.items()
    )
    return ", ".join([trial.method, *varied])


def describe(trial: Trial) -> str:
    return f"{trial.task}, {label(trial)}, seed {trial.seed}"


def write_table(results: list[Result], out: Path) -> None:
    rows = []
    for result in results:
        trial = result.trial
        status = "finished" if result.finished else "failed" if result.error else "unfinished"
        row = {"task": trial.task, "method": trial.method, "seed": trial.seed}
        row |= {
            key: _text(value) if value is None else value for key, value in trial.varied.items()
        }
        figures = dict.fromkeys(_FIRST_FIGURES) | result.figures()
        row |= {key: value for key, value in figures.items() if key not in (*row, "finished")}
        rows.append(
            row | {"status": status, "error": result.error, "run": f"runs/{result.run.path.name}"}
        )
    text = io.StringIO()
    writer = csv.DictWriter(text, list({key: None for row in rows for key in row}))
    writer.writeheader()
    writer.writerows({key: _cell(value) for key, value in row.items()} for row in rows)
    write_bytes(out / TABLE, text.getvalue().encode())


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str)


def _cell(value: Any) -> str:
    if isinstance(value, str) and value.startswith(_FORMULA_STARTS):
        return f"'{value}"  # or a spreadsheet would run it
    return "" if value is None else _text(value)
