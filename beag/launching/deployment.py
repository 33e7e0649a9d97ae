"""From a run and what the user chose to the robot and profile that a bridge works with."""

from __future__ import annotations

from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Literal

from beag.run.run import Run, require_same_robot
from beag_core.errors import InputError
from beag_core.settings import RelativePath, Settings
from beag_robots.piloting.profile import (
    TF,
    ArmProfile,
    BaseProfile,
    Seconds,
    Speed,
    Topic,
    built_in_profiles,
    load_profile,
)

if TYPE_CHECKING:
    from rclpy.node import Node

    from beag_ros.hardware.wiring import Wiring


class Choices(Settings):
    profile: str | None = None
    """ur5e, fr3, gen3, so101, arm, diff_drive, or a YAML file. Unset: the one that fits the run."""
    speed: Speed | None = None
    """The share of the trained speed to use. Unset: 0.25 for an arm, 0.5 for a base."""
    cell: RelativePath | None = None
    """Arms: a task file whose `world` replaces the trained cell."""
    prefix: str | None = None
    """Arms: what the driver puts before joint and link names."""
    output: Literal["trajectory", "forward"] | None = None
    """Arms: which controller to command. Unset: the profile's."""
    stamped: bool | None = None
    """Bases: send TwistStamped, not Twist. Unset: the profile's."""
    pose_topic: Topic | None = None
    """Bases: the localiser's topic, or `tf`. Unset: the profile's."""
    state_timeout: Seconds | None = None
    """Seconds of age at which measurements are stale. Unset: the profile's."""
    answer_timeout: Seconds | None = None
    """Seconds that planner and policy may take. Unset: the profile's."""
    stall_timeout: Seconds | None = None
    """Seconds that the robot may ignore commands. Unset: the profile's."""


@dataclass(frozen=True)
class Deployment:
    robot: Any
    """The run's `Arm`, in the chosen cell, or its `DiffDrive`."""
    profile: ArmProfile | BaseProfile

    @classmethod
    def of(cls, run: Run, choices: Choices, simulated: bool) -> Deployment:
        """Refuses all that can be told from files alone."""
        from beag_robots.arm.changed_cell import in_cell
        from beag_robots.arm.matching import controller_joints
        from beag_sim.robots.arm import Arm
        from beag_sim.robots.diff_drive import DiffDrive

        robot: Any = run.robot
        require_same_robot(run.spec, robot.spec, str(run.path))
        if not isinstance(robot, (Arm, DiffDrive)):
            raise InputError(f"run: {robot.spec.name} has no driver; watch it with sim_run")
        is_arm = isinstance(robot, Arm)
        name = choices.profile or (_fitting(robot.spec.joints, choices) if is_arm else "diff_drive")
        if (kind := load_profile(name).kind) != ("arm" if is_arm else "base"):
            raise InputError(f"profile: {name} is of kind {kind}, but the run is {robot.spec.name}")
        changes = choices.model_dump(include=set(Choices.model_fields), exclude_none=True)
        known = {
            "profile",
            *(["cell", *ArmProfile.model_fields] if is_arm else BaseProfile.model_fields),
        }
        for key in changes.keys() - known:
            raise InputError(f"{key}: it is for {'a base' if is_arm else 'an arm'}; leave it out")
        changes = {key: value for key, value in changes.items() if key not in ("profile", "cell")}
        profile = load_profile(name, changes)
        if isinstance(robot, Arm) and isinstance(profile, ArmProfile):
            controller_joints(robot, profile)
            robot = in_cell(robot, choices.cell) if choices.cell else robot
        if simulated:
            return cls(robot, _for_rehearsal(profile))
        if getattr(profile, "pose_topic", None) == TF and find_spec("tf2_ros") is None:
            raise InputError(
                "pose_topic: tf needs tf2_ros; source ROS, or name a localiser's topic"
            )
        return cls(robot, profile)

    def wiring(self, node: Node, commanding: bool) -> Wiring:
        if isinstance(self.profile, ArmProfile):
            from beag_ros.hardware.arm import ArmWiring

            return ArmWiring(node, self.robot, self.profile, commanding)
        from beag_ros.hardware.wheeled import BaseWiring

        return BaseWiring(node, self.robot, self.profile, commanding)


def _fitting(joints: list[str], choices: Choices) -> str:
    """The built-in profile with these joints, or else the plain one."""
    bare = [joint.removeprefix(choices.prefix or "") for joint in joints]
    profiles = built_in_profiles()
    return next((n for n in profiles if getattr(load_profile(n), "joints", None) == bare), "arm")


def _for_rehearsal(profile: Any) -> Any:
    """The simulated base has its scanner at its centre, and a localiser like AMCL."""
    profile = profile.confined()
    if isinstance(profile, ArmProfile):
        return profile
    like_amcl = BaseProfile().model_dump(include={"scan_mount", "pose_type", "pose_topic"})
    if profile.pose_topic != TF:
        del like_amcl["pose_topic"]
    return profile.model_copy(update=like_amcl)
