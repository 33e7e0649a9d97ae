import json
import shlex
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from beag.cli._options import AsJson, Assignments, Out, Resume, Seed
from beag_core.errors import INTERRUPTED, InputError
from beag_core.paths import output_file

GRAPH_HELP = "A published graph, a to g, or a YAML file."
GraphName = Annotated[str, Argument(help=GRAPH_HELP)]

_ROWS = {
    "depth": "depth",
    "width": "width",
    "nodes": "nodes",
    "paper_score": "paper score",
    "paper_score_drop": "paper score, drop",
    "expected_steps": "expected steps",
    "expected_steps_drop": "expected steps, drop",
}


def measure(
    graphs: Annotated[list[str] | None, Argument(help=f"{GRAPH_HELP} [default: all seven]")] = None,
    as_json: AsJson = False,
) -> None:
    """Print depth, width and hitting times, beside the published values."""
    from beag_studies.escape_room import measures
    from beag_studies.escape_room.graph import PUBLISHED_NAMES, load_graph

    ours = {name: measures.measure(load_graph(name)) for name in graphs or PUBLISHED_NAMES}
    published = {name: measures.PUBLISHED.get(name, {}) for name in ours}
    if as_json:
        print(json.dumps({name: ours[name] | {"published": published[name]} for name in ours}))
        return

    def misses(name: str, key: str) -> bool:
        return key in published[name] and round(ours[name][key], 1) != published[name][key]

    def show(label: str, entries: list[str]) -> None:
        cells = [
            entry.rjust(max(9, len(name) + 2)) for entry, name in zip(entries, ours, strict=True)
        ]
        print(f"{label:20}{''.join(cells)}".rstrip())

    show("graph", [f"{name} " for name in ours])
    for key, label in _ROWS.items():
        digits = 0 if key in ("depth", "width", "nodes") else 2
        marks = {name: "*" if misses(name, key) else " " for name in ours}
        show(label, [f"{ours[name][key]:.{digits}f}{marks[name]}" for name in ours])
        if any(key in values for values in published.values()):
            show("  published", [f"{values.get(key, '-')} " for values in published.values()])
    print(
        "\nThe paper score is the least-squares solution of the paper's linear system. Expected"
        "\nsteps is the true hitting time of the same walk. With drop, a key can be put down."
    )
    if missed := sum(misses(name, key) for name in ours for key in _ROWS):
        print(f"* does not reproduce the published value ({missed} in all).")


def train(
    graph: Annotated[str | None, Argument(help=f"{GRAPH_HELP} Optional with --resume.")] = None,
    agent: Annotated[
        str | None,
        Option(help="hippo, ppo, ppo-bonus, ppo-sketch or random. [default: hippo]"),
    ] = None,
    seed: Seed = None,
    steps: Annotated[int | None, Option(help="Training steps. [default: 500000]")] = None,
    out: Out = None,
    assignments: Assignments = None,
    resume: Resume = False,
) -> None:
    """Train one agent on one graph, and evaluate it on fresh layouts."""
    from beag_core.settings import parse_assignments
    from beag_studies.escape_room.run import (
        EscapeRoomRun,
        check_resume,
        plan_escape_room,
        prepare_escape_room,
    )

    asked = parse_assignments(assignments or ())
    options = {"agent": agent, "seed": seed, "steps": steps}
    if resume and (run := EscapeRoomRun.to_resume(out)):
        check_resume(run, graph, asked, **options)
    elif graph is None:
        raise InputError("give a graph, a to g or a YAML file, or resume a run that has one")
    else:
        run = prepare_escape_room(*plan_escape_room(graph, asked, **options), out, resume)
    loaded, settings = run.plan()
    print(f"Training {settings.agent} on graph {loaded.name} in {run.path}", flush=True)
    summary = run.train(lambda row: print(f"{row['steps']:>11,} steps: {_rates(row)}", flush=True))
    if not summary["finished"]:
        print(f"Stopped and saved at {summary['steps']:,} steps. To go on:")
        print(f"  beag escape-room train --resume --out {shlex.quote(str(run.path))}")
        raise typer.Exit(INTERRUPTED)
    print(f"Final: {_rates(summary)}; {summary['wall_s']:.0f} s in all.")


def evaluate(
    folder: Annotated[Path, Argument(metavar="RUN", help="An EscapeRoom run folder.")],
    episodes: Annotated[int, Option(min=1, max=10_000, help="Fresh layouts.")] = 500,
    seed: Annotated[int, Option(min=0, help="Chooses the layouts and the actions.")] = 0,
    graph: Annotated[str | None, Option(help="Another graph. [default: the run's own]")] = None,
    as_json: AsJson = False,
) -> None:
    """Evaluate a run's saved agent, sampling its actions."""
    from beag_studies.escape_room.graph import load_graph
    from beag_studies.escape_room.run import EscapeRoomRun

    figures = EscapeRoomRun(folder).evaluate(episodes, seed, load_graph(graph) if graph else None)
    print(json.dumps(figures) if as_json else _rates(figures))


def show(
    graph: GraphName,
    seed: Annotated[int, Option(min=0, help="Chooses the layout.")] = 0,
    out: Annotated[Path, Option(metavar="FILE.png", help="The picture.")] = Path("escape_room.png"),
) -> None:
    """Draw one layout of a graph."""
    from imageio.v3 import imwrite

    from beag_core.storage import write_bytes
    from beag_studies.escape_room.env import EscapeRoomEnv

    out = output_file("--out", out, ".png")
    env = EscapeRoomEnv(graph, render_mode="rgb_array")
    env.reset(seed=seed)
    write_bytes(out, imwrite("<bytes>", env.render(), extension=".png"))
    print(f"Saved {out}")


def bench(
    graph: GraphName = "g",
    environments: Annotated[int, Option(min=1, max=1024, help="The core's batch size.")] = 128,
) -> None:
    """Compare the speed of the batched core with MiniGrid's, on one core."""
    if not find_spec("minigrid"):
        raise InputError("the comparison needs MiniGrid: pip install minigrid")
    import numpy as np

    from beag_studies.escape_room.graph import load_graph
    from beag_studies.escape_room.speed import core_speed, minigrid_speed

    loaded, rng = load_graph(graph), np.random.default_rng(0)
    ours, theirs = core_speed(loaded, environments, rng), minigrid_speed(loaded, rng)
    print(f"steps per CPU-second: core {ours:,.0f}, MiniGrid {theirs:,.0f} ({ours / theirs:.1f}×)")


def _rates(figures: dict[str, Any]) -> str:
    return (
        f"success {figures['success']:.1%}, mean length {figures['episode_length']:.0f} "
        f"over {figures['episodes']} episodes"
    )


def register(app: typer.Typer) -> None:
    group = typer.Typer(
        help="Key-and-door puzzles: hitting times, and flat against hierarchical agents.",
        no_args_is_help=True,
    )
    for command in (measure, train, show, bench):
        group.command()(command)
    group.command("eval")(evaluate)
    app.add_typer(group, name="escape-room")
