"""A run's record of its own files, by which damaged and foreign ones are refused.

A file's checksum is recorded before the file is written, and those of the run's earlier policies
and grids are kept. So the record covers the folder at whatever moment a process is killed.
"""

import fcntl
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path, PurePath

from pydantic import BaseModel

from beag.run.folder import CONFIG
from beag_core.errors import InputError
from beag_core.storage import load_json, read_bytes, save_json, writing
from beag_core.yaml_io import parse_yaml

CHECKSUMS = "checksums.json"
TASK, SPEC, POLICY, GRID = "task.yaml", "robot.json", "policy.onnx", "grid.npz"
INITIAL_POLICY = "initial_policy.npz"
LEARNED = (POLICY, GRID)
_TASK_FOLDERS = ("model", "map", "code")


class _Record(BaseModel):
    identity: str
    files: dict[str, list[str]]


class Checksums:
    """Files are named by their path within the run's folder, so it can be copied and renamed."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._path = folder, folder / CHECKSUMS

    def exist(self) -> bool:
        return self._path.exists()

    def discard(self) -> None:
        with writing(self._path):
            self._path.unlink(missing_ok=True)

    def identity(self) -> str:
        """Tells this run from others, and stays the same when files are accepted."""
        return self._load().identity if self.exist() else self._stored(GRID)

    def has(self, name: str, file: Path | None = None) -> bool:
        """Whether `file`, by default the folder's own, was recorded under `name`."""
        # Read first: while training, the record may be ahead of the file, but never behind.
        found = _checksum(name, read_bytes(file or self._folder / name))
        return self.exist() and found in self._load().files.get(name, [])

    def task_files(self) -> list[str]:
        """The run's models, maps and code."""
        if not self.exist():
            return self._files_in_task_folders()
        paths = map(PurePath, self._load().files)
        return [str(path) for path in paths if str(path.parent) in _TASK_FOLDERS]

    def expect(self, contents: Mapping[str, bytes]) -> None:
        """Record files, by name, that are about to be written."""
        with self._editing() as files:
            for name, content in contents.items():
                _note(files, name, _checksum(name, content))

    def record(self, *names: str) -> None:
        """Take files as they now are for the run's own. One that is gone is forgotten."""
        with self._editing() as files:
            added = set(self._files_in_task_folders()) - set(files) if TASK in names else ()
            for name in (*names, *sorted(added)):
                if (self._folder / name).exists():
                    _note(files, name, self._stored(name))
                else:
                    files.pop(name, None)

    @contextmanager
    def _editing(self) -> Iterator[dict[str, list[str]]]:
        # Export may record while training does. A run's config.yaml stays put, so it is the lock.
        with writing(self._path), (self._folder / CONFIG).open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            record = self._load() if self.exist() else self._first_record()
            yield record.files
            record.identity = record.identity or _checksum("", repr(record.files).encode())
            save_json(self._path, "checksums", record.model_dump())

    def _first_record(self) -> _Record:
        names = [CONFIG, TASK, SPEC, INITIAL_POLICY, *LEARNED, *self._files_in_task_folders()]
        files = {name: [self._stored(name)] for name in names if (self._folder / name).exists()}
        for name in files.keys() & LEARNED:  # the copies that a resumed training goes back to
            for copy in self._folder.glob(f"checkpoint/[0-9]*/{name}"):
                _note(files, name, _checksum(name, read_bytes(copy)))
        return _Record(identity=self.identity() if GRID in files else "", files=files)

    def _stored(self, name: str) -> str:
        return _checksum(name, read_bytes(self._folder / name))

    def _files_in_task_folders(self) -> list[str]:
        found = (path for name in _TASK_FOLDERS for path in (self._folder / name).glob("[!.]*"))
        return sorted(str(path.relative_to(self._folder)) for path in found if path.is_file())

    def _load(self) -> _Record:
        try:
            return _Record.model_validate(load_json(self._path, "checksums"))
        except ValueError:
            raise InputError(f"{self._path} is damaged or not a beag checksums file") from None


def _note(files: dict[str, list[str]], name: str, checksum: str) -> None:
    earlier = files.get(name, []) if name in LEARNED else []
    files[name] = list(dict.fromkeys([*earlier, checksum]))


def _checksum(name: str, content: bytes) -> str:
    """Line ends do not count in text, nor do comments and layout in YAML."""
    if name.endswith(".yaml"):
        with suppress(InputError):
            content = repr(parse_yaml(content, name)).encode()
    elif name.endswith((".json", ".urdf", ".py")):
        content = content.replace(b"\r\n", b"\n")
    return sha256(content).hexdigest()


def refusal(folder: Path, name: str | Path, cause: str) -> InputError:
    return InputError(
        f"{folder / name} is damaged, edited or from another run: {cause}. Copy it again from the "
        f"original. If you changed it on purpose, run: beag accept "
        f"{shlex.join([str(folder), str(name)])}"
    )
