"""`pose_bridge`: the planner's robot, where the user's own controller follows the waypoints."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from beag.nodes.executable import Executable, RegionSettings
from beag.nodes.planner import DEFAULT_RADIUS, Radius, scanning_base
from beag.run import Run
from beag_core.settings import Settings
from beag_robots.piloting.profile import Mount

if TYPE_CHECKING:
    from beag_ros.node import BeagNode


_TOPIC = r"^/?[A-Za-z_][A-Za-z0-9_]*(/[A-Za-z_][A-Za-z0-9_]*)*$"


class PoseSource(Settings):
    pose_topic: str = Field("odom", pattern=_TOPIC)
    """Where the robot's pose comes from. It must be in the planner's frame."""
    pose_type: Literal["Odometry", "PoseStamped", "PoseWithCovarianceStamped"] = "Odometry"
    """The message type on `pose_topic`."""
    pose_timeout: PositiveFloat = 1.0
    """Seconds without a pose or a scan after which the planner pauses."""
    scan: str | None = Field(None, pattern=_TOPIC)
    """A LaserScan topic, to see what blocks the way. Unset: the planner learns only by trying."""
    scan_mount: Mount | None = None
    """The scanner's x, y and yaw, or x, y, z, roll, pitch and yaw. Unset: from
    `robot_description` or tf."""


class PoseBridgeSettings(PoseSource, RegionSettings):
    period: float = Field(0.1, ge=0.001, le=60)
    """Seconds per planner step. With a run, its control period."""
    radius: Radius = DEFAULT_RADIUS
    """With a scan and no run: metres from the robot's centre, within which returns are its own."""

    @model_validator(mode="after")
    def _scans_the_floor(self) -> PoseBridgeSettings:
        if self.scan and len(self.low) != 2:
            raise ValueError("scan: it is for a robot on the floor, whose goal box has x and y")
        return self

    @classmethod
    def defaults(cls, run: Run | None) -> dict[str, Any]:
        return super().defaults(run) | ({"period": run.spec.control_period} if run else {})


def _start(node: BeagNode) -> None:
    from beag_ros.pose_bridge import PoseBridge

    settings: PoseBridgeSettings = node.settings

    def goal_problem(goal: np.ndarray) -> str | None:
        inside = np.all((goal >= settings.low) & (goal <= settings.high))
        return None if inside else f"outside the goal box {settings.low} to {settings.high}"

    own = settings.model_dump(
        include={"pose_topic", "pose_type", "pose_timeout", "period", "frame"}
    )
    if settings.scan:
        from beag_ros.scan_context import ScanContext

        base = scanning_base(Run(settings.run) if settings.run else None, settings.radius)
        own["scans"] = ScanContext(node, settings.scan, settings.scan_mount, base)
    PoseBridge(node, k=len(settings.low), goal_problem=goal_problem, **own)


POSE_BRIDGE = Executable("pose_bridge", _start, PoseBridgeSettings)
