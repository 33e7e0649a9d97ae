"""A run's folder: where each file lives, and the rule that none is ever overwritten."""

import fcntl
import itertools
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from beag_core.errors import InputError
from beag_core.paths import user_path
from beag_core.storage import load_json, read_bytes, save_json, stamp, unstamp, write_bytes, writing
from beag_core.yaml_io import dump_yaml, load_yaml

CONFIG, METRICS, SUMMARY = "config.yaml", "metrics.jsonl", "summary.json"
REPORT = "report.html"
NAVIGATION, ESCAPE_ROOM = "config", "escape_room"
"""The kinds of run, as the stamp in config.yaml names them."""


class RunFolder:
    """The files that every kind of run has."""

    def __init__(self, path: Path | str) -> None:
        self.path = user_path(path).absolute()

    @classmethod
    def create(cls, out: Path | str | None, name: str) -> Self:
        """Make `out`, which must be new or empty, or else the first free `runs/NAME[_2...]`."""
        try:
            return cls(_claim(user_path(out)) if out else _first_free(name))
        except OSError as error:
            raise InputError(f"cannot create {error.filename}: {error.strerror}") from None

    @classmethod
    def to_resume(cls, out: Path | str | None) -> Self | None:
        """The run in `out`, or None if it must start over because its settings were never saved."""
        if out is None:
            raise InputError("to resume, give the run's folder as out")
        return run if (run := cls(out)).has_settings() else None

    @classmethod
    @contextmanager
    def preparing(cls, out: Path | str | None, name: str, resume: bool) -> Iterator[Self]:
        """A locked folder to fill. Saving its settings comes last, and makes it a run."""
        # A run that ended while its folder was being made left an empty config.yaml.
        half_made = resume and out and (cls(out).path / CONFIG).exists()
        run = cls(out) if half_made and out else cls.create(out, name)
        with run.locked(), writing(run.path):
            if run.has_settings():
                raise InputError(f"{run.path} is in use by another run")
            yield run

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the folder's only writer. The lock ends with the process, however that ends."""
        with writing(self.path):
            descriptor = os.open(self.path, os.O_RDONLY)
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"{self.path} is in use by another run") from None
            yield
        finally:
            os.close(descriptor)

    def has_settings(self) -> bool:
        return (self.path / CONFIG).is_file() and (self.path / CONFIG).stat().st_size > 0

    def save_settings(self, settings: dict[str, Any], kind: str = NAVIGATION) -> None:
        write_bytes(self.path / CONFIG, settings_file(settings, kind))

    def settings(self) -> dict[str, Any]:
        return unstamp(self._stamped_settings, self.kind, self.path / CONFIG)

    @cached_property
    def kind(self) -> str:
        stamped = self._stamped_settings.get("kind")
        return ESCAPE_ROOM if stamped == stamp(ESCAPE_ROOM)["kind"] else NAVIGATION

    @property
    def _stamped_settings(self) -> dict[str, Any]:
        if not self.has_settings():
            raise InputError(f"{self.path} is not a run folder: it has no {CONFIG}")
        stored = load_yaml(self.path / CONFIG)
        # At format 1 both kinds had one stamp.
        if "graph" in stored and stored.get("format") == 1:
            stored["kind"] = stamp(ESCAPE_ROOM)["kind"]
        return stored

    def save_metrics(self, rows: list[dict[str, Any]]) -> None:
        write_bytes(self.path / METRICS, "".join(json.dumps(row) + "\n" for row in rows).encode())

    def metrics(self) -> list[dict[str, Any]]:
        path = self.path / METRICS
        lines = read_bytes(path).splitlines() if path.exists() else []
        with suppress(ValueError, RecursionError):
            rows = [json.loads(line) for line in lines]
            if all(isinstance(row, dict) and isinstance(row.get("steps"), int) for row in rows):
                return rows
        raise InputError(f"{path} is damaged")

    def save_summary(self, summary: dict[str, Any]) -> None:
        save_json(self.path / SUMMARY, "summary", summary)

    def summary(self) -> dict[str, Any]:
        """Empty until the run has ended or been interrupted."""
        return load_json(self.path / SUMMARY, "summary") if (self.path / SUMMARY).exists() else {}


def settings_file(settings: dict[str, Any], kind: str = NAVIGATION) -> bytes:
    return dump_yaml(stamp(kind) | settings).encode()


def _claim(path: Path) -> Path:
    path.mkdir(parents=True, exist_ok=True)
    try:
        if any(path.iterdir()):
            raise FileExistsError
        # Of two runs aimed at one empty folder, only one creates this.
        (path / CONFIG).touch(exist_ok=False)
    except FileExistsError:
        raise InputError(
            f"{path} already exists and is not empty; choose another folder, or resume it"
        ) from None
    return path


def _first_free(name: str) -> Path:
    stem = re.sub(r"[^\w.-]+", "_", name)[:100]
    for number in itertools.count(1):
        path = Path("runs") / (stem if number == 1 else f"{stem}_{number}")
        try:
            path.mkdir(parents=True)
        except FileExistsError:
            if Path("runs").is_dir():
                continue
            raise
        break
    return _claim(path)
