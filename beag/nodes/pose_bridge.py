"""`pose_bridge`: the planner's robot, where the user's own controller follows the waypoints."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import Field, PositiveFloat

from beag.nodes.executable import Executable, Region
from beag.run import Run
from beag_core.settings import Settings

if TYPE_CHECKING:
    from beag_ros.node import BeagNode


class PoseSource(Settings):
    pose_topic: str = Field("odom", pattern=r"^/?[A-Za-z_][A-Za-z0-9_]*(/[A-Za-z_][A-Za-z0-9_]*)*$")
    """Where the robot's pose comes from. It must be in the planner's frame."""
    pose_type: Literal["Odometry", "PoseStamped", "PoseWithCovarianceStamped"] = "Odometry"
    """The message type on `pose_topic`."""
    pose_timeout: PositiveFloat = 1.0
    """Seconds without a pose after which the planner pauses."""


class PoseBridgeSettings(PoseSource, Region):
    period: float = Field(0.1, ge=0.001, le=60)
    """Seconds per planner step. With a run, its control period."""

    @classmethod
    def defaults(cls, run: Run | None) -> dict[str, Any]:
        return super().defaults(run) | ({"period": run.spec.control_period} if run else {})


def _start(node: BeagNode) -> None:
    from beag_ros.pose_bridge import PoseBridge

    settings: PoseBridgeSettings = node.settings

    def goal_problem(goal: np.ndarray) -> str | None:
        inside = np.all((goal >= settings.low) & (goal <= settings.high))
        return None if inside else f"outside the goal box {settings.low} to {settings.high}"

    own = settings.model_dump(include={*PoseSource.model_fields, "period", "frame"})
    PoseBridge(node, k=len(settings.low), goal_problem=goal_problem, **own)


POSE_BRIDGE = Executable("pose_bridge", _start, PoseBridgeSettings)
