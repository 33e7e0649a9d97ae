"""An arm as it stands in its cell: the rig, its home and its goals."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import mujoco
import numpy as np

from beag_core.errors import InputError
from beag_core.goals import Goal, GoalRefusedError
from beag_core.settings import validate
from beag_core.spec import Region, RobotSpec
from beag_core.storage import make_folder, read_bytes, write_bytes
from beag_robots.arm.control import observation
from beag_robots.arm.control.command import CommandPath
from beag_robots.arm.control.shaper import PERIOD
from beag_robots.arm.foresight import ArmForesight
from beag_robots.arm.geometry.cell import read_cell
from beag_robots.arm.geometry.chain import Chain, narrowed
from beag_robots.arm.geometry.hand import Fingers
from beag_robots.arm.geometry.holding import holding
from beag_robots.arm.geometry.home import default_goal_box, find_home
from beag_robots.arm.geometry.kinematics import Kinematics
from beag_robots.arm.geometry.limits import Limits
from beag_robots.arm.geometry.rig import Rig
from beag_robots.arm.options import ArmOptions
from beag_robots.arm.places import ToolPlaces
from beag_robots.arm.reading import read_chain, read_description
from beag_robots.arm.scene import Scene
from beag_robots.arm.targets import ArmTarget
from beag_robots.arm.workspace import GOAL_RADIUS, Workspace, read_axis, read_posture
from beag_robots.description.meshes import hull_stl
from beag_robots.description.packages import FileFinder
from beag_robots.description.source import SOURCE_KEYS, keep_mesh
from beag_robots.description.tree import Description
from beag_robots.description.urdf import read_urdf, write_urdf
from beag_robots.setup import RobotSetup
from beag_robots.task import Task, World

UR5E_HOME = [0.0, -np.pi / 2, np.pi / 2, -np.pi / 2, -np.pi / 2, 0.0]


class ArmSetup(RobotSetup):
    model: mujoco.MjModel

    def __init__(self, task: Task, folder: Path, description: Description | None = None) -> None:
        """`description` stands in for the file that the task names."""
        self.task, self.options = task, validate(ArmOptions, task.robot, "robot", folder)
        options = self.options
        _refuse_floor_plans(task.world)
        if task.start is not None:
            raise InputError("start: an arm starts from a pose; give robot.home instead")
        self.description = description or read_description(options, folder)
        chain = read_chain(self.description, options)
        cell = read_cell(task.world, "world")
        self._stand(Rig(chain, cell, options, _axis(task), task.tool_axis_tolerance))
        box = _goal_box(task)
        self.home = self._home(None if box is None else np.mean(box, axis=0))
        low, high = default_goal_box(self.rig, self.home) if box is None else box
        self.episode_steps = task.episode_steps or round(600 * self._slowness())
        limits, space = self.limits, self.limits.space
        self.spec = RobotSpec(
            name=options.name or self.description.name,
            frame=chain.tree.root,
            joints=self.joints,
            observation_layout=observation.layout(len(self.joints)),
            position_start=observation.POSTURE_START,
            action_scale=(limits.speed * PERIOD).tolist(),
            action_unit="rad per tick" + " (m for sliding joints)" * bool(chain.slides.any()),
            control_period=PERIOD,
            goal_low=np.nan_to_num(limits.low, neginf=-np.pi).tolist(),
            goal_high=np.nan_to_num(limits.high, posinf=np.pi).tolist(),
            goal_radius=space.tolerance,
            goal_space="postures",
            continuous=list(space.continuous),
            tool_box=Region(low=low.tolist(), high=high.tolist(), radius=GOAL_RADIUS),
            features=observation.features(limits),
        )
        listed = {f"poses.{name}": Goal(pose=name) for name in task.poses}
        for key, goal in (listed | {f"goals.{n}": g for n, g in enumerate(task.goals)}).items():
            with _as_input(key):
                if goal.given("frame", "plan_only"):
                    raise GoalRefusedError("a task's goals take no frame and no plan_only")
                self.target(goal)
        if box is not None and not task.goals:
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
        return Workspace(self.rig, self.home, np.array(self.spec.shown.corners), self.task)

    def target(self, goal: Goal, position: np.ndarray | None = None) -> ArmTarget:
        return self.workspace.target(goal, self.home if position is None else position)

    def foresight(self, mapped: bool = True) -> ArmForesight:
        """An arm senses nothing, so it has the model of its cell even when it is not `mapped`."""
        return ArmForesight(self.rig)

    def pose_goal(self, position: list[float], quaternion: list[float]) -> dict[str, Any]:
        """A message's default quaternion, and one of zeros, leave the orientation free."""
        unset = quaternion in ([0, 0, 0, 1], [0, 0, 0, 0])
        return {"position": position} | ({} if unset else {"quaternion": quaternion})

    @property
    def places(self) -> ToolPlaces:
        return ToolPlaces(self.workspace.tool, self.rig)

    def fingers(self) -> Fingers:
        return Fingers(narrowed(self.description, self.options.joint_limits), self.rig.chain)

    def kinematics(self) -> Kinematics:
        return self.rig.kinematics()

    def command_path(self) -> CommandPath:
        return CommandPath(self.rig, self.home)

    def goal_problem(self, goal: np.ndarray) -> str | None:
        """Why the tool cannot go to the position `goal` [3], or None."""
        if not np.isfinite(goal).all():
            return "not a finite position"
        try:
            self.target(Goal(position=list(map(float, goal))))
        except GoalRefusedError as refusal:
            return str(refusal)
        return None

    def pose_problem(self, q: np.ndarray) -> str | None:
        return self.rig.pose_problem(q)

    def with_cell(self, world: World) -> Self:
        """The same arm, home and spec in another cell."""
        return self.in_scene(Scene(world=world))

    def in_scene(self, scene: Scene) -> Self:
        """Likewise, with parts in its hand and leave to touch things."""
        _refuse_floor_plans(scene.world)
        other = self._with(
            holding(self.rig.chain, scene, self.fingers()), read_cell(scene.world, "world"), scene
        )
        other.task = self.task.model_copy(update={"world": scene.world})
        return other

    def with_task(self, task: Task, options: ArmOptions) -> Self:
        """The same description, home and spec, with everything else as these say."""
        _refuse_floor_plans(task.world)
        chain, cell = read_chain(self.description, options), read_cell(task.world, "world")
        other = copy.copy(self)
        other.task, other.options = task, options
        other._stand(
            Rig(chain, cell, options, _axis(task), task.tool_axis_tolerance, self.rig.reach)
        )
        return other

    def calibrated(self, live: Description, names: dict[str, str] | None = None) -> Self:
        """The same shapes, home and spec on the live axes, within the tighter limits.

        `names` gives the live name of each joint, and of the root and tool links, if it differs.
        """
        return self._with(self.rig.chain.calibrated(live, names or {}), self.rig.cell, self.scene)

    def bundle(self, folder: Path) -> dict[str, Any]:
        """Writes `model/`: a plain URDF with the hulls that are shielded, and the cell's meshes."""
        task = super().bundle(folder)
        robot = self.options.model_dump(mode="json", exclude_defaults=True, exclude=SOURCE_KEYS)
        urdf = write_urdf(self.description, lambda points: keep_mesh(folder, hull_stl(points)))
        write_bytes(make_folder(folder / "model") / "arm.urdf", urdf.encode())
        robot |= {"urdf": "model/arm.urdf", "tool": self.rig.chain.tool, "home": self.home.tolist()}
        for shapes in (robot.get("attached", {}), task.get("world", {})):
            for mesh in shapes.get("meshes", []):
                path = Path(mesh["file"])
                mesh["file"] = f"model/{keep_mesh(folder, read_bytes(path), path.suffix)}"
        return task | {"robot": robot}

    def planner_settings(self) -> dict[str, Any]:
        """What a graph of postures needs, whatever the preset."""
        slowness, speed = self._slowness(), self.options.max_speed
        stopping = speed * (speed / self.options.max_acceleration / 2 + 3 * PERIOD)
        return {
            "graph": "grown",
            "foresight": True,
            "interval": 2.0,
            "lookahead": max(0.8, 3 * stopping),
            "stop_cost": stopping,
            "waypoint_radius": 0.15,
            "timeout_steps": round(600 * slowness),
            "stall_steps": round(20 * slowness),
        }

    def _slowness(self) -> float:
        """How many times longer than at the default limits a move takes."""
        usual, limits = ArmOptions(name="ur5e"), self.limits
        by_speed = usual.max_speed / (limits.speed / limits.unit).min()
        by_acceleration = (usual.max_acceleration / self.options.max_acceleration) ** 0.5
        return float(np.clip(max(by_speed, by_acceleration), 1, 100))

    def _stand(self, rig: Rig) -> None:
        self.rig, self.model, self.scene = rig, rig.model, Scene(world=self.task.world)
        self.__dict__.pop("workspace", None)

    def _with(self, chain: Chain, cell: dict[str, Any], scene: Scene) -> Self:
        rig, other = self.rig, copy.copy(self)
        other._stand(Rig(chain, cell, self.options, rig.axis, rig.axis_tolerance, rig.reach, scene))
        other.scene = scene
        return other

    def _home(self, towards: np.ndarray | None) -> np.ndarray:
        home, options = self.options.home, self.options
        if home is None:
            built_in = options.urdf is None and options.mjcf is None and len(self.joints) == 6
            if built_in and self.pose_problem(np.array(UR5E_HOME)) is None:
                return np.array(UR5E_HOME)
            return find_home(self.rig, towards)
        with _as_input("robot: home"):
            q = read_posture(home, self.joints)
        if problem := self.pose_problem(q):
            raise InputError(
                f"robot: home: {problem}; change it, or leave it out to have one found"
            )
        return q


def _refuse_floor_plans(world: World) -> None:
    for key in ("maze", "map", "keepout"):
        if getattr(world, key) is not None:
            raise InputError(f"world.{key}: an arm's world is boxes, cylinders and meshes")


def _goal_box(task: Task) -> np.ndarray | None:
    if task.goal_box is None:
        return None
    if len(task.goal_box.low) != 3:
        raise InputError("goal_box: an arm needs x, y and z in low and high")
    return np.array([task.goal_box.low, task.goal_box.high])


def _axis(task: Task) -> np.ndarray | None:
    with _as_input("tool_axis"):
        return None if task.tool_axis is None else read_axis(task.tool_axis)


@contextmanager
def _as_input(key: str) -> Iterator[None]:
    try:
        yield
    except GoalRefusedError as refusal:
        raise InputError(f"{key}: {refusal}") from None
