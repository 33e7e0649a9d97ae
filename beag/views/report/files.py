"""The pictures and logs that a run leaves in its folder."""

import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from beag.run.folder import NAVIGATION, REPORT, RunFolder
from beag.views.report.versions import save_versions
from beag_core.storage import write_bytes

PICTURE = "grid.png"

Show = Callable[[dict[str, Any]], None]


def write_report(folder: RunFolder) -> None:
    """Write `report.html`, the TensorBoard log and, for a robot's run, `grid.png`."""
    from beag.views.history import History
    from beag.views.report.drawing import png
    from beag.views.report.page import report_page
    from beag.views.report.scenes import grid_figure
    from beag.views.report.tensorboard_log import update_tensorboard_log

    page = report_page([folder], folder.path)
    if folder.kind == NAVIGATION:
        write_bytes(folder.path / PICTURE, png(grid_figure(History(folder)), dpi=130))
    update_tensorboard_log(folder)
    write_bytes(folder.path / REPORT, page)


def document_run(folder: RunFolder) -> None:
    """At the end of any run: note the versions and write the report. This never fails the run."""
    with _never_fatal(folder):
        save_versions(folder)
        write_report(folder)


def logging_to_tensorboard(folder: RunFolder, show: Show) -> Show:
    """`show`, which also brings the log up to date after each of the coach's evaluations."""
    evaluating = False

    def show_and_log(figures: dict[str, Any]) -> None:
        nonlocal evaluating
        show(figures)
        if evaluating and figures["activity"] != "evaluating":
            with _never_fatal(folder):
                from beag.views.report.tensorboard_log import update_tensorboard_log

                update_tensorboard_log(folder)
        evaluating = figures["activity"] == "evaluating"

    return show_and_log


@contextmanager
def _never_fatal(folder: RunFolder) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        print(
            f"beag: could not draw or log the run ({type(error).__name__}: {error}). Nothing "
            f"learned is lost; try again with: beag report {shlex.quote(str(folder.path))}",
            file=sys.stderr,
        )
