"""The `planner` launch: waypoints for a robot that has its own controller."""

from typing import Annotated

from pydantic import PositiveFloat

from beag.launching.arguments import WithCommas, typed_for
from beag.launching.live import add_planner
from beag.launching.table import Launch, Plan
from beag.nodes.display import DISPLAY
from beag.nodes.planner import DEFAULT_RADIUS, PLANNER, Radius, scanning_base
from beag.nodes.pose_bridge import POSE_BRIDGE, PoseSource
from beag.run import Run
from beag_core.settings import RelativePath
from beag_robots.piloting.profile import Mount
from beag_robots.task import Point

_SEEING = {"foresight": True, "lookahead": 1.0}


class Arguments(PoseSource):
    scan_mount: Annotated[Mount, WithCommas] | None = None
    """The scanner's `x,y,yaw` or `x,y,z,roll,pitch,yaw`. Unset: from `robot_description` or tf."""
    radius: Radius = DEFAULT_RADIUS
    """With `scan` and no `run`: metres from the robot's centre to its edge."""
    low: Annotated[Point, WithCommas] | None = None
    """The goal box's low corner, as `x,y` or `x,y,z`. Unset: the grid's, or -10,-10."""
    high: Annotated[Point, WithCommas] | None = None
    """Its high corner. Unset: the grid's, or 10,10."""
    frame: str | None = None
    """The frame of poses, goals and waypoints. Unset: the grid's, or map."""
    interval: PositiveFloat | None = None
    """Metres between grid nodes. Unset: the grid's, or 0.5."""
    grid: RelativePath | None = None
    """A grid file to load if it exists, and to save to."""
    run: RelativePath | None = None
    """Start from this run's grid and planner settings."""
    learning: bool | None = None
    """Remember failures in the grid. Unset: true."""


def _prepare(arguments: Arguments, plan: Plan) -> None:
    plan.from_file.setdefault(PLANNER.name, {}).setdefault("learning", True)
    run = Run(arguments.run) if arguments.run else None
    if arguments.scan or plan.from_file.get(POSE_BRIDGE.name, {}).get("scan"):
        scanning_base(run, arguments.radius)  # which refuses the run of another robot
        if run is None:
            plan.from_file[PLANNER.name] = _SEEING | plan.from_file[PLANNER.name]
    planner = add_planner(plan, typed_for(PLANNER.settings, arguments), run)
    shared = planner.region() | {"run": planner.run}
    bridge = plan.add(
        POSE_BRIDGE, typed_for(PoseSource, arguments), **shared, radius=planner.radius
    )
    plan.add(DISPLAY, **shared, simulated=False)
    odometry = bridge.pose_topic if bridge.pose_type == "Odometry" else None
    plan.rviz_topics = {"LaserScan": bridge.scan, "Odometry": odometry}
    plan.notes.append(
        f"Planning in {planner.low} to {planner.high} of frame '{planner.frame}', from poses on "
        f"{bridge.pose_topic} and goals on goal_pose."
    )


LAUNCH = Launch(Arguments, (PLANNER, POSE_BRIDGE), _prepare)
