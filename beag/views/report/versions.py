"""The software that made a run, noted when it ends, since a report may be drawn elsewhere."""

import platform
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version

from beag import __version__
from beag.run.folder import RunFolder
from beag_core.storage import load_json, save_json

VERSIONS = "versions.json"
_LIBRARIES = ("numpy", "scipy", "torch", "mujoco", "gymnasium", "onnx", "onnxruntime")


def save_versions(folder: RunFolder) -> None:
    found = {"beag": __version__, "python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(PackageNotFoundError):
            found[library] = version(library)
    save_json(folder.path / VERSIONS, "versions", found | {"system": platform.platform()})


def saved_versions(folder: RunFolder) -> dict[str, str]:
    path = folder.path / VERSIONS
    return load_json(path, "versions") if path.exists() else {}
