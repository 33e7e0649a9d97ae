"""Arms as a kind of robot. Geometry is imported on use, since every task's lookup comes here."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from beag_robots.kinds import Kind
from beag_robots.piloting.profile import ArmProfile, built_in_profiles, load_profile

if TYPE_CHECKING:
    from beag_core.spec import RobotSpec
    from beag_robots.arm.setup import ArmSetup


class ArmKind(Kind):
    called = "an arm"
    robot_names = ("ur5e", "ur5e_gripper")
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

    def for_rehearsal(self, profile: ArmProfile) -> ArmProfile:
        """The simulated gripper takes plain positions, which need no package beyond ROS's own."""
        plain = {"gripper_type": "Float64MultiArray", "gripper_states": None}
        confined: ArmProfile = profile.model_copy(update=plain).confined()
        return confined

    def in_cell(self, robot: ArmSetup, cell: Path) -> ArmSetup:
        from beag_robots.arm.changed_cell import in_cell

        return in_cell(robot, cell)

    def in_scene(self, robot: ArmSetup, text: str) -> ArmSetup:
        from beag_robots.arm.scene import read_scene

        return robot if (scene := read_scene(text)) == robot.scene else robot.in_scene(scene)
