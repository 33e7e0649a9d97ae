"""The `beag` command. Each module here adds its commands in `register(app)`.

Those modules import the heavy libraries inside their commands, which keeps `--help` instant.
"""

import os
import pkgutil
import sys
from importlib import import_module

import typer

from beag_core.errors import BeagError


def make_app() -> typer.Typer:
    app = typer.Typer(
        help="A navigation stack that learns where a robot can go.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}").register(app)
    return app


def main() -> None:
    # Our matrices are too small to share out; idle BLAS threads would only spin on other cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        make_app()(prog_name="beag")
    except BeagError as error:
        print(f"beag: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
