"""A corridor is blocked after training: the base gives up on it, and later tries it again.

    beag train base_office --out runs/office
    python examples/blocked_corridor.py runs/office [name:=value ...]

It runs the `deploy` launch against the simulated driver, in real time. Failures are set to fade
with a half-life of one minute instead of ten.
"""

import sys
import tempfile
import time
from pathlib import Path

from beag.ros.rehearsal import rehearsal

# On either side of a crate in the office's west corridor.
SOUTH, NORTH = (0.0, -1.5), (0.0, 1.5)
CRATE = {"center": [0.0, 0.0], "size": [1.5, 0.3]}
PARAMETERS = "/**/planner: {ros__parameters: {memory_steps: 300}}"
MOST_TRIPS = 20


def main(run: str, *arguments: str) -> None:
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
        file.write(PARAMETERS)
        file.flush()
        with rehearsal(Path(run), ["speed:=1", f"params_file:={file.name}", *arguments]) as launch:
            launch.enable()

            def trip(goal: tuple[float, float], what: str) -> float:
                before, began = launch.record(), time.monotonic()
                outcome, after = launch.remote.goto(*goal), launch.record()
                metres = after["metres"] - before["metres"]
                print(
                    f"{what}: {outcome.state} after {metres:.1f} m and "
                    f"{time.monotonic() - began:.0f} s, {after['contacts']} contacts",
                    flush=True,
                )
                if not outcome:
                    sys.exit(outcome.reason)
                return float(metres)

            trip(SOUTH, "to the start")
            direct = trip(NORTH, "open")
            launch.cause(obstacle=CRATE)
            trip(SOUTH, "blocked")
            trip(NORTH, "blocked, back")
            trip(SOUTH, "blocked, again")
            launch.cause(clear=True)
            for number in range(MOST_TRIPS):
                if trip((NORTH, SOUTH)[number % 2], "cleared") < 1.5 * direct:
                    return
            sys.exit("it never used the corridor again")


if __name__ == "__main__":
    main(*sys.argv[1:])
