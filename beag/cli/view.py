import signal
from contextlib import closing, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from beag.views.viewer import DEFAULT_PORT, require_viser
from beag_core import SIM_NAMESPACE
from beag_core.errors import InputError


def view(
    folder: Annotated[
        Path | None,
        Argument(metavar="[RUN]", help="A run to replay, without ROS. [default: watch a launch]"),
    ] = None,
    namespace: Annotated[str, Option(help="Of the launch to watch; / for none.")] = SIM_NAMESPACE,
    port: Annotated[
        int, Option(min=0, max=65_535, help="On 127.0.0.1. If it is taken, the next free one.")
    ] = DEFAULT_PORT,
    hardware_goals: Annotated[
        bool, Option("--hardware-goals", help="Let the page enable and move a real robot.")
    ] = False,
) -> None:
    """Watch a running launch, or replay a saved run, in a browser."""
    require_viser()
    if folder is None and find_spec("rclpy") is None:
        raise InputError(
            "watching a launch needs ROS 2 or beag's ros extra; to replay a run, give its folder"
        )

    def announce(url: str) -> None:
        print(f"Open {url} in a browser; Ctrl-C stops.", flush=True)

    # A shell script starts its background jobs with SIGINT ignored.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        if folder is None:
            from beag.views.viewer.live import watch

            watch(namespace, port, hardware_goals, announce)
        else:
            from beag.run import Run
            from beag.views.viewer.replay import Playback

            replay = Playback(Run(folder), port)
            announce(replay.page.url)
            with closing(replay.page):
                replay.serve()


def register(app: typer.Typer) -> None:
    app.command()(view)
