"""The `deploy` launch's own nodes: their parameters, and how each starts."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from beag.launching.deployment import Choices, Deployment
from beag.run import Run
from beag_core import SIM_NAMESPACE
from beag_core.schedule import random_stream
from beag_core.settings import Settings
from beag_robots.piloting.profile import ArmProfile, BaseProfile

if TYPE_CHECKING:
    from beag_ros.node import BeagNode, Work

SET_BY_LAUNCH = {"simulated", "choices", "base", "period"}


class BridgeSettings(Choices):
    dry_run: bool = False
    """Show everything and command nothing."""
    simulated: bool = False
    """Set by the launch: keep every topic inside the namespace."""


class GuardSettings(Settings):
    base: BaseProfile = Field(default_factory=BaseProfile)
    """Set by the launch."""
    period: float = 0.2
    """Set by the launch."""


class DriverSettings(Settings):
    seed: int = Field(0, ge=0, lt=2**63)
    """Of the delay and the errors."""
    state_rate: float | None = Field(None, ge=10, le=1_000)
    """Hertz of `joint_states` or `odom`. Unset: that of the driver's control loop."""
    interpolate_from_desired_state: bool = False
    """As the trajectory controller's parameter of that name."""
    choices: Choices = Field(default_factory=Choices)
    """Set by the launch."""


def start_bridge(node: BeagNode) -> Work:
    from std_msgs.msg import Bool

    from beag_robots.arm.changed_cell import changed_boxes
    from beag_ros import topics
    from beag_ros.hardware.bridge import Bridge
    from beag_ros.hardware.guard import MOVING
    from beag_ros.hardware.wheeled import BaseWiring

    settings: BridgeSettings = node.settings
    run = Run(node.needed_run)
    deployment = Deployment.of(run, settings, settings.simulated)
    wiring = deployment.wiring(node, commanding=not settings.dry_run)
    # A namespace that the user chose for a rehearsal might be a real robot's.
    alone = settings.simulated and not node.get_namespace().startswith(SIM_NAMESPACE)
    bridge = Bridge(node, wiring, settings.dry_run, alone)
    if settings.cell:
        bridge.link.reopen(changed_boxes(run.robot, deployment.robot))  # type: ignore[arg-type]
    if isinstance(wiring, BaseWiring):
        guard = node.create_publisher(Bool, node.private(MOVING), topics.LATCHED)
        wiring.on_twist = lambda moving: guard.publish(Bool(data=moving))
    return bridge.run


def start_guard(node: BeagNode) -> Work:
    from beag_ros.hardware.guard import Guard

    return Guard(node, node.settings.base, node.settings.period).run


def start_driver(node: BeagNode) -> Work:
    from beag_robots.arm.matching import controller_joints, driver_names
    from beag_sim.drivers.arm import ArmDriver
    from beag_sim.drivers.node import ArmDriverNode, BaseDriverNode, publish_description
    from beag_sim.drivers.wheeled import RATE, BaseDriver
    from beag_sim.robots.arm import write_urdf

    settings: DriverSettings = node.settings
    deployment = Deployment.of(Run(node.needed_run), settings.choices, simulated=True)
    robot, profile = deployment.robot, deployment.profile
    rng = random_stream(settings.seed, "driver")
    if not isinstance(profile, ArmProfile):
        base = BaseDriver(robot, rng, localised=profile.pose_topic is not None)
        names = profile.model_dump(include={"cmd_vel", "stamped", "odom", "scan", "pose_topic"})
        return BaseDriverNode(node, base, settings.state_rate or RATE, **names).run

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
