"""`planner`: waypoints for one robot in real time, from a run's grid or a blank one."""

from __future__ import annotations

import copy
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import Field, ValidationInfo, model_validator

from beag.nodes.executable import Executable, RegionSettings, given_path
from beag.run.autosave import Autosave
from beag.run.config import refuse_changes
from beag.run.deployment import in_cell
from beag.run.run import Run
from beag_core.errors import InputError
from beag_core.foresight import Foresight
from beag_core.parts import Guide
from beag_core.places import Places
from beag_core.settings import RelativePath
from beag_core.storage import fitting, load_state, save_state
from beag_planner import Planner, PlannerSettings
from beag_robots.kinds import Kind, kind_of

if TYPE_CHECKING:
    from beag_robots.wheeled.settings import BaseSettings
    from beag_ros.node import BeagNode

Radius = Annotated[float, Field(ge=0.03, le=2)]
DEFAULT_RADIUS = 0.18

# What a grid was built from, and so cannot change once there is one.
_SHAPE = {"low", "high", "frame", "graph", "interval", "offset", "random_nodes", "diagonals"}
# With no run: for an indoor base at 10 Hz, whose controller may turn on the spot for a while.
_INDOORS = {"interval": 0.5, "waypoint_radius": 0.25, "stall_steps": 50, "timeout_steps": 300}


class LivePlannerSettings(PlannerSettings, RegionSettings):
    learning: bool = False
    """Write this robot's successes and failures to the grid."""
    grid: RelativePath | None = None
    """A grid file. It is loaded if it exists, and saved by `save_grid` and, while learning, every
    30 s and at the end. Unset: `save_grid` writes a new file."""
    cell: RelativePath | None = None
    """The changed cell of a deployed arm, for its foresight."""
    radius: Radius = DEFAULT_RADIUS
    """With `foresight` and no run: metres from the centre to the edge of the robot that scans."""

    @classmethod
    def defaults(cls, run: Run | None) -> dict[str, Any]:
        return run.config.planner.model_dump() | super().defaults(run) if run else _INDOORS

    @model_validator(mode="before")
    @classmethod
    def _over_saved_shape(cls, given: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        return saved_shape(given_path(given, "grid", info)) | given


def saved_shape(grid: Path | None) -> dict[str, Any]:
    """The settings that a live planner's grid file was built from. Empty if there is no file."""
    if grid is None or not grid.exists():
        return {}
    if not isinstance(shape := load_state(grid, "grid").get("shape"), dict):
        raise InputError(
            f"grid: {grid} is a training's grid, which is never overwritten; give its folder as "
            "run, and a new file as grid"
        )
    return shape


def scanning_base(run: Run | None, radius: float) -> BaseSettings:
    """The robot behind a pose bridge that has a scan: the run's, or else a round one at 10 Hz."""
    from beag_robots.wheeled.settings import BaseSettings

    if run is None:
        return BaseSettings(radius=radius, period=0.1, scan_range=10)
    from beag_robots.wheeled.setup import WheeledSetup

    if not isinstance(run.setup, WheeledSetup):
        raise InputError(f"scan: the robot of {run.path} has no scanner; leave one of them out")
    return run.setup.settings


def make_live_guide(settings: LivePlannerSettings, run: Run | None) -> Guide:
    """From the grid file, or else the run's grid, or else a blank one."""
    own = PlannerSettings(
        **{name: getattr(settings, name) for name in PlannerSettings.model_fields}
    )
    if settings.grid and not settings.grid.parent.is_dir():
        raise InputError(f"grid: there is no folder {settings.grid.parent}")
    shape = settings.model_dump(include=_SHAPE)
    if run:
        trained = {key: value for key, value in settings.defaults(run).items() if key in _SHAPE}
        refuse_changes(trained, shape, f"the grid of {run.path} has another shape")
        robot = in_cell(run.setup, settings.cell) if own.foresight else None
        run = copy.copy(run)
        run.config = run.config.model_copy(update={"planner": own})
        guide = run.load_guide(robot=robot)
    else:
        guide = Planner(settings.low, settings.high, settings.goal_radius, own)
        if own.foresight:
            from beag_robots.wheeled.foresight.foresight import BaseForesight

            base = scanning_base(None, settings.radius)
            guide.foresee(BaseForesight(base, np.empty((0, 2)), mapped=False))
    if settings.grid and (saved := saved_shape(settings.grid)):
        refuse_changes(saved, shape, f"the grid in {settings.grid} has another shape")
        adapted = load_state(settings.grid, "grid")
        with fitting(settings.grid):
            guide.restore(adapted)
        if run:
            run.require_adapted_grid(settings.grid, adapted)
    # An arm's planner works in radians, and each goal has its own tolerance in metres.
    radius = run.spec.goal_radius if run and run.spec.tool_box else settings.goal_radius
    return guide.deployed(settings.learning, radius)


def _follow_cell(node: BeagNode, guide: Guide, kind: Kind, robot: Any) -> None:
    from beag_ros.job.cell import CellFollower

    def foresight(text: str) -> Foresight | None:
        nonlocal robot
        before, robot = robot, kind.in_scene(robot, text)
        return None if robot is before else robot.foresight(True)

    def adopt(new: Foresight | None) -> None:
        if new:
            guide.foresee(new)

    CellFollower(node, foresight, adopt, confirms=True)


def _start(node: BeagNode) -> None:
    from beag_planner.node import LivePlannerNode

    settings: LivePlannerSettings = node.settings
    run = Run(settings.run) if settings.run else None
    guide = make_live_guide(settings, run)
    origin = {"shape": settings.model_dump(include=_SHAPE), "run": run and run.checksums.identity()}

    def save() -> Path:
        folder = settings.run or Path.cwd()
        path = settings.grid or folder / time.strftime("grid_%Y%m%d_%H%M%S.npz")
        save_state(path, "grid", guide.state() | origin)
        return path

    LivePlannerNode(node, guide, settings.frame, save, run.places if run else Places())
    if run and settings.foresight and (kind := kind_of(run.setup)) and "cell" in kind.choices:
        _follow_cell(node, guide, kind, in_cell(run.setup, settings.cell))
    if settings.learning and settings.grid:
        autosave = Autosave(save, node.get_logger().error)
        node.create_timer(autosave.SECONDS, autosave)
        node.on_exit.callback(autosave, last=True)


PLANNER = Executable("planner", _start, LivePlannerSettings)
