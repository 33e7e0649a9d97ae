"""A run's folder that knows its own files, by their checksums."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from beag.run import first_format
from beag.run.checksums import CHECKSUMS, LEARNED, Checksums, refusal
from beag.run.folder import RunFolder
from beag_core.errors import InputError
from beag_core.storage import State, read_bytes, write_bytes


class VerifiedFolder(RunFolder):
    """Each file is verified as it is read: that it is whole, and this run's own."""

    def __init__(self, path: Path | str) -> None:
        super().__init__(path)
        self.checksums = Checksums(self.path)
        self._accepting: Iterable[str] = ()

    def require_adapted_grid(self, file: Path, state: State) -> None:
        """Refuse the `state` of a live planner's grid `file` unless it grew from this run's."""
        if "run" not in state:  # stored at format 1
            cause = first_format.adapted_grid_problem(self, file)
        else:
            cause = (
                None if state["run"] == self.checksums.identity() else "it grew from another grid"
            )
        if cause and not self.checksums.has(name := self._name_of(file.absolute())):
            raise refusal(self.path, name, f"{cause}, so give a new file as grid")

    def store(self, contents: Mapping[str, bytes]) -> None:
        """Write files, by name, as this run's own."""
        self.checksums.expect(contents)
        for name, content in contents.items():
            write_bytes(self.path / name, content)

    def keep(self, folder: Path, kept_before: bool = False) -> None:
        """Make the policy and grid in `folder` the run's."""
        for name in LEARNED if kept_before and self.checksums.exist() else ():
            if not self.checksums.has(name, folder / name):
                raise InputError(f"{folder / name} is damaged or from another run")
        self.store({name: read_bytes(folder / name) for name in LEARNED})

    def _name_of(self, file: Path) -> str:
        """The path from the run's folder, for a file named from there or from the working one."""
        if not (self.path / file).exists() and file.exists():
            file = file.absolute()
        path, folder = (self.path / file).parent.resolve() / file.name, self.path.resolve()
        return str(path.relative_to(folder) if path.is_relative_to(folder) else path)

    def _require(self, *names: str) -> None:
        if CHECKSUMS in self._accepting:
            return
        has_checksums = self.checksums.exist()
        if not has_checksums and self._stamped_settings.get("format") != 1:
            raise refusal(self.path, CHECKSUMS, "it is missing")
        for name in (name for name in names if name not in self._accepting):
            if not has_checksums:
                cause = first_format.problem(self, name)
            else:
                cause = None if self.checksums.has(name) else "this run did not store it"
            if cause:
                raise refusal(self.path, name, cause)
