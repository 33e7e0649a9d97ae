"""`sim_bridge` is a simulated robot in place of a bridge, and `sim_driver` one behind a bridge."""

from __future__ import annotations

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from pydantic import Field

from beag.nodes.executable import Executable, NodeSettings
from beag.nodes.hardware import require_namespace
from beag.run.deployment import Choices, Deployment
from beag.run.run import Run, require_same_robot

if TYPE_CHECKING:
    from beag_ros.node import BeagNode, Work


class SimBridgeSettings(NodeSettings):
    seed: int = Field(0, ge=0, lt=2**63)
    """Of the start pose and the first goal."""
    speed: float = Field(1.0, ge=0.01, le=100)
    """Simulated seconds per second, as far as the machine allows."""
    first_goal: bool = True
    """Set off for the task's own goal without waiting for one on `goal_pose`."""


class DriverSettings(Choices, NodeSettings):
    seed: int = Field(0, ge=0, lt=2**63)
    """Of the delay and the errors."""
    state_rate: float | None = Field(None, ge=10, le=1_000)
    """Hertz of `joint_states` or `odom`. Unset: that of the driver's control loop."""
    interpolate_from_desired_state: bool = False
    """As the trajectory controller's parameter of that name."""


def _start_bridge(node: BeagNode) -> None:
    from beag_sim.node import LiveSimNode

    run = Run(node.settings.run)
    require_same_robot(run.spec, run.robot.spec, str(run.path))
    LiveSimNode(node, run.robot, **node.settings.model_dump(exclude={"run"}))


def _start_driver(node: BeagNode) -> Work:
    require_namespace(node)
    run = Run(node.settings.run)
    deployment = Deployment.of(run, node.settings, simulated=True, robot=run.robot)
    serve = resolve_name(deployment.kind.sim_driver)
    work: Work = serve(node, deployment.robot, deployment.profile)
    return work


SIM_BRIDGE = Executable("sim_bridge", _start_bridge, SimBridgeSettings)
SIM_DRIVER = Executable("sim_driver", _start_driver, DriverSettings)
