"""Loading a task's robot: one of ours by its name or keys, or the user's own class."""

from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from beag_core.errors import InputError, under, unknown
from beag_core.user_code import import_class
from beag_robots.kinds import LEGGED, all_kinds, find_kind
from beag_robots.task import Task, load_task
from beag_sim.task import find_task

if TYPE_CHECKING:
    from beag_sim.robots.base import Robot

# Imported on use, so listing tasks or reading settings does not load MuJoCo.
BY_NAME = {
    "ant": "beag_sim.robots.ant:Ant",
    "reacher3d": "beag_sim.robots.reacher:Reacher",
}


def load_robot(name_or_path: str | Path, changes: dict[str, Any] | None = None) -> "Robot":
    """The robot of a task, in its world. Any fault in the task is an InputError naming it."""
    path = find_task(name_or_path)
    task = load_task(path, changes)
    with under(path):
        if "class" in task.robot:
            return _own_robot(task, path.parent)
        robot: Robot = resolve_name(_entry(task.robot))(task, path.parent)
    return robot


def _own_robot(task: Task, folder: Path) -> "Robot":
    from beag_sim.robots.base import Robot

    options = dict(task.robot)
    with under("robot: class"):
        own: Any = import_class(options.pop("class"), Robot)
    # The class gets only its own options, so that a subclass of one of ours can check them.
    robot: Robot = own(task.model_copy(update={"robot": options}), folder)
    robot.allow_model_changes()
    robot.task = robot.task.model_copy(update={"robot": task.robot})
    return robot


def _entry(options: dict[str, Any]) -> str:
    if kind := find_kind(options):
        return kind.simulated
    if "gym" in options:
        return "beag_sim.robots.gym_robot:GymRobot"
    if options.get("kind") == LEGGED:
        return "beag_sim.robots.legged:Legged"
    kinds = all_kinds().values()
    if "name" not in options:
        keys = [key for kind in kinds for key in kind.robot_keys]
        raise InputError(f"robot: needs one of the keys name, {', '.join(keys)}, gym, class")
    if str(options["name"]) not in BY_NAME:
        names = [*BY_NAME, *(name for kind in kinds for name in kind.robot_names)]
        raise InputError(f"robot: {unknown('robot', options['name'], names)}")
    return BY_NAME[options["name"]]
