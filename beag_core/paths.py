"""Paths as users type them."""

import os
from pathlib import Path

from beag_core.errors import InputError


def user_path(name: str | Path, folder: Path | None = None) -> Path:
    """`name` with `~` expanded, starting at `folder`. It need not exist, but asking whether it
    does will not raise."""
    # Unlike pathlib's, this leaves a name such as `~draft.yaml` as it is, as a shell does.
    path = (folder or Path()) / os.path.expanduser(name)  # noqa: PTH111
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError as error:
        raise InputError(f"{str(path)[:300]}: {error.strerror}") from None
    except ValueError:
        raise InputError(f"{str(name)[:300]!r} is not a path; write folders with /") from None
    return path


def cache_folder() -> Path:
    """For files that beag can make again. It may not exist yet."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "beag"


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
