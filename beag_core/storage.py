"""Versioned files that are written atomically and load without running anything."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np

from beag_core.errors import BeagError, InputError
from beag_core.migrations import STEPS

State = dict[str, Any]
"""Nested string-keyed dicts whose leaves are numpy arrays or JSON values."""

_HEADER = "__header__"


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report a full disk or a read-only folder, met while writing `path`, as one message."""
    try:
        yield
    except OSError as error:
        cause = error.strerror or "it may be full or read-only"  # shutil's errors have none
        raise BeagError(f"cannot write {path}: {cause}") from None


@contextmanager
def atomic_write(path: Path) -> Iterator[IO[bytes]]:
    """Write to a sibling and rename it, so `path` is always either old or whole."""
    draft = path.with_name(f".{path.name}.partial")
    try:
        with writing(path):
            draft.unlink(missing_ok=True)  # in a stranger's folder it may link to any other file
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise


def write_bytes(path: Path, content: bytes) -> None:
    with atomic_write(path) as file:
        file.write(content)


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def stamp(kind: str) -> dict[str, Any]:
    """The keys that mark a stored file as ours."""
    return {"kind": f"beag.{kind}", "format": 1 + len(STEPS.get(kind, []))}


def unstamp(content: Any, kind: str, source: object) -> dict[str, Any]:
    """Refuse a foreign or newer file by name; return its content, in today's format, unstamped."""
    stored = _format_of(content, kind, source)
    rest = {key: value for key, value in content.items() if key not in ("kind", "format")}
    return _migrated(rest, kind, stored, source)


def _format_of(content: Any, kind: str, source: object) -> int:
    if not isinstance(content, dict) or content.get("kind") != f"beag.{kind}":
        raise InputError(f"{source} is not a beag {kind} file")
    if type(stored := content.get("format")) is not int or stored < 1:
        raise InputError(f"{source} is damaged: it does not say which format it has")
    if stored > (newest := stamp(kind)["format"]):
        raise InputError(
            f"{source} has format {stored}, but this beag reads up to format {newest}; upgrade beag"
        )
    return stored


def _migrated(content: dict[str, Any], kind: str, stored: int, source: object) -> dict[str, Any]:
    try:
        for step in STEPS.get(kind, [])[stored - 1 :]:
            content = step(content)
    except (LookupError, TypeError, ValueError, AttributeError):
        raise InputError(f"{source} is damaged: it is no {kind} file of format {stored}") from None
    return content


def save_json(path: Path, kind: str, content: dict[str, Any]) -> None:
    write_bytes(path, (json.dumps(stamp(kind) | content, indent=2) + "\n").encode())


def load_json(path: Path, kind: str) -> dict[str, Any]:
    try:
        return unstamp(json.loads(read_bytes(path)), kind, path)
    except (ValueError, RecursionError):
        raise InputError(f"{path} is damaged or not a beag {kind} file") from None


def write_state(file: IO[bytes], kind: str, state: State) -> None:
    """Write `state` as an .npz archive: its arrays, and one JSON header for the rest."""
    arrays: dict[str, Any] = {}

    def set_aside(value: np.ndarray | np.generic) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        name = f"array{len(arrays)}"
        arrays[name] = value
        return {"__array__": name}

    header = json.dumps(stamp(kind) | {"state": state}, default=set_aside)
    arrays[_HEADER] = np.frombuffer(header.encode(), np.uint8)
    np.savez(file, **arrays)


def read_state(file: IO[bytes], kind: str, source: object, migrate: bool = True) -> State:
    try:
        with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            header = json.loads(
                archive[_HEADER].tobytes(),
                object_hook=lambda item: (
                    archive[item["__array__"]] if "__array__" in item else item
                ),
            )
    except Exception:  # zipfile, zlib, numpy and json each fail in several ways
        raise InputError(f"{source} is damaged or not a beag {kind} file") from None
    stored = _format_of(header, kind, source)
    if not isinstance(state := header.get("state"), dict):
        raise InputError(f"{source} is damaged: it holds no {kind}")
    return _migrated(state, kind, stored, source) if migrate else state


def save_state(path: Path, kind: str, state: State) -> None:
    with atomic_write(path) as file:
        write_state(file, kind, state)


def load_state(path: Path, kind: str, migrate: bool = True) -> State:
    try:
        with path.open("rb") as file:
            return read_state(file, kind, path, migrate)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


@contextmanager
def fitting(source: object) -> Iterator[None]:
    """Round code that takes in what `source` held: refuse by name content that does not fit."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, RuntimeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{source} does not fit this run: {cause}") from None


def restore_from(path: Path, kind: str, restore: Callable[[State], None]) -> None:
    """Hand a stored state to `restore`, and refuse by name one that does not fit it."""
    state = load_state(path, kind)
    with fitting(path):
        restore(state)


def make_folder(path: Path) -> Path:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BeagError(f"cannot create {path}: {error.strerror}") from None
    return path
