"""Files that a command is asked to write."""

from pathlib import Path

from beag_core.errors import InputError
from beag_core.paths import user_path


def output_file(option: str, path: Path, *suffixes: str) -> Path:
    """`path` with `~` expanded. One that will not do is refused now, not after the work."""
    path = user_path(path)
    if suffixes and path.suffix.lower() not in suffixes:
        raise InputError(f"{option} {path}: give a name ending in {' or '.join(suffixes)}")
    if not path.parent.is_dir():
        raise InputError(f"{option}: the folder {path.parent} does not exist")
    if path.is_dir():
        raise InputError(f"{option}: {path} is a folder; give a file's name")
    return path
