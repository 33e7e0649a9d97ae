"""Learning curves from rows of `metrics.jsonl`."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from beag.views.report.published import PUBLISHED

Rows = Sequence[Mapping[str, Any]]

PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "os^vD"
_LABELS = {
    "steps": "training steps",
    "seconds": "training seconds",
    "success": "success",
    "coverage": "coverage",
    "nodes_reached": "nodes reached",
    "steps_per_s": "steps per second",
}
_RATES = ("success", "coverage")


def curves_figure(runs: Mapping[str, Rows], published: Sequence[str] = ()) -> Figure:
    """Success and coverage against steps and time, and throughput, for each named run.

    Nodes reached stand in where coverage was not measured. `published` holds keys of `PUBLISHED`.
    """
    runs = {name: _with_throughput(rows) for name, rows in runs.items()}
    measured = {key for rows in runs.values() for row in rows for key in row}
    spread = [key for key in ("coverage", "nodes_reached") if key in measured][:1]
    panels = [(x, y) for y in ["success", *spread] for x in ("steps", "seconds")]
    panels.append(("steps", "steps_per_s"))
    figure = Figure((11, 3.1 * -(-len(panels) // 3) + 0.2 * (len(runs) // 3)), layout="constrained")
    places = figure.subplots(-(-len(panels) // 3), 3, squeeze=False).ravel()
    if spread:
        places = places[[0, 1, 3, 4, 2, 5]]
    styles = dict(zip(runs, zip(cycle(PALETTE), cycle(_MARKERS)), strict=False))
    for axes, (x, y) in zip(places, panels, strict=False):
        for name, (colour, marker) in styles.items():
            plot_curve(axes, runs[name], x, y, color=colour, marker=marker)
            if y == "success":
                plot_curve(axes, runs[name], x, "strict_success", color=colour, linestyle=":")
        label_axes(axes, x, y)
    for axes in places[len(panels) :]:
        axes.remove()
    handles = [Line2D([], [], color=c, marker=m, label=name) for name, (c, m) in styles.items()]
    if "strict_success" in measured:
        handles.append(Line2D([], [], color="grey", linestyle=":", label="strict success"))
    handles += [plot_published(places[0], *pair) for pair in zip(published, cycle("*XP"))]
    legend = figure.legend(handles=handles, loc="outside lower center", ncols=3, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def plot_curve(axes: Axes, rows: Rows, x: str, y: str, **style: Any) -> None:
    """`y` against `x`, over the rows that hold both."""
    held = [row for row in rows if row.get(x) is not None and row.get(y) is not None]
    if held:
        axes.plot([row[x] for row in held], [row[y] for row in held], markersize=3, **style)


def label_axes(axes: Axes, x: str, y: str) -> None:
    axes.set(xlabel=_LABELS.get(x, x), ylabel=_LABELS.get(y, y))
    axes.set_ylim((-0.03, 1.03) if y in _RATES else (0, 1.05 * axes.get_ylim()[1]))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.locator_params(nbins=5)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)


def plot_published(axes: Axes, task: str, marker: str = "*") -> Line2D:
    """Add the paper's points to a plot of success against steps, which turns logarithmic."""
    paper = PUBLISHED[task]
    steps = [steps for steps in (paper.steps_to_50, paper.steps_to_80) if steps]
    [line] = axes.plot(
        steps, [0.5, 0.8][: len(steps)], f"k{marker}--", label=f"published BEAG, {task}"
    )
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.xaxis.set_minor_formatter(NullFormatter())
    return line


def _with_throughput(rows: Rows) -> Rows:
    filled, steps, seconds = [], 0, 0.0
    for row in rows:
        if row.get("seconds", 0) > seconds:
            row = {"steps_per_s": (row["steps"] - steps) / (row["seconds"] - seconds), **row}
            steps, seconds = row["steps"], row["seconds"]
        filled.append(row)
    return filled
