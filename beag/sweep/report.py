"""A sweep's `report.html`: a verdict, then per task a table, curves and any maps, then each run."""

from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from beag.run.folder import NAVIGATION, REPORT
from beag.sweep.file import SweepFile
from beag.sweep.maps import CAPTIONS, map_pictures
from beag.sweep.results import Result, describe
from beag.sweep.statistics import Seeds, bootstrap, groups_by_task, last_step, median
from beag.views.report.curves import Picture, new_plot, styles
from beag.views.report.rendering import link_to_run, render
from beag.views.report.terms import RATES, TERMS, Metric
from beag.views.verdict import Verdict, verdict
from beag_core.storage import write_bytes
from beag_core.yaml_io import dump_yaml

_MOST_DRAWN = 28  # variants of one task; each has a line style of its own
_SEEDS_FOR_AN_INTERVAL = 5  # a bootstrap of fewer would claim a certainty that it does not have
_MEAN = Metric("mean over training", "Success averaged over the steps, so learning early counts.")


def write_sweep_report(sweep: SweepFile, results: list[Result], title: str, out: Path) -> None:
    page = render(
        "sweep.html",
        title=title,
        verdict=sweep_verdict(results),
        description=sweep.description,
        tasks={task: _task(sweep, groups) for task, groups in groups_by_task(results).items()},
        runs=[(link_to_run(describe(one.trial), one.run, out), _verdict(one)) for one in results],
        terms=[*(TERMS[key] for key in (*RATES, "steps", "steps_to_80")), _MEAN],
        file=dump_yaml(sweep.model_dump(mode="json", exclude_defaults=True)),
    )
    write_bytes(out / REPORT, page)


def sweep_verdict(results: Sequence[Result]) -> Verdict:
    working = [result for result in results if _verdict(result).works]
    headline = f"{len(working):,} of {len(results):,} runs work."
    if unfinished := sum(not result.finished for result in results):
        headline += f" {unfinished:,} did not finish; give the same command again to go on."
    reasons = [
        f"On {task}, {group.label} works with "
        f"{sum(result in working for result in group.results)} of {len(group.results)} seeds."
        for task, groups in groups_by_task(results).items()
        for group in groups
    ]
    if len(working) < len(results):
        reasons.append("The report gives the cause for each run, and what to run next.")
    return Verdict(len(working) == len(results), headline, reasons, [])


def table(groups: Sequence[Seeds]) -> list[dict[str, str]]:
    """A row of text for each group, without the columns that none has a figure for."""
    rows, end = [], last_step(groups)
    for group in groups:
        seeds, steps = len(group.results), group.steps_to_80
        rows.append(
            {"variant": group.label, "finished": f"{len(group.finished)} of {seeds}"}
            | {TERMS[rate].label: _text(group.values(rate), ".2f") for rate in RATES}
            | {"episodes a seed": _counts(group.values("episodes"))}
            | {"coverage episodes": _counts(group.values("coverage_episodes"))}
            | {_MEAN.label: _text(group.areas(end), ".2f")}
            | {"reached 80%": f"{np.isfinite(steps).sum()} of {seeds}"}
            | {"median steps to 80%": _text(steps, ",.0f", median)}
        )
    filled = [key for key in rows[0] if any(row[key] for row in rows)]
    return [{key: row[key] for key in filled} for row in rows]


def _verdict(result: Result) -> Verdict:
    if result.finished:
        return verdict(result.run)
    return Verdict(
        False, "It crashed." if result.error else "Not finished.", [result.error or ""], []
    )


def _counts(values: np.ndarray | None) -> str:
    if values is None:
        return ""
    return " to ".join(f"{count:,.0f}" for count in sorted({values.min(), values.max()}))


def _text(values: np.ndarray | None, style: str, statistic: Callable[..., Any] = np.mean) -> str:
    """The statistic of the seeds' `values`, and how they spread."""
    if values is None:
        return ""
    value, low, high, *each = (
        format(float(one), style).replace("inf", "never")
        for one in (*bootstrap(values, statistic), *values)
    )
    if len(set(each)) == 1:
        return value if len(each) == 1 else f"{value} (each of {len(each)} seeds)"
    if len(each) < _SEEDS_FOR_AN_INTERVAL:
        return f"{value} (seeds: {'; '.join(each)})"
    return f"{value} [{low}, {high}]"


def _task(sweep: SweepFile, groups: list[Seeds]) -> dict[str, Any]:
    drawn, end = [group for group in groups if group.finished][:_MOST_DRAWN], last_step(groups)
    rates = [rate for rate in RATES if any(group.curves(rate, end) for group in drawn)]
    return {
        "rows": table(groups),
        "styles": dict(zip((group.label for group in drawn), styles(len(drawn)), strict=True)),
        "means": [_means(drawn, rate, end) for rate in rates],
        "seeds": [_each_seed(group) for group in drawn],
        "maps": [
            {"label": group.label, "caption": CAPTIONS[kind], "pictures": pictures}
            for kind, group in product(sweep.maps, drawn)
            if group.finished[0].run.kind == NAVIGATION and (pictures := map_pictures(kind, group))
        ],
        "drawn": len(drawn) if len(groups) > _MOST_DRAWN else None,
    }


def _means(groups: list[Seeds], rate: str, end: int) -> Picture:
    figure, axes = new_plot("steps", rate)
    for group, style in zip(groups, styles(len(groups)), strict=True):
        if curves := group.curves(rate, end):
            steps, rates = curves
            few = len(rates) < _SEEDS_FOR_AN_INTERVAL
            low, high = (rates.min(axis=0), rates.max(axis=0)) if few else bootstrap(rates)[1:]
            style.plot(axes, steps, rates.mean(axis=0))
            axes.fill_between(steps, low, high, color=style.colour, alpha=0.15, linewidth=0)
    return Picture(figure, f"Mean {TERMS[rate].label} over the seeds.")


def _each_seed(group: Seeds) -> Picture:
    figure, axes = new_plot("steps", "success")
    for result, style in zip(group.finished, styles(len(group.finished)), strict=True):
        rows = result.run.metrics()
        style.plot(axes, [row["steps"] for row in rows], [row["success"] for row in rows])
    seeds = ", ".join(str(result.trial.seed) for result in group.finished)
    return Picture(figure, f"{group.label}. From thick to thin, seeds {seeds}.")
