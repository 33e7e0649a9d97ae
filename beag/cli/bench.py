import json
import sys
import tempfile
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from beag.cli._options import AsJson


class Section(StrEnum):
    training = "training"
    runs = "runs"
    learner = "learner"
    planner = "planner"
    latency = "latency"
    commands = "commands"
    arm = "arm"
    arm_motion = "arm_motion"
    base = "base"
    barn = "barn"


def bench(
    only: Annotated[list[Section] | None, Option(help="Just this section; repeatable.")] = None,
    repeats: Annotated[
        int, Option(min=1, max=100, help="Rounds of training, and seeds of whole runs.")
    ] = 3,
    first_seed: Annotated[int, Option(min=0, help="Where the seeds of whole runs start.")] = 0,
    problems: Annotated[Path | None, Option(help="A folder of an arm's planning problems.")] = None,
    worlds: Annotated[Path | None, Option(help="A JSON file of BARN worlds.")] = None,
    policy: Annotated[
        Path | None, Option(help="A run of that arm, to time beside the untrained policy.")
    ] = None,
    against: Annotated[
        Path | None, Option(help="Another checkout of beag, to time whole runs beside.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Measure speed and memory, beside bare physics and Stable-Baselines3. Takes minutes."""
    from beag.bench.suite import Suite

    def note(text: str) -> None:
        print(text, file=sys.stderr, flush=True)

    figures = {}
    with tempfile.TemporaryDirectory(prefix="beag-bench-") as scratch:
        suite = Suite(Path(scratch), repeats, note, problems, worlds, policy, against, first_seed)
        for section in only or Section:
            note(f"measuring: {section}")
            figures[section.value] = getattr(suite, section)()
    print(json.dumps(figures, indent=2) if as_json else "\n".join(_table(figures)))


def _table(figures: dict[str, Any], indent: str = "") -> list[str]:
    lines = []
    for name, value in figures.items():
        if isinstance(value, dict):
            lines += [indent + name, *_table(value, indent + "  ")]
        else:
            lines.append(f"{indent + name:40}{value:>12,.{0 if value >= 100 else 2}f}")
    return lines


def register(app: typer.Typer) -> None:
    app.command()(bench)
