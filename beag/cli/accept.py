from pathlib import Path
from typing import Annotated

import typer
from typer import Argument


def accept(
    folder: Annotated[Path, Argument(metavar="RUN", help="A run folder.")],
    files: Annotated[list[Path], Argument(metavar="FILE...", help="As named within the run.")],
) -> None:
    """Take files that you changed on purpose as a run's own, if they still fit it."""
    from beag.run import Run

    run = Run(folder)
    print(f"Accepted {', '.join(run.accept(files))} in {run.path}")


def register(app: typer.Typer) -> None:
    app.command()(accept)
