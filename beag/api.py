"""`beag train` and `beag eval` as functions."""

from pathlib import Path
from typing import Any

from beag.evaluation import figures
from beag.run import Run
from beag.run.config import user_settings
from beag.run.preparing import prepare_run
from beag_core.errors import InputError
from beag_core.settings import merge


def train(
    task: str | Path | None = None,
    settings: dict[str, Any] | None = None,
    *,
    out: str | Path | None = None,
    seed: int | None = None,
    steps: int | None = None,
    resume: bool = False,
    trust_code: bool = False,
    quiet: bool = False,
) -> Run:
    """Train on a built-in task or a task file. `settings` is nested as in `config.yaml`.

    Ctrl-C saves and returns; `run.summary()["finished"]` tells the two apart.
    """
    from beag.training.train import train_run

    if trust_code and out:
        Run(out).trust()
    asked = merge(settings or {}, user_settings(seed=seed, steps=steps))
    run = prepare_run(task, asked, out, resume)
    train_run(run, quiet=quiet)
    return run


def evaluate(
    run: Run | str | Path,
    *,
    episodes: int = 100,
    seed: int = 0,
    task: str | Path | None = None,
    unmapped: bool = False,
    in_a_row: bool = False,
    trust_code: bool = False,
) -> dict[str, Any]:
    """The figures of `beag eval --json`, from the run's exported policy and saved grid."""
    if episodes < 1 or seed < 0:
        raise InputError("episodes must be at least 1, and seed at least 0")
    run = run if isinstance(run, Run) else Run(run)
    if trust_code:
        run.trust()
    evaluator = run.evaluator(seed, task, unmapped, in_a_row)
    return figures(evaluator.episodes(episodes), evaluator.robot)
