"""Arms as a kind of robot. Geometry is imported on use, since every task's lookup comes here."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from beag_robots.kinds import Kind
from beag_robots.piloting.profile import ArmProfile, built_in_profiles, load_profile

if TYPE_CHECKING:
    import numpy as np

    from beag_core.spec import RobotSpec
    from beag_robots.arm.setup import ArmSetup


class ArmKind(Kind):
    called = "an arm"
    robot_names = ("ur5e",)
    robot_keys = ("urdf", "mjcf")

    setup = "beag_robots.arm.setup:ArmSetup"
    simulated = "beag_sim.robots.arm:Arm"
    scenery = "beag_robots.arm.scenery:ArmScenery"
    profile = "beag_robots.piloting.profile:ArmProfile"
    wiring = "beag_ros.hardware.arm:ArmWiring"
    sim_driver = "beag_sim.drivers.arm_node:serve_arm"
    sim_faults = "beag_sim.drivers.arm_habits:ARM_FAULTS"
    sim_habits = "beag_sim.drivers.arm_habits:ARM_HABITS"

    choices = ("cell",)

    def default_profile(self, spec: RobotSpec, prefix: str) -> str:
        """The one with the robot's joints, or else the plain one."""
        bare = [joint.removeprefix(prefix) for joint in spec.joints]
        for name in built_in_profiles():
            if isinstance(profile := load_profile(name), ArmProfile) and profile.joints == bare:
                return name
        return "arm"

    def check(self, robot: ArmSetup, profile: ArmProfile) -> None:
        from beag_robots.arm.matching import controller_joints

        controller_joints(robot, profile)

    def in_cell(self, robot: ArmSetup, cell: Path) -> ArmSetup:
        from beag_robots.arm.changed_cell import in_cell

        return in_cell(robot, cell)

    def changed_boxes(self, before: ArmSetup, after: ArmSetup) -> np.ndarray:
        from beag_robots.arm.changed_cell import changed_boxes

        return changed_boxes(before, after)
