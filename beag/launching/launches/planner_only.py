"""The `planner` launch: waypoints for a robot that has its own controller."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, Field, PositiveFloat

from beag.launching.live import (
    PLANNER_ROW,
    LivePlannerSettings,
    run_settings,
    saved_shape,
    start_planner,
)
from beag.launching.table import Launch, NodeEntry, Plan
from beag.run import Run
from beag_core.errors import InputError
from beag_core.settings import RelativePath, Settings
from beag_robots.task import Point

if TYPE_CHECKING:
    from beag_ros.node import BeagNode

# For an indoor base at 10 Hz, whose controller may turn on the spot for a while.
_DEFAULTS = {"interval": 0.5, "waypoint_radius": 0.25, "stall_steps": 50, "timeout_steps": 300}
_PERIOD = 0.1

_TypedPoint = Annotated[Point, BeforeValidator(lambda text: text.strip("[] ").split(","))]


class PoseSettings(Settings):
    pose_topic: str = Field("odom", pattern=r"^/?[A-Za-z_][A-Za-z0-9_]*(/[A-Za-z_][A-Za-z0-9_]*)*$")
    """Where the robot's pose comes from. It must be in the planner's frame."""
    pose_type: Literal["Odometry", "PoseStamped", "PoseWithCovarianceStamped"] = "Odometry"
    """The message type on `pose_topic`."""
    pose_timeout: PositiveFloat = 1.0
    """Seconds without a pose after which the planner pauses."""


class BridgeSettings(PoseSettings):
    period: float = Field(_PERIOD, ge=0.001, le=60)
    """Seconds per planner step. With a run, its control period."""
    low: Point = []
    """Taken from the planner."""
    high: Point = []
    """Taken from the planner."""
    frame: str = ""
    """Taken from the planner."""


class Arguments(PoseSettings):
    low: _TypedPoint | None = None
    """The goal box's low corner, as `x,y` or `x,y,z`. Unset: the grid's, or -10,-10."""
    high: _TypedPoint | None = None
    """Its high corner. Unset: the grid's, or 10,10."""
    frame: str | None = None
    """The frame of poses, goals and waypoints. Unset: the grid's, or map."""
    interval: PositiveFloat | None = None
    """Metres between grid nodes. Unset: the grid's, or 0.5."""
    grid: RelativePath | None = None
    """A grid file to load if it exists, and to save to."""
    run: Path | None = None
    """Start from this run's grid and planner settings."""
    learning: bool | None = None
    """Remember failures in the grid. Unset: true."""


def _start_bridge(node: BeagNode) -> None:
    from beag_ros.pose_bridge import PoseBridge

    settings: BridgeSettings = node.settings

    def goal_problem(goal: np.ndarray) -> str | None:
        inside = np.all((goal >= settings.low) & (goal <= settings.high))
        return None if inside else f"outside the goal box {settings.low} to {settings.high}"

    own = settings.model_dump(exclude={"low", "high"})
    PoseBridge(node, k=len(settings.low), goal_problem=goal_problem, **own)


_BRIDGE_ROW = NodeEntry("pose_bridge", _start_bridge, BridgeSettings)


def _prepare(arguments: Arguments, plan: Plan) -> None:
    run = Run(arguments.run) if arguments.run else None
    typed = arguments.model_dump(exclude_unset=True, exclude={"run"})
    for_bridge = {key: typed.pop(key) for key in PoseSettings.model_fields if key in typed}
    below: dict[str, Any] = (run_settings(run) if run else _DEFAULTS) | {"learning": True}
    grid = plan.settings(PLANNER_ROW.name, LivePlannerSettings, below, typed).grid
    planner = plan.settings(PLANNER_ROW.name, LivePlannerSettings, below | saved_shape(grid), typed)
    start_planner(plan, run, planner)

    box = planner.model_dump(include={"low", "high", "frame"})
    for key, value in plan.parameters.get(_BRIDGE_ROW.name, {}).items():
        if value != box.get(key, value):
            raise InputError(f"{plan.params_file}: set {key} on the planner, not on pose_bridge")
    period = {"period": run.spec.control_period if run else _PERIOD}
    bridge = plan.settings(_BRIDGE_ROW.name, BridgeSettings, period, for_bridge | box)
    plan.start(_BRIDGE_ROW, bridge)
    plan.notes.append(
        f"Planning in {planner.low} to {planner.high} of frame '{planner.frame}', from poses on "
        f"{bridge.pose_topic} and goals on goal_pose."
    )


LAUNCH = Launch(Arguments, (PLANNER_ROW, _BRIDGE_ROW), _prepare)
