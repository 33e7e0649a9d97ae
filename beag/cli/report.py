from itertools import count
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from beag_core.errors import InputError
from beag_core.paths import output_file, user_path

MOST_RUNS = 50


def report(
    folders: Annotated[list[Path], Argument(metavar="RUN...", help="Run folders.")],
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE.html",
            help="The page. [default: RUN/report.html, or a new comparison.html for several]",
        ),
    ] = None,
) -> None:
    """Draw a run's report again, or overlay several runs on one page."""
    from beag.run.folder import RunFolder
    from beag.views.report.files import REPORT, write_report
    from beag.views.report.page import report_page
    from beag.views.verdict import verdict
    from beag_core.storage import write_bytes

    runs = [RunFolder(path) for path in dict.fromkeys(user_path(one).resolve() for one in folders)]
    if len(runs) > MOST_RUNS:
        raise InputError(f"{len(runs)} runs are past the limit of {MOST_RUNS} on one page")
    if out is None and len(runs) == 1:
        write_report(runs[0])
        print(verdict(runs[0]).text(), f"Wrote {runs[0].path / REPORT}", sep="\n")
        return
    out = output_file("--out", out or _free_name(), ".html")
    done = "Replaced" if out.exists() else "Wrote"
    write_bytes(out, report_page(runs, out.parent))
    for run in runs:
        print(f"{run.path}: {verdict(run).headline}")
    print(f"{done} {out}")


def _free_name() -> Path:
    names = (Path("comparison.html" if n == 1 else f"comparison_{n}.html") for n in count(1))
    return next(name for name in names if not name.exists())


def register(app: typer.Typer) -> None:
    app.command()(report)
