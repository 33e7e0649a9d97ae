"""Starting the simulated arm's driver on the topics of a profile."""

from beag_core.schedule import random_stream
from beag_robots.arm.matching import controller_joints, driver_names
from beag_robots.piloting.profile import ArmProfile
from beag_ros.node import BeagNode, Work
from beag_sim.drivers.arm import ArmDriver
from beag_sim.drivers.node import ArmDriverNode, publish_description
from beag_sim.robots.arm import Arm, write_urdf


def serve_arm(node: BeagNode, robot: Arm, profile: ArmProfile) -> Work:
    settings, rng = node.settings, random_stream(node.settings.seed, "driver")
    names = driver_names(robot, profile)
    if profile.robot_description:
        prefix = names[robot.joints[0]].removesuffix(robot.joints[0])
        publish_description(node, profile.robot_description, write_urdf(robot.description), prefix)
    arm = ArmDriver(
        robot,
        [names[joint] for joint in robot.joints],
        controller_joints(robot, profile),
        profile.rate,
        rng,
        forward=profile.output == "forward",
        from_desired=settings.interpolate_from_desired_state,
    )
    return ArmDriverNode(
        node,
        arm,
        settings.state_rate or profile.rate,
        controller=profile.active_controller,
        command_topic=profile.command_topic,
        joint_states=profile.joint_states,
        speed_scaling=profile.speed_scaling,
    ).run
