"""The `deploy` launch's own nodes: their parameters, and how each starts."""

from __future__ import annotations

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from pydantic import Field

from beag.deploying.deployment import Choices, Deployment
from beag.run import Run
from beag_core import SIM_NAMESPACE
from beag_core.settings import Settings

if TYPE_CHECKING:
    from beag_ros.node import BeagNode, Work

SET_BY_LAUNCH = {"simulated", "choices"}


class BridgeSettings(Choices):
    dry_run: bool = False
    """Show everything and command nothing."""
    simulated: bool = False
    """Set by the launch: keep every topic inside the namespace."""


class GuardSettings(Settings):
    choices: Choices = Field(default_factory=Choices)
    """Set by the launch."""
    simulated: bool = False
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
    from beag_ros.hardware.bridge import Bridge

    settings: BridgeSettings = node.settings
    run = Run(node.needed_run)
    deployment = Deployment.of(run, settings, settings.simulated)
    wiring = deployment.wiring(node, commanding=not settings.dry_run)
    # A namespace that the user chose for a rehearsal might be a real robot's.
    alone = settings.simulated and not node.get_namespace().startswith(SIM_NAMESPACE)
    bridge = Bridge(node, wiring, settings.dry_run, alone)
    if settings.cell:
        bridge.link.reopen(deployment.kind.changed_boxes(run.setup, deployment.robot))
    return bridge.run


def start_guard(node: BeagNode) -> Work:
    run = Run(node.needed_run)
    deployment = Deployment.of(run, node.settings.choices, node.settings.simulated)
    assert deployment.kind.guard
    guard = resolve_name(deployment.kind.guard)(node, deployment.profile, run.spec.control_period)
    work: Work = guard.run
    return work


def start_driver(node: BeagNode) -> Work:
    run = Run(node.needed_run)
    deployment = Deployment.of(run, node.settings.choices, simulated=True, robot=run.robot)
    work: Work = resolve_name(deployment.kind.sim_driver)(
        node, deployment.robot, deployment.profile
    )
    return work
