"""Checkpoints: each part saves into a new folder, and a manifest renamed last commits them all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from beag_core.errors import InputError
from beag_core.parts import Part
from beag_core.storage import (
    State,
    load_json,
    load_state,
    make_folder,
    restore_from,
    save_json,
    save_state,
)


def save_part(folder: Path, name: str, part: Part) -> None:
    save_state(folder / f"{name}.npz", f"{name}_checkpoint", part.state())


def restore_part(folder: Path, name: str, part: Part) -> None:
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
        if not isinstance(manifest.get("serial"), int) or "record" not in manifest:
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
                shutil.rmtree(older)
