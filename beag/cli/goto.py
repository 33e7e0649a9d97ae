import signal
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from beag_core import SIM_NAMESPACE
from beag_core.errors import BeagError, InputError
from beag_ros import require_ros

if TYPE_CHECKING:
    from beag_ros.goals.remote import Remote

Namespace = Annotated[
    str | None, Option(help="The launch's. [default: / or /beag_sim, whichever runs]")
]


def connect(namespace: str | None) -> "Remote":
    from beag.ros.driver_check import valid_namespace

    require_ros()
    from beag_ros.goals.remote import Remote

    return Remote(None if namespace is None else valid_namespace(namespace))


def goto(
    numbers: Annotated[
        list[float] | None,
        Argument(metavar="X Y [Z]", help="Metres; with --joints, one value for each joint."),
    ] = None,
    yaw: Annotated[float | None, Option(help="Radians about the vertical.")] = None,
    rpy: Annotated[
        tuple[float, float, float] | None, Option(help="An arm's roll, pitch and yaw, in radians.")
    ] = None,
    axis: Annotated[str | None, Option(help="Where an arm's tool points: down or up.")] = None,
    joints: Annotated[bool, Option("--joints", help="The numbers are joint values.")] = False,
    pose: Annotated[str | None, Option(help="A posture that the task names.")] = None,
    line: Annotated[bool, Option("--line", help="Move the tool in a straight line.")] = False,
    frame: Annotated[str, Option(help="The frame of the goal. [default: the run's]")] = "",
    tolerance: Annotated[float | None, Option(help="Metres within which it is reached.")] = None,
    angle_tolerance: Annotated[float | None, Option(help="The same, in radians.")] = None,
    plan_only: Annotated[
        bool, Option("--plan-only", help="Plan the way and show it, without moving.")
    ] = False,
    namespace: Namespace = None,
    enable: Annotated[bool, Option("--enable", help="Arm the robot first.")] = False,
    timeout: Annotated[
        float | None, Option(min=0, help="Cancel the goal after this many seconds.")
    ] = None,
) -> None:
    """Send a running launch a goal, and wait. Exits 0 on arrival. The goal ends if this does."""
    from beag_core.goals import Goal
    from beag_core.settings import validate

    keys: dict[str, Any] = {"joints" if joints else "position": numbers, "pose": pose, "line": line}
    keys |= {"yaw": yaw, "rpy": rpy, "axis": axis, "frame": frame, "plan_only": plan_only}
    keys |= {"tolerance": tolerance, "angle_tolerance": angle_tolerance}
    if not joints and pose is None and len(numbers or ()) not in (2, 3):
        raise InputError("give X Y and, for an arm, Z; or --joints and their values; or --pose")
    goal = validate(Goal, keys, "goal")  # before the robot is armed for it
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda caught, _: sys.exit(128 + caught))
    with connect(namespace) as remote:
        if enable:
            print(remote.enable(), flush=True)
        outcome = remote.goto(timeout=timeout, **goal.model_dump(exclude_defaults=True))
    if not outcome:
        error = InputError if outcome.state == "refused" else BeagError
        raise error(f"{outcome.state}: {outcome.reason}")
    note = f" ({outcome.reason})" if outcome.reason else ""
    print(f"{outcome.state}, {1000 * outcome.distance:.1f} mm from the goal{note}")


def enable(namespace: Namespace = None) -> None:
    """Check a deployed robot and arm it. It moves only on the next goal."""
    with connect(namespace) as remote:
        print(remote.enable())


def stop(namespace: Namespace = None) -> None:
    """Hold a deployed robot and disarm it. This is no emergency stop."""
    require_ros()
    from beag_ros.goals.remote import TwoLaunchesError

    try:
        remote, note = connect(namespace), ""
    except TwoLaunchesError:  # no time to ask which
        remote, note = connect("/"), f" in /; the rehearsal in {SIM_NAMESPACE} goes on"
    with remote:
        print(remote.stop() + note)


def register(app: typer.Typer) -> None:
    # So that a negative coordinate is not taken for an option.
    app.command(context_settings={"ignore_unknown_options": True})(goto)
    app.command()(enable)
    app.command()(stop)
