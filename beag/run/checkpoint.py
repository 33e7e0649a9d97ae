"""Checkpoints: each part saves into a new folder, and a manifest renamed last commits them all."""

import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from beag_core.errors import InputError
from beag_core.parts import Stateful
from beag_core.storage import (
    State,
    load_json,
    load_state,
    make_folder,
    restore_from,
    save_json,
    save_state,
)

CHECKPOINT_SECONDS = 10.0


@contextmanager
def stop_on_signals(stop: threading.Event) -> Iterator[threading.Event]:
    """Ctrl-C and SIGTERM only set `stop`, so that a run can save before it ends."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()
    previous = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def save_part(folder: Path, name: str, part: Stateful) -> None:
    save_state(folder / f"{name}.npz", f"{name}_checkpoint", part.state())


def restore_part(folder: Path, name: str, part: Stateful) -> None:
    restore_from(folder / f"{name}.npz", f"{name}_checkpoint", part.restore)


class Checkpoints:
    def __init__(self, run_path: Path) -> None:
        self._root = run_path / "checkpoint"
        self._manifest = self._root / "manifest.json"

    def latest(self) -> tuple[Path, dict[str, Any]] | None:
        """The committed folder and the coach's record of that moment, if there is one."""
        if not self._manifest.exists():
            return None
        manifest = load_json(self._manifest, "checkpoint")
        if type(manifest.get("serial")) is not int or not isinstance(manifest.get("record"), dict):
            raise InputError(f"{self._manifest} is damaged")
        return self._root / str(manifest["serial"]), manifest["record"]

    def part(self, name: str) -> State:
        if (latest := self.latest()) is None:
            raise InputError(f"{self._root.parent} has no checkpoint")
        return load_state(latest[0] / f"{name}.npz", f"{name}_checkpoint")

    @contextmanager
    def saving(self, record: dict[str, Any]) -> Iterator[Path]:
        """Yield a folder to fill. Until the block ends well, the previous checkpoint stands."""
        latest = self.latest()
        folder = self._root / str(int(latest[0].name) + 1 if latest else 1)
        shutil.rmtree(folder, ignore_errors=True)
        make_folder(folder)
        try:
            yield folder
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        save_json(self._manifest, "checkpoint", {"serial": int(folder.name), "record": record})
        for older in self._root.iterdir():
            if older.name.isdecimal() and older != folder:
                shutil.rmtree(older, ignore_errors=True)
