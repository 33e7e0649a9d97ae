from typing import Annotated

import typer
from typer import Argument


def settings(
    task: Annotated[str, Argument(help="A built-in task or a YAML file.")] = "ant_u",
) -> None:
    """List every setting, with its meaning and its value for a task under both presets."""
    from beag.views.settings_page import settings_page

    print(settings_page(task))


def register(app: typer.Typer) -> None:
    app.command()(settings)
