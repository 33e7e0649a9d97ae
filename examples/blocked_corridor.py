"""A corridor is blocked, first by a crate that the base sees, then by a kerb that it cannot see.

    beag train base_office --steps 0 --out runs/office
    python examples/blocked_corridor.py runs/office [name:=value ...]

It runs the `deploy` launch against the simulated driver in real time, for about five minutes.
"""

import sys
import time
from pathlib import Path

from beag.ros.rehearsal import Rehearsal, rehearsal

# On either side of a crate in the office's west corridor.
SOUTH, NORTH = (0.0, -1.5), (0.0, 1.5)
CRATE = {"center": [0.0, 0.0], "size": [1.5, 0.3]}
KERB = {"center": [0.0, 0.0], "size": [0.3, 0.2], "height": 0.05}
MOST_TRIPS = 8


def trip(launch: Rehearsal, goal: tuple[float, float], what: str) -> int:
    """Returns how often the base touched something."""
    before, began = launch.record(), time.monotonic()
    outcome, after = launch.remote.goto(*goal), launch.record()
    metres, seconds = after["metres"] - before["metres"], time.monotonic() - began
    contacts = after["contacts"] - before["contacts"]
    figures = f"{metres:.1f} m, {seconds:.0f} s, {contacts} contacts"
    print(f"{what}: {outcome.state}, {figures}", flush=True)
    if not outcome:
        sys.exit(outcome.reason)
    return int(contacts)


def main(run: str, *arguments: str) -> None:
    with rehearsal(Path(run), ["speed:=1", *arguments]) as launch:
        launch.enable()
        trip(launch, SOUTH, "to the start")
        trip(launch, NORTH, "open")
        launch.cause(obstacle=CRATE)
        trip(launch, SOUTH, "crate")
        launch.cause(clear=True)
        trip(launch, NORTH, "cleared")
        launch.cause(obstacle=KERB)
        for number in range(MOST_TRIPS):
            if not trip(launch, (SOUTH, NORTH)[number % 2], "kerb"):
                return
        sys.exit("it never learned to avoid the kerb")


if __name__ == "__main__":
    main(*sys.argv[1:])
