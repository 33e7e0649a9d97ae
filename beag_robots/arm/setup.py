"""An arm as it stands in its cell: the rig, its home and its goals."""

import copy
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

import mujoco
import numpy as np

from beag_core.errors import InputError, under, unknown
from beag_core.settings import validate
from beag_core.spec import RobotSpec
from beag_core.storage import read_bytes, write_bytes
from beag_robots.arm.control import observation
from beag_robots.arm.control.command import CommandPath
from beag_robots.arm.control.shaper import PERIOD, Limits
from beag_robots.arm.geometry.cell import read_cell
from beag_robots.arm.geometry.chain import Chain, find_tool
from beag_robots.arm.geometry.home import default_goal_box, find_home
from beag_robots.arm.geometry.kinematics import Kinematics
from beag_robots.arm.geometry.rig import Rig
from beag_robots.arm.geometry.workspace import Workspace
from beag_robots.arm.options import ArmOptions
from beag_robots.description.meshes import hull_stl
from beag_robots.description.mjcf import read_mjcf
from beag_robots.description.packages import FileFinder, expand_xacro
from beag_robots.description.tree import Description, Pose
from beag_robots.description.urdf import read_urdf, write_urdf
from beag_robots.setup import RobotSetup
from beag_robots.task import Task, World

GOAL_RADIUS = 0.015
UR5E = Path(__file__).with_name("ur5e.urdf")
UR5E_HOME = [0.0, -np.pi / 2, np.pi / 2, -np.pi / 2, -np.pi / 2, 0.0]

_AXES = {"down": (0.0, 0.0, -1.0), "up": (0.0, 0.0, 1.0)}


class ArmSetup(RobotSetup):
    model: mujoco.MjModel

    def __init__(self, task: Task, folder: Path, description: Description | None = None) -> None:
        """`description` stands in for the file that the task names."""
        self.task, self.options = task, validate(ArmOptions, task.robot, "robot", folder)
        options = self.options
        _refuse_floor_plans(task.world)
        if task.start is not None:
            raise InputError("start: an arm starts from a pose; give robot.home instead")
        self.description = description or _read(options, folder)
        with under("robot"):
            tool = find_tool(self.description, options.tool)
            attached = [
                s for shapes in read_cell(options.attached, "attached").values() for s in shapes
            ]
            point = Pose(options.tool_offset, options.tool_rpy)
            chain = Chain.of(self.description, tool, point, attached, options.payload)
        if options.mount:
            chain = chain.mounted(Pose(options.mount.position, options.mount.rpy))
        with under("robot: joint_limits"):
            chain = chain.narrowed(options.joint_limits)
        cell = read_cell(task.world, "world")
        self._stand(Rig(chain, cell, options, _axis(task), task.tool_axis_tolerance))
        box = _goal_box(task)
        self.home = self._home(None if box is None else np.mean(box, axis=0))
        low, high = default_goal_box(self.rig, self.home) if box is None else box
        self.episode_steps = task.episode_steps or round(400 * self._slowness())
        self.spec = RobotSpec(
            name=options.name or self.description.name,
            frame=chain.tree.root,
            joints=self.joints,
            observation_layout=observation.layout(len(self.joints)),
            position_start=0,
            action_scale=(self.limits.speed * PERIOD).tolist(),
            action_unit="rad per tick" + " (m for sliding joints)" * bool(chain.slides.any()),
            control_period=PERIOD,
            goal_low=low.tolist(),
            goal_high=high.tolist(),
            goal_radius=GOAL_RADIUS,
            features=observation.features(self.limits, self.rig.reach, (low + high) / 2),
        )
        for number, goal in enumerate(task.goal_positions()):
            problem = self.goal_problem(np.array(goal)) if len(goal) == 3 else "not x, y and z"
            if problem:
                raise InputError(f"goals.{number}: {goal} is {problem}; move it")
        if box is not None:
            self.workspace.draw(np.random.default_rng(0))  # refuses an empty box before training

    @classmethod
    def from_urdf(cls, text: str, task: Task, folder: Path = Path()) -> Self:
        """The task with this URDF as its robot. Relative meshes and packages start at `folder`."""
        packages = validate(ArmOptions, task.robot, "robot", folder).packages
        return cls(task, folder, read_urdf(text, FileFinder(folder, packages)))

    @property
    def joints(self) -> list[str]:
        """The commanded joints, root first. Never a gripper's."""
        return self.rig.chain.names

    @property
    def limits(self) -> Limits:
        """What commands keep to. The description's own limits are on `rig.chain`."""
        return self.rig.limits

    @cached_property
    def workspace(self) -> Workspace:
        return Workspace(self.rig, self.home, *np.array([self.spec.goal_low, self.spec.goal_high]))

    def kinematics(self) -> Kinematics:
        return self.rig.kinematics()

    def command_path(self) -> CommandPath:
        return CommandPath(self.rig, self.home)

    def goal_problem(self, goal: np.ndarray) -> str | None:
        return self.workspace.problem(np.asarray(goal, float))

    def pose_problem(self, q: np.ndarray) -> str | None:
        return self.rig.pose_problem(q)

    def with_cell(self, world: World) -> Self:
        """The same arm, home and spec in another cell."""
        _refuse_floor_plans(world)
        other = self._with(self.rig.chain, read_cell(world, "world"))
        other.task = self.task.model_copy(update={"world": world})
        return other

    def calibrated(self, live: Description, names: dict[str, str] | None = None) -> Self:
        """The same shapes, home and spec on the live axes, within the tighter limits.

        `names` gives the live name of each joint, and of the root and tool links, if it differs.
        """
        return self._with(self.rig.chain.calibrated(live, names or {}), self.rig.cell)

    def bundle(self, folder: Path) -> dict[str, Any]:
        """Writes `model/`: a plain URDF with the hulls that are shielded, and the cell's meshes."""

        def keep(content: bytes, suffix: str) -> str:
            (folder / "model").mkdir(exist_ok=True)
            name = sha256(content).hexdigest()[:16] + suffix
            write_bytes(folder / "model" / name, content)
            return name

        task = super().bundle(folder)
        source = {"urdf", "mjcf", "args", "packages"}
        robot = self.options.model_dump(mode="json", exclude_defaults=True, exclude=source)
        urdf = write_urdf(self.description, lambda points: keep(hull_stl(points), ".stl"))
        (folder / "model").mkdir(exist_ok=True)
        write_bytes(folder / "model" / "arm.urdf", urdf.encode())
        robot |= {"urdf": "model/arm.urdf", "tool": self.rig.chain.tool, "home": self.home.tolist()}
        for shapes in (robot.get("attached", {}), task.get("world", {})):
            for mesh in shapes.get("meshes", []):
                path = Path(mesh["file"])
                mesh["file"] = f"model/{keep(read_bytes(path), path.suffix)}"
        box = {"low": self.spec.goal_low, "high": self.spec.goal_high}
        return task | {"robot": robot, "goal_box": box}

    def _slowness(self) -> float:
        """How many times longer than at the default limits a move takes."""
        usual, limits = ArmOptions(name="ur5e"), self.limits
        by_speed = usual.max_speed / (limits.speed / limits.unit).min()
        by_acceleration = (usual.max_acceleration / self.options.max_acceleration) ** 0.5
        return float(np.clip(max(by_speed, by_acceleration), 1, 100))

    def _stand(self, rig: Rig) -> None:
        self.rig, self.model = rig, rig.model
        self.__dict__.pop("workspace", None)

    def _with(self, chain: Chain, cell: dict[str, Any]) -> Self:
        rig, other = self.rig, copy.copy(self)
        other._stand(Rig(chain, cell, self.options, rig.axis, rig.axis_tolerance, rig.reach))
        return other

    def _home(self, towards: np.ndarray | None) -> np.ndarray:
        home, options = self.options.home, self.options
        if home is None:
            built_in = options.urdf is None and options.mjcf is None and len(self.joints) == 6
            if built_in and self.pose_problem(np.array(UR5E_HOME)) is None:
                return np.array(UR5E_HOME)
            return find_home(self.rig, towards)
        if isinstance(home, dict):
            for name in home.keys() - set(self.joints):
                raise InputError(f"robot: home: {unknown('joint', name, self.joints)}")
            home = [home[name] for name in self.joints if name in home]
        if len(home) != len(self.joints):
            raise InputError(f"robot: home: needs one value for each of {', '.join(self.joints)}")
        if problem := self.pose_problem(np.array(home)):
            raise InputError(
                f"robot: home: {problem}; change it, or leave it out to have one found"
            )
        return np.array(home)


def _read(options: ArmOptions, folder: Path) -> Description:
    name = options.urdf or options.mjcf or str(UR5E)
    with under(f"robot: {'mjcf' if options.mjcf else 'urdf'}: {name}"):
        path = FileFinder(folder, options.packages).file(name)
        if not path.is_file():
            raise InputError("no such file; paths start at the task file's folder")
        if options.mjcf:
            return read_mjcf(path, options.tool)
        finder = FileFinder(path.parent, options.packages)
        if name.endswith(".xacro"):
            return read_urdf(expand_xacro(path, options.args, finder), finder)
        return read_urdf(read_bytes(path), finder)


def _refuse_floor_plans(world: World) -> None:
    for key in ("maze", "map"):
        if getattr(world, key) is not None:
            raise InputError(f"world.{key}: an arm's world is boxes, cylinders and meshes")


def _goal_box(task: Task) -> np.ndarray | None:
    if task.goal_box is None:
        return None
    if len(task.goal_box.low) != 3:
        raise InputError("goal_box: an arm needs x, y and z in low and high")
    return np.array([task.goal_box.low, task.goal_box.high])


def _axis(task: Task) -> np.ndarray | None:
    if task.tool_axis is None:
        return None
    if isinstance(task.tool_axis, str) and task.tool_axis not in _AXES:
        raise InputError(f"tool_axis: {unknown('axis', task.tool_axis, _AXES)}; or give [x, y, z]")
    axis = np.array(_AXES[task.tool_axis] if isinstance(task.tool_axis, str) else task.tool_axis)
    if not 1e-9 < (length := np.linalg.norm(axis)) < np.inf:
        raise InputError("tool_axis: has no direction; give down, up or [x, y, z]")
    return np.asarray(axis / length)
