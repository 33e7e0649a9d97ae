"""The report of one run, and the comparison of several."""

from collections.abc import Mapping, Sequence
from os.path import commonpath
from pathlib import Path
from typing import Any

from beag.run.folder import NAVIGATION, RunFolder
from beag.run.run import TASK
from beag.views.history import History
from beag.views.legend import LEGEND
from beag.views.report.curves import learning_curves, styles
from beag.views.report.published import PUBLISHED, published_task
from beag.views.report.rendering import link_to_run, render
from beag.views.report.scenes import moments, paths_taken, reach
from beag.views.report.terms import RATES, TERMS
from beag.views.report.versions import saved_versions
from beag.views.verdict import CAUSES, judged_by_older_rule, verdict
from beag_core.yaml_io import load_yaml

_OUTCOMES = (*RATES, "collisions", "episodes", "coverage_episodes", "episode_length", "path_ratio")
_COSTS = ("steps_to_80", "seconds_to_80", "steps", "steps_per_s", "wall_s", "planning_ms")


def report_page(folders: Sequence[RunFolder], page_folder: Path) -> bytes:
    single, names = len(folders) == 1, _names(folders)
    settings = [_settings(folder) for folder in folders]
    runs = [_run(*one, page_folder, single) for one in zip(folders, names, settings, strict=True)]
    measured = {key for run in runs for key, value in run["figures"].items() if value is not None}
    outcomes, costs = ([key for key in keys if key in measured] for keys in (_OUTCOMES, _COSTS))
    published = sorted({task for task in map(published_task, folders) if task})
    by_key = _by_key(settings)
    return render(
        "report.html",
        title=settings[0].get("task") or names[0] if single else f"{len(runs)} runs",
        runs=runs,
        results=[
            [
                run[naming] | {TERMS[key].label: run["figures"].get(key) for key in keys}
                for run in runs
            ]
            for naming, keys in (("described", outcomes), ("named", costs))
        ],
        terms=[TERMS[key] for key in ("method", "seed", *outcomes, *costs)],
        published={task: PUBLISHED[task] for task in published},
        fast=any(
            "fast" in (one.get("planner.preset"), one.get("policy.preset")) for one in settings
        ),
        curves=learning_curves([run["rows"] for run in runs], published),
        episodes=sorted(
            {row["episodes"] for run in runs for row in run["rows"] if "episodes" in row}
        ),
        styles=dict(zip(names, styles(len(names)), strict=True)),
        legend=[key for key in LEGEND if any(key.layer in run["layers"] for run in runs)],
        causes={
            cause: CAUSES[cause].meaning
            for run in runs
            if not run["older"]
            for cause in run["causes"]
        },
        settings={key: own for key, own in by_key.items() if single or len(set(own)) > 1},
        versions=_by_key([saved_versions(folder) for folder in folders]),
    )


def _run(
    folder: RunFolder, name: str, settings: dict[str, Any], page_folder: Path, single: bool
) -> dict[str, Any]:
    summary, rows = folder.summary(), folder.metrics()
    if rows and rows[-1].get("seconds"):
        summary["steps_per_s"] = rows[-1]["steps"] / rows[-1]["seconds"]
    if older := judged_by_older_rule(summary):  # it also counted nodes beyond the goal box
        rows = [row | {"nodes_reached": None} for row in rows]
    evaluations = {f"at {row['steps']:,} steps": row for row in rows} | {"final": summary}
    failed = {when: row for when, row in evaluations.items() if row.get("failures")}
    causes = sorted({cause for row in failed.values() for cause in row["failures"]})
    link = name if single else link_to_run(name, folder, page_folder)
    named = {} if single else {"run": link}
    run: dict[str, Any] = {
        "name": name,
        "link": link,
        "named": named,
        "described": named
        | {key: str((summary | settings).get(key, "–")) for key in ("task", "method", "seed")},
        "older": older,
        "rows": rows,
        "verdict": verdict(folder),
        "figures": summary,
        "causes": causes,
        "failures": [
            {"evaluation": when, "episodes": row["episodes"]}
            | {cause: row["failures"].get(cause, 0) for cause in causes}
            for when, row in failed.items()
        ],
        "layers": set(),
    }
    if folder.kind == NAVIGATION:
        history = History(folder)
        run["paths"] = paths_taken(history, run["layers"])
        if single:
            run |= {"moments": moments(history, run["layers"]), "reach": reach(history)}
    return run


def _names(folders: Sequence[RunFolder]) -> list[str]:
    """Each path without what all have in common."""
    shared = commonpath([folder.path.parent for folder in folders])
    return [str(folder.path.relative_to(shared)) for folder in folders]


def _settings(folder: RunFolder) -> dict[str, Any]:
    """The run's and its task's, under the keys that `--set` takes."""
    task = load_yaml(folder.path / TASK) if folder.kind == NAVIGATION else {}
    return _flattened(folder.settings()) | _flattened(task, "task.")


def _flattened(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        nested = isinstance(value, Mapping)
        flat |= _flattened(value, f"{prefix}{key}.") if nested else {f"{prefix}{key}": value}
    return flat


def _by_key(tables: Sequence[Mapping[str, Any]]) -> dict[str, list[str]]:
    """Each key's text in each of `tables`."""
    keys = {key: None for table in tables for key in table}
    return {key: ["–" if t.get(key) is None else str(t[key]) for t in tables] for key in keys}
