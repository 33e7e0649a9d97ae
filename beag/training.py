"""Training a prepared run, as the command line, the supervisor node and Python users do."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from beag.coach import Coach
from beag.progress import ProgressLine, describe_outcome
from beag.report.files import REPORT, document_run, logging_to_tensorboard
from beag.run import Run
from beag.team import LocalTeam, Team


def train_run(
    run: Run,
    make_team: Callable[[], Team] | None = None,
    quiet: bool = False,
    stop: threading.Event | None = None,
) -> dict[str, Any]:
    """Train to the end and return the summary. Ctrl-C or `stop` saves and ends it early."""
    earlier = run.summary()
    with _stop_on_signals(stop or threading.Event()) as stop:
        with nullcontext(lambda _: None) if quiet else ProgressLine() as show:
            coach = Coach(run, logging_to_tensorboard(run, show), stop)
            summary = coach.train(make_team or (lambda: LocalTeam(run)))
        if summary != earlier or not (run.path / REPORT).exists():
            document_run(run)
    if not quiet:
        print(describe_outcome(run, summary), flush=True)
    return summary


@contextmanager
def _stop_on_signals(stop: threading.Event) -> Iterator[threading.Event]:
    on_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()
    previous = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
