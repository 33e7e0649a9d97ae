"""Training a prepared run, as the command line, the supervisor node and Python users do."""

import threading
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from beag.run import Run
from beag.run.checkpoint import stop_on_signals
from beag.training.coach import Coach
from beag.training.progress import ProgressLine, describe_outcome
from beag.training.team import LocalTeam, Team
from beag.views.report.files import REPORT, document_run, logging_to_tensorboard


def train_run(
    run: Run,
    make_team: Callable[[], Team] | None = None,
    quiet: bool = False,
    stop: threading.Event | None = None,
) -> dict[str, Any]:
    """Train to the end and return the summary. Ctrl-C or `stop` saves and ends it early."""
    earlier = run.summary()
    with stop_on_signals(stop or threading.Event()) as stop:
        with nullcontext(lambda _: None) if quiet else ProgressLine() as show:
            coach = Coach(run, logging_to_tensorboard(run, show), stop)
            summary = coach.train(make_team or (lambda: LocalTeam(run)))
        if summary != earlier or not (run.path / REPORT).exists():
            document_run(run)
    if not quiet:
        print(describe_outcome(run, summary), flush=True)
    return summary
