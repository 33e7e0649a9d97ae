"""The table of robots. A new robot is one module and one line here."""

from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from beag_core.errors import InputError, under, unknown
from beag_robots.task import load_task
from beag_sim.task import find_task

if TYPE_CHECKING:
    from beag_sim.robots.base import Robot

# Imported on use, so listing tasks or reading settings does not load MuJoCo.
BY_NAME = {
    "ant": "beag_sim.robots.ant:Ant",
    "reacher3d": "beag_sim.robots.reacher:Reacher",
    "ur5e": "beag_sim.robots.arm:Arm",
    "diff_drive": "beag_sim.robots.diff_drive:DiffDrive",
}
BY_KEY = {
    "urdf": "beag_sim.robots.arm:Arm",
    "mjcf": "beag_sim.robots.arm:Arm",
    "gym": "beag_sim.robots.gym_robot:GymRobot",
}


def load_robot(name_or_path: str | Path, changes: dict[str, Any] | None = None) -> "Robot":
    """The robot of a task, in its world. Any fault in the task is an InputError naming it."""
    path = find_task(name_or_path)
    task = load_task(path, changes)
    with under(path):
        robot: Robot = resolve_name(_entry(task.robot))(task, path.parent)
    return robot


def _entry(options: dict[str, Any]) -> str:
    for key, entry in BY_KEY.items():
        if key in options:
            return entry
    if "name" not in options:
        raise InputError(f"robot: needs one of the keys name, {', '.join(BY_KEY)}")
    if str(options["name"]) not in BY_NAME:
        raise InputError(f"robot: {unknown('robot', options['name'], BY_NAME)}")
    return BY_NAME[options["name"]]
