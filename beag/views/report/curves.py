"""Learning curves from rows of `metrics.jsonl`. Each is a picture that fits a phone's screen."""

from collections.abc import Mapping, Sequence
from itertools import cycle, product
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from beag.views.report.published import PUBLISHED
from beag.views.report.terms import RATES, TERMS

Rows = Sequence[Mapping[str, Any]]

_PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#000000")
_DASHES = ((), (4, 2), (1, 2), (4, 2, 1, 2))
_THINNEST, _THICKEST, _NESTING = 1.4, 9.0, 2.2  # points


class Picture(NamedTuple):
    figure: Figure
    caption: str


class Style(NamedTuple):
    colour: str
    width: float
    dashes: tuple[int, ...]  # in widths

    def plot(self, axes: Axes, x: Any, y: Any) -> None:
        line: dict[str, Any] = {"linewidth": self.width, "linestyle": (0, self.dashes)}
        axes.plot(x, y, color=self.colour, marker="o", markersize=self.width + 2, **line)


def styles(count: int) -> list[Style]:
    """Each curve is thinner than the one under it, so that equal curves all show."""
    widths = np.linspace(min(_THINNEST + _NESTING * (count - 1), _THICKEST), _THINNEST, count)
    looks = zip(widths.tolist(), cycle(product(_DASHES, _PALETTE)))
    return [Style(colour, width, dashes) for width, (dashes, colour) in looks]


def learning_curves(runs: Sequence[Rows], published: Sequence[str] = ()) -> list[Picture]:
    """Each rate that was measured, and throughput. `published` holds keys of `PUBLISHED`."""
    runs = [_with_throughput(rows) for rows in runs]
    rows = [row for own in runs for row in own]
    rates = [rate for rate in RATES if any(rate in row for row in rows)]
    wanted = [("steps", rate) for rate in rates]
    wanted += [("seconds", rate) for rate in rates if not rate.startswith("strict")]
    wanted += [
        ("steps", y) for y in ("nodes_reached", "steps_per_s") if any(r.get(y) for r in rows)
    ]
    pictures = []
    for x, y in wanted:
        figure, axes = new_plot(x, y)
        for own, style in zip(runs, styles(len(runs)), strict=True):
            held = [row for row in own if row.get(x) is not None and row.get(y) is not None]
            style.plot(axes, [row[x] for row in held], [row[y] for row in held])
        if y not in RATES:
            axes.set_ylim(0, 1.08 * axes.get_ylim()[1])
        if published and (x, y) == ("steps", "success"):
            _plot_published(axes, published)
        by_time = f"The same {TERMS[y].label}, against the time spent on training."
        pictures.append(Picture(figure, TERMS[y].meaning if x == "steps" else by_time))
    return pictures


def new_plot(x: str, y: str) -> tuple[Figure, Axes]:
    """Empty axes for two keys of `TERMS`."""
    figure = Figure((3.6, 2.6))
    axes = figure.add_axes((0.19, 0.18, 0.76, 0.78))
    axes.set(xlabel=TERMS[x].label, ylabel=TERMS[y].label)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if y in RATES:
        axes.set_ylim(-0.05, 1.05)
    else:
        axes.yaxis.set_major_formatter(EngFormatter(sep=""))
    axes.locator_params(nbins=5)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return figure, axes


def _plot_published(axes: Axes, tasks: Sequence[str]) -> None:
    for task, marker in zip(tasks, cycle("*XP")):
        paper = PUBLISHED[task]
        steps = [steps for steps in (paper.steps_to_50, paper.steps_to_80) if steps]
        axes.plot(steps, [0.5, 0.8][: len(steps)], f"k{marker}--", label=f"paper, {task}")
    axes.legend(fontsize=9, frameon=False, loc="lower right")
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.xaxis.set_minor_formatter(NullFormatter())


def _with_throughput(rows: Rows) -> Rows:
    filled, steps, seconds = [], 0, 0.0
    for row in rows:
        if row.get("seconds", 0) > seconds:
            row = {"steps_per_s": (row["steps"] - steps) / (row["seconds"] - seconds), **row}
            steps, seconds = row["steps"], row["seconds"]
        filled.append(row)
    return filled
