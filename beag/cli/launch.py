from typing import Annotated

import typer
from typer import Argument, Option


def launch(
    name: Annotated[str, Argument(help="sim_train, sim_run, deploy or planner.")],
    arguments: Annotated[list[str] | None, Argument(help="name:=value ...")] = None,
    show_args: Annotated[
        bool, Option("--show-args", "-s", help="List the launch's arguments.")
    ] = False,
) -> None:
    """Start a launch's ROS 2 nodes, as `ros2 launch beag NAME.launch.py` does."""
    from beag.launching import launcher
    from beag.launching.arguments import argument_table
    from beag.launching.table import find_launch

    if not show_args:
        raise typer.Exit(launcher.launch(name, arguments or []))
    for argument, (default, description) in argument_table(find_launch(name)).items():
        print(f"{argument}:={default}\n    {description}")


def register(app: typer.Typer) -> None:
    app.command()(launch)
