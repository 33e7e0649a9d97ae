"""The `beag` command. Each module here adds its commands in `register(app)`.

Those modules import the heavy libraries inside their commands, which keeps `--help` instant.
"""

import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from beag import __version__
from beag_core.ctrl_c import never_losing_ctrl_c
from beag_core.errors import INTERRUPTED, BeagError, InputError
from beag_core.program import tune_interpreter


def _show_version(asked: bool) -> None:
    if asked:
        print(f"beag {__version__}")
        raise typer.Exit


def _common(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """A navigation stack that learns where a robot can go."""


def make_app() -> typer.Typer:
    app = typer.Typer(
        callback=_common,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for module in pkgutil.iter_modules(__path__):
        if not module.name.startswith("_"):
            import_module(f"{__name__}.{module.name}").register(app)
    return app


def main() -> None:
    tune_interpreter()
    try:
        with never_losing_ctrl_c():
            make_app()(prog_name="beag")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BeagError as error:
        print(f"beag: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
    except ModuleNotFoundError as error:  # a robot's install leaves libraries out on purpose
        print(
            f"beag: this command needs {error.name}, which is not installed; see docs/install.md",
            file=sys.stderr,
        )
        sys.exit(InputError.exit_code)
