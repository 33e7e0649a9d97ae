"""Python files that users name in their settings, as `file.py:Name`.

A run folder keeps a copy of such a file. Folders get passed around, so the copy is imported only
once the user has said that they trust that folder.
"""

import hashlib
import os
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Annotated, TypeVar

from pydantic import AfterValidator, ValidationInfo

from beag_core.errors import InputError, unknown
from beag_core.paths import user_path
from beag_core.program import finalise_at_exit
from beag_core.storage import make_folder, read_bytes, write_bytes

Base = TypeVar("Base")

TRUSTED = "BEAG_TRUST_CODE"
"""The environment variable that lists trusted run folders, one per line. Nodes inherit it."""


def split_reference(reference: str) -> tuple[Path, str]:
    file, _, name = reference.rpartition(":")
    return Path(file), name


def locate(reference: str, folder: Path) -> str:
    """`reference` with its file's path made absolute, starting at `folder`."""
    file, name = split_reference(reference)
    return f"{user_path(file, folder).absolute()}:{name}"


def class_beside_source(reference: str, info: ValidationInfo) -> str:
    file, name = split_reference(reference)
    if file.suffix != ".py" or not name.isidentifier():
        raise ValueError(f"write it as file.py:Class (got {reference[:60]})")
    return locate(reference, (info.context or {}).get("folder") or Path())


ClassReference = Annotated[str, AfterValidator(class_beside_source)]
"""`file.py:Class`, relative to the file that holds it; absolute once validated."""


def import_file(path: Path) -> ModuleType:
    """Run the file's source. Cached bytecode is ignored: it may differ from what the user read."""
    source = read_bytes(path)
    module = ModuleType(f"beag_user_{hashlib.sha256(source).hexdigest()[:12]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    finalise_at_exit()
    try:
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        raise InputError(f"{path}{''.join(lines[-1:])}: {type(error).__name__}: {error}") from None
    return module


def import_class(reference: str, base: type[Base]) -> type[Base]:
    file, name = split_reference(reference)
    classes = {
        key: value
        for key, value in vars(import_file(file)).items()
        if isinstance(value, type) and issubclass(value, base) and value is not base
    }
    if name not in classes:
        raise InputError(f"{file}: {unknown(f'subclass of {base.__name__}', name, classes)}")
    return classes[name]


def bundle_code(reference: str, folder: Path, stem: str) -> str:
    """Copy the file into a run's `folder`, and return the reference to the copy from there."""
    file, name = split_reference(reference)
    write_bytes(make_folder(folder / "code") / f"{stem}.py", read_bytes(file))
    return f"code/{stem}.py:{name}"


def trust(folder: Path) -> None:
    """Let this process, and those it starts, import the code that a run folder names."""
    if not is_trusted(folder):
        os.environ[TRUSTED] = f"{os.environ.get(TRUSTED, '')}\n{folder.resolve()}".strip()


def require_trust(folder: Path, code: str) -> None:
    if not is_trusted(folder):
        raise InputError(
            f"{folder} needs the code in {code}, which is never run unasked. If you trust it, add "
            f"--trust-code to beag train or beag eval; for any command, set {TRUSTED}={folder}"
        )


def is_trusted(folder: Path) -> bool:
    lines = filter(None, os.environ.get(TRUSTED, "").split("\n"))
    return folder.resolve() in [user_path(line).resolve() for line in lines]
