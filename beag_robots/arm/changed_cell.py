"""A work cell that has changed since training."""

import logging
from hashlib import sha256
from pathlib import Path

import numpy as np

from beag_core.errors import InputError, under
from beag_core.settings import validate
from beag_core.yaml_io import load_yaml
from beag_robots.arm.options import ArmOptions
from beag_robots.arm.reading import read_description
from beag_robots.arm.setup import ArmSetup
from beag_robots.description.tree import Description
from beag_robots.description.urdf import write_urdf
from beag_robots.task import Task, World

_TASK_KEYS = {"world", "tool_axis", "tool_axis_tolerance", "poses"}
_ROBOT_KEYS = {
    *("attached", "payload", "tool_offset", "tool_rpy", "mount"),
    *("clearance", "ignore_collisions", "joint_limits"),
}


def in_cell(arm: ArmSetup, path: Path) -> ArmSetup:
    """`path` is a task file, or its `world` alone. What it leaves out stays as in the run.

    Each key is obeyed, or must be as it was in training, or only ever mattered to training.
    """
    content = load_yaml(path)
    if content.keys() & World.model_fields.keys():
        content = {"world": content}
    if content.get("world") is None:  # also a file that was cut off right after the key
        raise InputError(f"cell: {path}: it has no world; for a bare table write 'boxes: []'")
    source, folder = f"cell: {path}", path.parent
    given = validate(Task, {"name": "", "robot": {}} | content, source, folder)
    unnamed = {} if given.robot.keys() & {"name", "urdf", "mjcf"} else {"name": "ur5e"}
    robot = validate(ArmOptions, unnamed | given.robot, f"{source}: robot", folder)
    with under(source):
        for key, same in _as_trained(arm, given, robot, folder).items():
            if not same:
                raise InputError(
                    f"{key}: it differs from the run's, and only training can change it; "
                    "leave it out, or train on this file"
                )
        obeyed = {key: getattr(given, key) for key in _TASK_KEYS & content.keys()}
        tooling = {key: getattr(robot, key) for key in _ROBOT_KEYS & given.robot.keys()}
        task = arm.task.model_copy(update=obeyed)
        return arm.with_task(task, arm.options.model_copy(update=tooling))


def _as_trained(arm: ArmSetup, task: Task, robot: ArmOptions, folder: Path) -> dict[str, bool]:
    """Whether each key that the file gives, and that cannot be obeyed, agrees with the run."""
    known = {
        "tool": arm.rig.chain.tool,
        "max_speed": arm.options.max_speed,
        "max_acceleration": arm.options.max_acceleration,
    }
    same = {key: getattr(robot, key) in (None, known[key]) for key in known.keys() & task.robot}
    if robot.mount and not arm.options.mount:  # goals would be in another frame
        same["mount"] = False
    if robot.home is not None:
        home = robot.home
        values = [home.get(name, np.inf) for name in arm.joints] if isinstance(home, dict) else home
        same["home"] = len(values) == len(arm.home) and np.allclose(values, arm.home, atol=1e-3)
    if source := next((key for key in ("urdf", "mjcf", "name") if task.robot.get(key)), None):
        try:
            same[source] = _digest(read_description(robot, folder)) == _digest(arm.description)
        except InputError as error:  # a robot's computer often has only the run and this file
            logging.getLogger(__name__).warning("cell: %s; the run's own arm is used", error)
    same = {f"robot.{key}": agrees for key, agrees in same.items()}
    if task.goal_box is not None:
        same["goal_box"] = task.goal_box == arm.task.goal_box
    return same | {"start": task.start is None}


def _digest(description: Description) -> str:
    """The same for a description and for what a run keeps of it."""
    links = list(description.links.values())
    return write_urdf(Description("", links), lambda points: sha256(points.tobytes()).hexdigest())
