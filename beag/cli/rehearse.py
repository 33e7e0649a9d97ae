import json
import signal
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

_MUST_BE_ZERO = ("contacts", "unsafe_commands", "over_limit", "rejected", "aborts", "faults_missed")


def rehearse(
    run: Annotated[Path, Argument(help="A run folder of an arm or a base.")],
    arguments: Annotated[
        list[str] | None, Argument(help="name:=value ... for the deploy launch.")
    ] = None,
    goals: Annotated[int, Option(min=1, max=100_000, help="How many goals, or cycles.")] = 20,
    minutes: Annotated[
        float | None, Option(min=0.01, max=10_000, help="Go on for this long instead.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="Of the goals, the errors and the faults.")] = 0,
    scaling: Annotated[
        float | None, Option(min=1, max=100, help="Arms: the driver's speed slider, in percent.")
    ] = None,
    faults: Annotated[bool, Option("--faults", help="Also cancel, stop and break things.")] = False,
    program: Annotated[
        Path | None, Option(help="Instead of goals, run this file's cycle(robot, number).")
    ] = None,
) -> None:
    """Send random goals in a row to a simulated driver, through ROS and in real time.

    Prints the figures as JSON. Exits 1 after any contact, unsafe command or mishandled fault.
    """
    from beag.launching.live import find_run
    from beag_core.errors import BeagError, InputError
    from beag_ros import require_ros

    require_ros()
    from beag.ros import rehearsal
    from beag.ros.program import rehearse_program

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that its launch ends with it
    found, given = find_run(run), arguments or []
    shared: dict[str, Any] = {"minutes": minutes, "seed": seed}
    shared["note"] = lambda text: print(text, file=sys.stderr, flush=True)
    if program is None:
        figures = rehearsal.rehearse(
            found, given, goals=goals, scaling=scaling, faults=faults, **shared
        )
    elif faults or scaling is not None:
        raise InputError("--program goes with neither --faults nor --scaling")
    else:
        figures = rehearse_program(found, program, given, cycles=goals, **shared)
    print(json.dumps(figures, indent=2))
    if unsafe := [name for name in _MUST_BE_ZERO if figures.get(name)]:
        raise BeagError(f"the rehearsal was not safe: see {', '.join(unsafe)}")


def register(app: typer.Typer) -> None:
    app.command()(rehearse)
