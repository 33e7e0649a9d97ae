from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from beag_core.errors import BeagError, InputError

if TYPE_CHECKING:
    from beag_ros.remote import Remote

Namespace = Annotated[
    str | None, Option(help="The launch's. [default: / or /beag_sim, whichever runs]")
]


def _remote(namespace: str | None) -> "Remote":
    from beag.deploying.driver_check import valid_namespace
    from beag_ros import require_ros

    require_ros()
    from beag_ros.remote import Remote

    return Remote(None if namespace is None else valid_namespace(namespace))


def goto(
    x: float,
    y: float,
    z: Annotated[float | None, Argument(help="For an arm.")] = None,
    frame: Annotated[str, Option(help="The frame of X Y Z. [default: the run's]")] = "",
    namespace: Namespace = None,
    enable: Annotated[bool, Option("--enable", help="Arm the robot first.")] = False,
    timeout: Annotated[
        float | None, Option(min=0, help="Cancel the goal after this many seconds.")
    ] = None,
) -> None:
    """Send a running launch a goal, and wait. Exits 0 on arrival. Ctrl-C cancels the goal."""
    with _remote(namespace) as remote:
        if enable:
            print(remote.enable(), flush=True)
        outcome = remote.goto(*([x, y] if z is None else [x, y, z]), frame=frame, timeout=timeout)
    if not outcome:
        error = InputError if outcome.state == "refused" else BeagError
        raise error(f"{outcome.state}: {outcome.reason}")
    note = f" ({outcome.reason})" if outcome.reason else ""
    print(f"arrived, {1000 * outcome.distance:.1f} mm from the goal{note}")


def enable(namespace: Namespace = None) -> None:
    """Check a deployed robot and arm it. It moves only on the next goal."""
    with _remote(namespace) as remote:
        print(remote.enable())


def stop(namespace: Namespace = None) -> None:
    """Hold a deployed robot and disarm it. This is no emergency stop."""
    with _remote(namespace) as remote:
        print(remote.stop())


def register(app: typer.Typer) -> None:
    # So that a negative coordinate is not taken for an option.
    app.command(context_settings={"ignore_unknown_options": True})(goto)
    app.command()(enable)
    app.command()(stop)
