"""Finding a task by name. Built-in tasks are ordinary task files."""

from pathlib import Path

from beag_core.errors import InputError, unknown
from beag_core.paths import user_path
from beag_robots.task import Task

__all__ = ["DEFAULT_TASK", "Task", "built_in_tasks", "find_task"]

BUILT_IN_FOLDER = Path(__file__).parent / "tasks"
DEFAULT_TASK = "ant_u"


def built_in_tasks() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BUILT_IN_FOLDER.glob("*.yaml"))}


def find_task(name_or_path: str | Path, folder: Path | None = None) -> Path:
    """The file of a built-in task, or the user's own file, starting at `folder`."""
    built_in = built_in_tasks()
    if str(name_or_path) in built_in:
        return built_in[str(name_or_path)]
    path = user_path(name_or_path, folder)
    if not path.is_file() and not path.suffix:
        raise InputError(f"{unknown('task', name_or_path, built_in)}; or give a YAML file")
    return path
