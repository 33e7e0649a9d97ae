"""Self-contained HTML pages: the report of one run, and the overlay of several."""

import base64
from collections.abc import Mapping, Sequence
from os.path import commonpath
from typing import Any

import jinja2
import numpy as np
from matplotlib.figure import Figure

from beag.run.folder import NAVIGATION, RunFolder
from beag.views.history import History
from beag.views.report.curves import curves_figure
from beag.views.report.drawing import png, scene_figure
from beag.views.report.published import PUBLISHED, published_task
from beag.views.report.versions import saved_versions
from beag_core.overlay import describe_grid

MOMENTS, PATHS = 4, 20
_HEADLINES = {
    "success": "success",
    "strict_success": "strict success",
    "coverage": "coverage",
    "collisions": "collisions",
    "episodes": "episodes",
    "episode_length": "mean episode length",
    "steps_to_80": "steps to 80%",
    "seconds_to_80": "seconds to 80%",
    "steps": "steps",
    "steps_per_s": "steps per second",
    "wall_s": "seconds in all",
}


def render(template: str, **content: Any) -> bytes:
    """Fill a file in `templates/`, which extends `base.html`. All text is escaped.

    The filter `image` embeds a matplotlib figure, and `number` formats a figure for a table.
    """
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined
    )
    templates.filters |= {"image": _data_url, "number": _number}
    return templates.get_template(template).render(content).encode()


def report_page(folders: Sequence[RunFolder]) -> bytes:
    settings = [_flattened(folder.settings()) for folder in folders]
    single = len(folders) == 1
    runs: list[dict[str, Any]] = [
        _run(folder, name) | {"pictures": _pictures(folder, single)}
        for folder, name in zip(folders, _names(folders), strict=True)
    ]
    published = sorted({task for task in map(published_task, folders) if task})
    curves = {run["name"]: run["rows"] for run in runs if run["rows"]}
    shown = {key: [own.get(key) for own in settings] for own in settings for key in own}
    if not single:
        shown = {key: values for key, values in shown.items() if len(set(map(str, values))) > 1}
    return render(
        "report.html",
        title=settings[0].get("task") or runs[0]["name"] if single else f"{len(runs)} runs",
        runs=runs,
        headlines={
            key: label
            for key, label in _HEADLINES.items()
            if any(key in run["summary"] for run in runs)
            and (key != "collisions" or any(run["summary"].get(key) is not None for run in runs))
        },
        published={task: PUBLISHED[task] for task in published},
        curves=curves_figure(curves, published) if curves else None,
        settings=shown,
        libraries=list({name: None for run in runs for name in run["versions"]}),
    )


def grid_figure(history: History, paths: int = 5) -> Figure:
    """The world with the saved grid, and some of the paths of the final evaluation."""
    overlay, title = history.stage.overlay, history.run.config.task
    shapes = history.backdrop + history.paths(paths)
    if (snapshot := history.saved_snapshot()) is not None:
        shapes, title = overlay.grid(snapshot) + shapes, f"{title}: {describe_grid(snapshot)}"
    return scene_figure(overlay, [(title, shapes)])


def _run(folder: RunFolder, name: str) -> dict[str, Any]:
    summary, rows = folder.summary(), folder.metrics()
    finished = summary.get("finished", bool(summary))
    if rows and rows[-1].get("seconds"):
        summary["steps_per_s"] = rows[-1]["steps"] / rows[-1]["seconds"]
    return {
        "name": name,
        "finished": finished,
        "summary": summary,
        "rows": rows,
        "causes": sorted({cause for row in [*rows, summary] for cause in row.get("failures", {})}),
        "versions": saved_versions(folder),
    }


def _pictures(folder: RunFolder, in_full: bool) -> dict[str, Figure]:
    if folder.kind != NAVIGATION:
        return {}
    history = History(folder)
    pictures = {"paths": grid_figure(history, PATHS)}
    if in_full and history.steps:
        overlay = history.stage.overlay
        # Most changes early, so the moments are closer together there.
        chosen = np.unique(np.geomspace(1, len(history.steps), MOMENTS).round().astype(int))
        panels = [
            (f"{steps:,} steps", history.backdrop + overlay.grid(history.snapshot(steps)))
            for steps in (history.steps[number - 1] for number in chosen)
        ]
        pictures["moments"] = scene_figure(overlay, panels, inches=3.2)
    return pictures


def _names(folders: Sequence[RunFolder]) -> list[str]:
    """Each path without what all have in common."""
    shared = commonpath([folder.path.parent for folder in folders])
    return [str(folder.path.relative_to(shared)) for folder in folders]


def _flattened(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        nested = isinstance(value, Mapping)
        flat |= _flattened(value, f"{prefix}{key}.") if nested else {f"{prefix}{key}": value}
    return flat


def _data_url(figure: Figure) -> str:
    return "data:image/png;base64," + base64.b64encode(png(figure)).decode()


def _number(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.2f}" if abs(value) < 10 else f"{value:,.0f}"
    return "–" if value is None else f"{value:,}" if isinstance(value, int) else str(value)
