"""Where ROS packages are, with or without a ROS installation, and xacro on top of that."""

import os
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from beag_core.errors import InputError, unknown
from beag_core.paths import user_path


@dataclass(frozen=True)
class FileFinder:
    """Resolves the file names in a description that lies in `folder`."""

    folder: Path
    packages: Mapping[str, Path] = field(default_factory=dict)

    def file(self, name: str) -> Path:
        if name.startswith("package://"):
            package, _, rest = name.removeprefix("package://").partition("/")
            return user_path(self.package(package) / rest)
        return user_path(name.removeprefix("file://"), self.folder)

    def package(self, name: str) -> Path:
        for candidate in self._candidates(name):
            if os.path.isdir(candidate):  # noqa: PTH112 - pathlib raises where it may not look
                return candidate
        raise InputError(
            f"cannot find the package '{name}'; source its workspace, or say where it is "
            f"with packages: {{{name}: FOLDER}}"
        )

    def _candidates(self, name: str) -> Iterator[Path]:
        if name in self.packages:
            yield self.packages[name]
            return
        folder = self.folder.resolve()
        around = [folder, *folder.parents]
        yield from (above for above in around if name in (above.name, _package_name(above)))
        # Not through ament_index_python, which an install without ROS lacks.
        for prefix in filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)):
            yield Path(prefix, "share", name)
        yield from (above / name for above in around[:4])  # a neighbour in the workspace
        # Where wheels such as example-robot-data put theirs.
        yield from (Path(entry, "cmeel.prefix", "share", name) for entry in sys.path)


def expand_xacro(path: Path, arguments: Mapping[str, str], finder: FileFinder) -> str:
    """The URDF text of a xacro file. Xacro evaluates Python expressions: trust the file."""
    import xacro
    import xacro.substitution_args

    mappings = _Arguments(arguments)
    # Xacro asks the ament index for `$(find ...)` and has no hook for another answer.
    asks_ament = xacro.substitution_args._eval_find
    xacro.substitution_args._eval_find = lambda name: str(finder.package(name))
    try:
        text: str = xacro.process_file(str(path), mappings=mappings).toxml()
    except Exception as error:  # whatever the file's own expressions raise
        raise InputError(f"xacro failed: {error}; check the file and its args") from None
    finally:
        xacro.substitution_args._eval_find = asks_ament
    if unused := arguments.keys() - mappings.used:
        raise InputError(f"args: {unknown('argument', min(unused), mappings.used)}")
    return text


class _Arguments(dict[str, str]):
    """Notes which arguments xacro asks about, since it ignores a misspelt one."""

    def __init__(self, arguments: Mapping[str, str]) -> None:
        super().__init__(arguments)
        self.used: set[str] = set()

    def __contains__(self, name: object) -> bool:
        self.used.add(str(name))
        return super().__contains__(name)

    def __getitem__(self, name: str) -> str:
        self.used.add(name)
        return super().__getitem__(name)


def _package_name(folder: Path) -> str | None:
    try:
        return ElementTree.parse(folder / "package.xml").findtext("name", "").strip()
    except (OSError, ElementTree.ParseError):
        return None
