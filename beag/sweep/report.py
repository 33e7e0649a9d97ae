"""A sweep's `report.html`: per task, a table, mean and per-seed curves, and any maps."""

from collections.abc import Sequence
from itertools import cycle, product
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from beag.run.folder import NAVIGATION
from beag.sweep.file import SweepFile
from beag.sweep.maps import CAPTIONS, map_figure
from beag.sweep.results import Result, describe
from beag.sweep.statistics import Estimate, Seeds, bootstrap, groups_by_task, last_step, median
from beag.views.report.curves import PALETTE, label_axes
from beag.views.report.files import REPORT
from beag.views.report.page import render
from beag_core.storage import write_bytes
from beag_core.yaml_io import dump_yaml

_RATES = {"success": "success", "strict_success": "strict success", "coverage": "coverage"}
_MOST_DRAWN = 28  # variants of one task; each has a line style of its own
_COLUMNS = 4


def write_sweep_report(sweep: SweepFile, results: list[Result], title: str, out: Path) -> None:
    page = render(
        "sweep.html",
        title=title,
        description=sweep.description,
        tasks={task: _task(sweep, groups) for task, groups in groups_by_task(results).items()},
        unfinished={
            describe(result.trial): result.error or "not finished"
            for result in results
            if not result.finished
        },
        file=dump_yaml(sweep.model_dump(mode="json", exclude_defaults=True)),
    )
    write_bytes(out / REPORT, page)


def table(groups: Sequence[Seeds]) -> list[dict[str, str]]:
    """A row of text for each group, without the columns that none has a figure for."""
    rows, end = [], last_step(groups)
    for group in groups:
        seeds, steps = len(group.results), group.steps_to_80
        estimates = {name: group.mean(figure) for figure, name in _RATES.items()}
        estimates["mean over training"] = group.area(end)
        rows.append(
            {"variant": group.label, "finished": f"{len(group.finished)} of {seeds}"}
            | {name: _text(one, ".2f", len(group.finished)) for name, one in estimates.items()}
            | {"reached 80%": f"{np.isfinite(steps).sum()} of {seeds}"}
            | {"median steps to 80%": _text(bootstrap(steps, median), ",.0f", seeds)}
        )
    filled = [key for key in rows[0] if any(row[key] for row in rows)]
    return [{key: row[key] for key in filled} for row in rows]


def _text(estimate: Estimate | None, style: str, seeds: int) -> str:
    if estimate is None:
        return ""
    value, low, high = (format(float(one), style).replace("inf", "never") for one in estimate)
    return f"{value} [{low}, {high}]" if seeds > 1 else value


def _task(sweep: SweepFile, groups: list[Seeds]) -> dict[str, Any]:
    drawn, end = [group for group in groups if group.finished][:_MOST_DRAWN], last_step(groups)
    maps = [
        {"label": group.label, "caption": CAPTIONS[kind], "figure": figure}
        for kind, group in product(sweep.maps, drawn)
        if group.finished[0].run.kind == NAVIGATION and (figure := map_figure(kind, group))
    ]
    return {
        "rows": table(groups),
        "means": _means_figure(drawn, end) if drawn else None,
        "seeds": _seeds_figure(drawn) if drawn else None,
        "maps": maps,
        "drawn": len(drawn) if len(groups) > _MOST_DRAWN else None,
    }


def _means_figure(groups: list[Seeds], end: int) -> Figure:
    rates = [rate for rate in _RATES if any(group.curves(rate, end) for group in groups)]
    figure = Figure((11, 3.6 + 0.22 * (len(groups) // 2)), layout="constrained")
    styles = product(("-", "--", ":", "-."), PALETTE)
    places = figure.subplots(1, len(rates), squeeze=False)[0]
    for group, (dashes, colour) in zip(groups, styles, strict=False):
        for axes, rate in zip(places, rates, strict=True):
            if curves := group.curves(rate, end):
                steps, (mean, low, high) = curves[0], bootstrap(curves[1])
                axes.plot(steps, mean, dashes, color=colour, marker=".", label=group.label)
                axes.fill_between(steps, low, high, color=colour, alpha=0.15, linewidth=0)
    for axes, rate in zip(places, rates, strict=True):
        label_axes(axes, "steps", "success")
        axes.set_ylabel(_RATES[rate])
    legend = figure.legend(
        handles=places[0].lines, loc="outside lower center", ncols=2, frameon=False
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def _seeds_figure(groups: list[Seeds]) -> Figure:
    rows = -(-len(groups) // _COLUMNS)
    figure = Figure((11, 2.3 * rows), layout="constrained")
    places = figure.subplots(rows, _COLUMNS, squeeze=False).ravel()
    for axes, group in zip(places, groups, strict=False):
        for result, colour in zip(group.finished, cycle(PALETTE)):
            points = [(row["steps"], row["success"]) for row in result.run.metrics()]
            axes.plot(*zip(*points, strict=True), color=colour, marker=".", alpha=0.8)
        label_axes(axes, "steps", "success")
        axes.set_title(group.label.replace(", ", "\n"), fontsize=9, parse_math=False)
    for axes in places[len(groups) :]:
        axes.remove()
    return figure
