"""One run in a single-core process of its own, so that no crash can reach the sweep."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

from beag_core.errors import BeagError

LOG = "log.txt"
_ONE_CORE = dict.fromkeys(("BEAG_CORES", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


def train_in_process(folder: Path, source: list[Path], stop: threading.Event | None = None) -> None:
    """Train `folder` with the packages in `source`, or raise BeagError with the cause."""
    paths = [*(str(package.parent) for package in source), os.environ.get("PYTHONPATH", "")]
    with (
        (folder / LOG).open("ab") as log,
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(folder)],
            env=os.environ | _ONE_CORE | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
        ) as process,
    ):
        stop = stop or threading.Event()
        while process.poll() is None and not stop.wait(0.05):
            pass
    if process.returncode < 0:
        raise BeagError(f"ended by {signal.Signals(-process.returncode).name}")
    if process.returncode:
        lines = (folder / LOG).read_text(errors="replace").splitlines()
        raise BeagError(lines[-1] if lines else f"exit code {process.returncode}")


def _stop_with_parent() -> None:
    """Our input closes when the sweep stops or dies, however it dies."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


def _main(folder: str) -> None:
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    from beag.sweep.kinds import train

    try:
        if not train(Path(folder)):
            sys.exit("stopped before the end")
    except BeagError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _main(sys.argv[1])
