from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from beag.cli._options import Assignments, Out, Resume, Seed, TrustCode
from beag_core.errors import INTERRUPTED


def train(
    task: Annotated[
        str | None, Argument(help="A built-in task or a YAML file. [default: ant_u]")
    ] = None,
    seed: Seed = None,
    out: Out = None,
    steps: Annotated[
        int | None,
        Option(help="Train this many steps, not by rule. An arm or a base works with 0."),
    ] = None,
    preset: Annotated[str | None, Option(help="fast or paper. [default: fast]")] = None,
    method: Annotated[str | None, Option(help="beag, or a baseline. [default: beag]")] = None,
    config: Annotated[Path | None, Option(help="A YAML file of settings.")] = None,
    assignments: Assignments = None,
    policy: Annotated[
        str | None, Option(metavar="RUN", help="Start from that run's networks, on a fresh grid.")
    ] = None,
    resume: Resume = False,
    video: Annotated[
        Path | None, Option(metavar="FILE", help="Film a time lapse, as .mp4 or .gif.")
    ] = None,
    trust_code: TrustCode = False,
) -> None:
    """Train a policy and a grid in one process, without ROS."""
    from beag.run import Run
    from beag.run.config import user_settings
    from beag.run.preparing import prepare_run
    from beag.training.train import train_run

    if trust_code:
        for folder in filter(None, [out, config and config.parent]):
            Run(folder).trust()
    asked = user_settings(
        config,
        assignments or (),
        seed=seed,
        steps=steps,
        preset=preset,
        method=method,
        initial_policy=policy,
    )
    if video:
        from beag.training.filming import FilmedTeam
        from beag.views.video.film import Film

        film = Film(video)
    run = prepare_run(task, asked, out, resume)
    print(f"Training {run.config.task} in {run.path}", flush=True)
    summary = train_run(run, (lambda: FilmedTeam(run, film)) if video else None)
    if video:
        film.save(run.robot)
    if not summary["finished"]:
        raise typer.Exit(INTERRUPTED)


def register(app: typer.Typer) -> None:
    app.command()(train)
