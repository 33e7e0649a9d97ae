import json
import re
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from beag.cli._options import AsJson
from beag_core.errors import InputError
from beag_core.paths import output_file


def difficulty(
    names: Annotated[
        list[str],
        Argument(metavar="TASK", help="A built-in task or a YAML file; with --runs, run folders."),
    ],
    out: Annotated[
        Path | None, Option(metavar="FILE.png", help="The heat map. [default: TASK_difficulty.png]")
    ] = None,
    runs: Annotated[
        bool, Option("--runs", help="Report how well difficulty predicts these runs' steps_to_80.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Measure how hard a maze or map is to explore, as a random walk's hitting time."""
    if runs:
        if out:
            raise InputError("--out: --runs draws no heat map; leave one of them out")
        from beag_studies.difficulty.runs import compare_runs

        comparison = compare_runs([Path(name) for name in names])
        print(json.dumps(comparison) if as_json else _describe_comparison(comparison))
        return
    if len(names) > 1:
        raise InputError("give one task, or --runs and any number of run folders")
    out = out and output_file("--out", out, ".png")

    from beag_core.storage import atomic_write
    from beag_studies.difficulty.heat_map import draw_heat_map
    from beag_studies.difficulty.measure import measure_task

    measured = measure_task(names[0])
    stem = re.sub(r"[^\w-]+", "_", measured.task)[:100]
    picture = out or Path(f"{stem}_difficulty.png")
    with atomic_write(picture) as file:
        draw_heat_map(measured).savefig(file, format="png")
    figures = measured.figures() | {"heat_map": str(picture)}
    print(json.dumps(figures) if as_json else _describe_task(figures))


def _describe_task(figures: dict[str, Any]) -> str:
    lines = [
        f"{figures['task']}: {figures['area']:,.0f} m² within reach of a robot of radius "
        f"{figures['robot_radius']:g} m, solved on patches of {figures['patch_size']:.3g} m"
    ]
    for goal in figures["goals"]:
        name = "Goal ({:g}, {:g})".format(*goal["goal"])
        if goal["problem"]:
            lines.append(f"{name} cannot be reached: it is {goal['problem']}.")
        elif not figures["sampled"]:
            lines.append(f"{name}: {_describe_effort(goal)}")
    if (count := sum(not goal["problem"] for goal in figures["goals"])) > 1:
        which = "sampled" if figures["sampled"] else "reachable"
        lines.append(f"Mean of {count} {which} goals: {_describe_effort(figures)}")
    return "\n".join([*lines, f"Heat map: {figures['heat_map']}"])


def _describe_effort(figures: dict[str, Any]) -> str:
    return (
        f"hitting time {figures['hitting_time']:,.0f} random steps of 1 m, "
        f"path length {figures['path_length']:,.1f} m"
    )


def _describe_comparison(comparison: dict[str, Any]) -> str:
    def line(label: str, entries: list[Any], style: str = "") -> str:
        cells = ["-" if entry is None else format(entry, style) for entry in entries]
        return f"{label:{width}}" + "".join(f"{cell:>14}" for cell in cells)

    tasks, predictors = comparison["tasks"], comparison["predictors"]
    width = max(len(name) for name in [*predictors, *(row["task"] for row in tasks)])
    columns = [*predictors, "runs", "steps_to_80"]
    lines = [line("task", columns)]
    lines += [line(row["task"], [row[key] for key in columns], ",.0f") for row in tasks]
    lines += ["", line("predictor", list(predictors["hitting_time"]))]
    lines += [line(name, list(power.values()), ".2f") for name, power in predictors.items()]
    return "\n".join(lines)


def register(app: typer.Typer) -> None:
    app.command()(difficulty)
