"""A corridor is blocked after training: the base gives up on it, and later tries it again.

    beag train base_office --out runs/office
    python examples/blocked_corridor.py runs/office [name:=value ...]

It runs the `deploy` launch against the simulated driver in real time, for a quarter of an hour.
"""

import sys
import time
from pathlib import Path

from beag.deploying.rehearsal import Rehearsal, rehearsal

# On either side of a crate in the office's west corridor.
SOUTH, NORTH = (0.0, -1.5), (0.0, 1.5)
CRATE = {"center": [0.0, 0.0], "size": [1.5, 0.3]}
MOST_TRIPS = 20


def trip(launch: Rehearsal, goal: tuple[float, float], what: str) -> float:
    """Returns the metres driven."""
    before, began = launch.record(), time.monotonic()
    outcome, after = launch.remote.goto(*goal), launch.record()
    metres, seconds = after["metres"] - before["metres"], time.monotonic() - began
    figures = f"{metres:.1f} m, {seconds:.0f} s, {after['contacts']} contacts"
    print(f"{what}: {outcome.state}, {figures}", flush=True)
    if not outcome:
        sys.exit(outcome.reason)
    return float(metres)


def main(run: str, *arguments: str) -> None:
    with rehearsal(Path(run), ["speed:=1", *arguments]) as launch:
        launch.enable()
        trip(launch, SOUTH, "to the start")
        direct = trip(launch, NORTH, "open, north")
        launch.cause(obstacle=CRATE)
        trip(launch, SOUTH, "blocked, south")
        trip(launch, NORTH, "blocked, north")
        trip(launch, SOUTH, "blocked, south again")
        launch.cause(clear=True)
        for number in range(MOST_TRIPS):
            if trip(launch, (NORTH, SOUTH)[number % 2], "cleared") < 1.5 * direct:
                return
        sys.exit("it never used the corridor again")


if __name__ == "__main__":
    main(*sys.argv[1:])
