"""The code that a sweep's runs use: copied once, so edits cannot reach a sweep under way."""

import hashlib
import shutil
from importlib import resources
from pathlib import Path

PACKAGES = (
    "beag",
    "beag_core",
    "beag_planner",
    "beag_policy",
    "beag_robots",
    "beag_sim",
    "beag_studies",
)


def package_folders() -> list[Path]:
    return [Path(str(resources.files(name))) for name in PACKAGES]


def copy_source(destination: Path) -> list[Path]:
    return [shutil.copytree(folder, destination / folder.name) for folder in package_folders()]


def digest(*folders: Path) -> str:
    """A hash of the names and contents of all files in `folders`, bytecode aside."""
    total = hashlib.sha256()
    for folder in folders:
        for path in sorted(folder.rglob("*")):
            name = path.relative_to(folder)
            if path.is_file() and "__pycache__" not in name.parts:
                total.update(name.as_posix().encode() + hashlib.sha256(path.read_bytes()).digest())
    return total.hexdigest()
