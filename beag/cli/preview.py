from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from beag_core.errors import InputError
from beag_core.paths import output_file


def preview(
    task: Annotated[str, Argument(metavar="TASK", help="A built-in task or a task file.")],
    out: Annotated[
        Path | None, Option(help="The PNG file to write. [default: NAME_preview.png]")
    ] = None,
) -> None:
    """Draw a task before training: the world, the robot, the goal box and some of its goals."""
    from beag.views.report.drawing import png
    from beag.views.report.preview import preview_figure
    from beag_core.storage import write_bytes
    from beag_sim.robots import load_robot
    from beag_sim.task import find_task

    path = output_file("--out", out or Path(f"{find_task(task).stem}_preview.png"), ".png")
    robot = load_robot(task)
    if robot.model is None:
        raise InputError(f"{task} has no MuJoCo model to draw")
    if derived := robot.describe():
        print(derived)
    write_bytes(path, png(preview_figure(robot)))
    print(f"Wrote {path}")


def register(app: typer.Typer) -> None:
    app.command()(preview)
