import signal
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from beag_core.errors import BeagError, InputError


def sweep(
    file: Annotated[Path, Argument(help="A YAML file of tasks, methods, seeds and settings.")],
    out: Annotated[Path, Option(help="The sweep's folder. Give it again to go on.")],
    workers: Annotated[
        int | None, Option(min=1, max=4096, help="Runs at a time. [default: one per core]")
    ] = None,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Train on this Ray cluster instead.")
    ] = None,
) -> None:
    """Train many runs, and compare them in one table and one report."""
    from beag.run.folder import REPORT
    from beag.sweep.report import sweep_verdict
    from beag.sweep.results import TABLE
    from beag.sweep.runner import run_sweep

    if ray and workers:
        raise InputError("--workers: a Ray cluster runs one worker per CPU it has; leave it out")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    results = run_sweep(file, out, workers, ray, partial(print, flush=True))
    print(sweep_verdict(results).text())
    print(f"Results are in {out / TABLE} and {out / REPORT}")
    if failed := sum(not result.finished for result in results):
        raise BeagError(f"{failed} of {len(results)} runs failed; {TABLE} gives the causes")


def register(app: typer.Typer) -> None:
    app.command()(sweep)
