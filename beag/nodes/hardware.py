"""`bridge` commands a robot's driver, and `guard` stops the robot if the bridge dies."""

from __future__ import annotations

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from beag.nodes.executable import Executable, NodeSettings
from beag.run import Run
from beag.run.deployment import Choices, Deployment, choose_profile
from beag_core import SIM_NAMESPACE
from beag_core.errors import InputError

if TYPE_CHECKING:
    from beag_ros.node import BeagNode, Work


class GuardSettings(Choices, NodeSettings):
    simulated: bool = False
    """The driver is `sim_driver`, so keep every topic inside the namespace."""


class BridgeSettings(GuardSettings):
    dry_run: bool = False
    """Show everything and command nothing."""


def _start_bridge(node: BeagNode) -> Work:
    from beag_ros.hardware.bridge import Bridge

    settings: BridgeSettings = node.settings
    if settings.simulated:
        require_namespace(node)
    run = Run(node.settings.run)
    deployment = Deployment.of(run, settings, settings.simulated)
    wiring = deployment.wiring(node, commanding=not settings.dry_run)
    # A namespace that the user chose for a rehearsal might be a real robot's.
    alone = settings.simulated and not node.get_namespace().startswith(SIM_NAMESPACE)
    return Bridge(node, wiring, settings.dry_run, alone).run


def _start_guard(node: BeagNode) -> Work:
    run = Run(node.settings.run)
    kind, profile = choose_profile(run, node.settings, node.settings.simulated)
    if kind.guard is None:
        raise InputError(f"run: {kind.called} stops by itself, and needs no guard")
    work: Work = resolve_name(kind.guard)(node, profile, run.spec.control_period).run
    return work


def require_namespace(node: BeagNode) -> None:
    if node.get_namespace() == "/":
        raise InputError(
            "a rehearsal needs a namespace, so that it never meets a real driver; "
            f"add --ros-args -r __ns:={SIM_NAMESPACE}"
        )


BRIDGE = Executable("bridge", _start_bridge, BridgeSettings)
GUARD = Executable("guard", _start_guard, GuardSettings)
