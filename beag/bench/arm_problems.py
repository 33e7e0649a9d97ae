"""Planning problems for an arm, such as MotionBenchMaker's, from a folder that the user names.

`problems.json` maps each name to `start` and `goal` postures and a `world` in a task's keys, with
no table. `robot.yaml` holds a task's `robot` keys; without it, the folder's only URDF is used.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from beag_core.errors import InputError, under
from beag_core.goals import Goal
from beag_core.settings import Settings, validate
from beag_core.storage import read_bytes
from beag_core.yaml_io import load_yaml
from beag_robots.arm.geometry.chain import TOOL
from beag_robots.arm.setup import ArmSetup
from beag_robots.task import Task

CLEARANCE = 0.004
"""Metres, as MotionBenchMaker's problems are usually solved."""

_PANDA_HAND = "panda_hand"


class _Entry(Settings):
    start: list[float]
    goal: list[float]
    world: dict[str, Any]


@dataclass(frozen=True)
class Problem:
    name: str
    task: Task  # whose home is the start
    arm: ArmSetup
    start: np.ndarray  # [n]
    goal: np.ndarray  # [n]

    @property
    def family(self) -> str:
        return self.name.rstrip("_0123456789")

    def joint_goal(self) -> Goal:
        return Goal(joints=self.goal.tolist())

    def pose_goal(self) -> Goal:
        """The tool's pose at the goal posture."""
        pose = self.arm.kinematics().frame(TOOL, self.goal)
        quaternion = Rotation.from_matrix(pose[:3, :3]).as_quat().tolist()
        return Goal(position=pose[:3, 3].tolist(), quaternion=quaternion)


def read_problems(folder: Path, kind: type[ArmSetup] = ArmSetup) -> Iterator[Problem]:
    """One at a time, since each has a model of its own."""
    file, robot, first = folder / "problems.json", _robot(folder), None
    try:
        entries = json.loads(read_bytes(file))
    except ValueError as error:
        raise InputError(f"{file} is not JSON: {error}") from None
    if not isinstance(entries, dict) or not entries:
        raise InputError(f"{file}: give a mapping from names to problems")
    for name, keys in entries.items():
        entry = validate(_Entry, keys, source := f"{file}: {name}")
        own = {"robot": robot | {"home": entry.start}, "world": {"table": False} | entry.world}
        task = validate(Task, {"name": name} | own, source, folder)
        with under(source):
            first = first or kind(task, folder)
            if not len(entry.start) == len(entry.goal) == len(first.joints):
                raise InputError(f"start and goal need a value for each of {first.joints}")
            arm = first.with_cell(task.world)
        yield Problem(name, task, arm, np.array(entry.start), np.array(entry.goal))


def _robot(folder: Path) -> dict[str, Any]:
    if (folder / "robot.yaml").exists():
        return {"clearance": CLEARANCE} | load_yaml(folder / "robot.yaml")
    if len(urdfs := sorted(folder.glob("*.urdf"))) != 1:
        raise InputError(f"{folder}: needs problems.json, and one URDF or a robot.yaml")
    packages = {path.name: path.name for path in folder.iterdir() if path.is_dir()}
    tool = _PANDA_HAND if f'"{_PANDA_HAND}"'.encode() in read_bytes(urdfs[0]) else None
    return {"urdf": urdfs[0].name, "packages": packages, "tool": tool, "clearance": CLEARANCE}
