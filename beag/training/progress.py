"""What a training shows in the terminal."""

import time
from contextlib import suppress
from types import TracebackType
from typing import Any, Self

from rich.console import Console
from rich.live import Live
from rich.text import Text

from beag.run import Run
from beag.views.verdict import verdict

_LOG_SECONDS = 2.0


class ProgressLine:
    """One line rewritten in place on a terminal, and a line every few seconds in a log."""

    def __init__(self) -> None:
        console = Console()
        self._live = Live(console=console, auto_refresh=False) if console.is_terminal else None
        self._logged_at = 0.0

    def __enter__(self) -> Self:
        if self._live:
            self._live.start()
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._live:
            self._live.stop()

    def __call__(self, figures: dict[str, Any]) -> None:
        if self._live:
            self._live.update(Text(describe_progress(figures)), refresh=True)
        elif time.monotonic() - self._logged_at > _LOG_SECONDS:
            self._logged_at = time.monotonic()
            with suppress(BrokenPipeError):  # a run whose launcher has died still has to save
                print(describe_progress(figures), flush=True)


def describe_progress(figures: dict[str, Any]) -> str:
    seconds = max(figures["seconds"], 1e-9)
    parts = [f"{figures['steps']:,} steps", f"{figures['steps'] / seconds:,.0f} steps/s"]
    parts.append(
        f"success {figures['success']:.0%} (strict {figures['strict_success']:.0%}) "
        f"of {figures['episodes']}"
        if "success" in figures
        else "success -"
    )
    if figures.get("nodes_reached"):
        parts.append(f"nodes {figures['nodes_reached']} reached, {figures['nodes_marked']} marked")
    if figures["seconds_left"] is not None:
        minutes, rest = divmod(round(figures["seconds_left"]), 60)
        parts.append(f"about {minutes}:{rest:02} left")
    return " | ".join([*parts, figures["activity"]])


def describe_rates(figures: dict[str, Any]) -> str:
    text = (
        f"success {figures['success']:.2f}, strict success {figures['strict_success']:.2f} "
        f"over {figures['episodes']} episode{'s' * (figures['episodes'] != 1)}"
    )
    if figures["collisions"] is not None:
        text += f", {figures['collisions']} with a collision"
    if "coverage" in figures:
        text += f", coverage {figures['coverage']:.2f} (strict {figures['strict_coverage']:.2f})"
        if "coverage_episodes" in figures:  # version 0.2 did not keep it
            text += f" over {figures['coverage_episodes']}"
    causes = ", ".join(f"{count} {cause}" for cause, count in figures["failures"].items())
    return f"{text} ({causes})" if causes else text


def describe_outcome(run: Run, summary: dict[str, Any]) -> str:
    """The figures, then the verdict with which the report opens."""
    if not summary["finished"]:
        return verdict(run).text()
    if summary["kept_steps"] == 0:
        reached = "The policy is the one that it started with" + ", as none did better" * bool(
            summary["steps"]
        )
    elif summary["steps_to_80"] is None:
        reached = "80% was not reached"
    else:
        reached = f"80% after {summary['steps_to_80']:,} steps and {summary['seconds_to_80']:.0f} s"
    return (
        f"{summary['task']}: {describe_rates(summary)}.\n"
        f"{reached}; {summary['steps']:,} steps and {summary['wall_s']:.0f} s in all.\n"
        f"Saved in {run.path}; report.html there shows the run.\n\n{verdict(run).text()}"
    )
