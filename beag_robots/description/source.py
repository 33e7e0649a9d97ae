"""The keys under `robot:` that say where a description is, and a run's copy of its meshes."""

from hashlib import sha256
from pathlib import Path
from typing import Any, Self

from pydantic import field_validator, model_validator

from beag_core.errors import InputError
from beag_core.settings import RelativePath, Settings
from beag_core.storage import make_folder, read_bytes, write_bytes
from beag_robots.description.packages import FileFinder, expand_xacro

SOURCE_KEYS = {"urdf", "mjcf", "args", "packages"}


class Source(Settings):
    urdf: str | None = None
    """A URDF or xacro file, as a path or a `package://` address."""
    mjcf: str | None = None
    """An MJCF file."""
    args: dict[str, str] = {}
    """Xacro arguments."""
    packages: dict[str, RelativePath] = {}
    """Folders of packages that are neither around the file nor in a sourced workspace."""

    @field_validator("args", mode="before")
    @classmethod
    def _as_text(cls, args: Any) -> Any:
        if not isinstance(args, dict):
            return args
        return {
            name: str(value).lower() if isinstance(value, bool) else str(value)
            for name, value in args.items()
            if value is not None
        }

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.urdf is not None and self.mjcf is not None:
            raise ValueError("give either urdf or mjcf, not both")
        if self.urdf is None and self.mjcf is None and not self.is_built_in():
            raise ValueError("needs the path of a file as urdf or mjcf")
        if self.args and not (self.urdf or "").endswith(".xacro"):
            raise ValueError("args are for a urdf whose name ends in .xacro")
        return self

    def is_built_in(self) -> bool:
        return False

    def find(self, name: str, folder: Path) -> Path:
        """The file `name`, as written in a task file in `folder`."""
        path = FileFinder(folder, self.packages).file(name)
        if not path.is_file():
            raise InputError("no such file; paths start at the task file's folder")
        return path

    def urdf_text(self, path: Path) -> tuple[str | bytes, FileFinder]:
        """What `read_urdf` takes, from a URDF or xacro file."""
        finder = FileFinder(path.parent, self.packages)
        is_xacro = (self.urdf or "").endswith(".xacro")
        return expand_xacro(path, self.args, finder) if is_xacro else read_bytes(path), finder


def keep_mesh(run: Path, content: bytes, suffix: str = ".stl") -> str:
    """Write it into the run's `model/`, named by its checksum. Returns that name."""
    name = sha256(content).hexdigest()[:16] + suffix
    write_bytes(make_folder(run / "model") / name, content)
    return name
