"""The planner and policy rows of the launches that move one robot in real time."""

from __future__ import annotations

import time
from functools import partial
from operator import lt
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import PositiveFloat, model_validator

from beag.launching.table import NodeEntry, Plan
from beag.run.autosave import Autosave
from beag.run.config import refuse_changes
from beag.run.run import POLICY, Run
from beag_core.errors import InputError
from beag_core.parts import Guide
from beag_core.settings import RelativePath
from beag_core.storage import fitting, load_state, save_state
from beag_planner import Planner, PlannerSettings
from beag_robots.task import Point

if TYPE_CHECKING:
    from beag_ros.node import BeagNode, Work

# What a grid was built from, and so cannot change once there is one.
_SHAPE = {"low", "high", "frame", "graph", "interval", "offset", "random_nodes", "diagonals"}


class LivePlannerSettings(PlannerSettings):
    low: Point = [-10.0, -10.0]
    """The goal box's low corner in metres. Three numbers plan in 3-D."""
    high: Point = [10.0, 10.0]
    """The goal box's high corner."""
    frame: str = "map"
    """The frame of poses, goals and waypoints."""
    goal_radius: PositiveFloat = 0.25
    """Metres within which a goal is reached."""
    learning: bool = False
    """Write this robot's successes and failures to the grid."""
    grid: RelativePath | None = None
    """A grid file. It is loaded if it exists, and saved by `save_grid` and, while learning, every
    30 s and at the end. Unset: `save_grid` writes a new file."""

    @model_validator(mode="after")
    def _ordered_box(self) -> LivePlannerSettings:
        if len(self.low) != len(self.high) or not all(map(lt, self.low, self.high)):
            raise ValueError("low must be below high on every axis")
        return self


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


def run_settings(run: Run) -> dict[str, Any]:
    """The live planner's settings as the run was trained."""
    spec = run.spec
    box = {"low": spec.goal_low, "high": spec.goal_high, "frame": spec.frame}
    return run.config.planner.model_dump() | box | {"goal_radius": spec.goal_radius}


def make_live_guide(settings: LivePlannerSettings, run: Run | None) -> Guide:
    """From the grid file, or else the run's grid, or else a blank one."""
    own = PlannerSettings(
        **{name: getattr(settings, name) for name in PlannerSettings.model_fields}
    )
    shape = settings.model_dump(include=_SHAPE)
    if run:
        trained = {key: value for key, value in run_settings(run).items() if key in _SHAPE}
        refuse_changes(trained, shape, f"the grid of {run.path} has another shape")
        run = Run(run.path)
        run.config = run.config.model_copy(update={"planner": own})
        guide = run.load_guide()
    else:
        guide = Planner(settings.low, settings.high, settings.goal_radius, own)
    if settings.grid and (saved := saved_shape(settings.grid)):
        refuse_changes(saved, shape, f"the grid in {settings.grid} has another shape")
        adapted = load_state(settings.grid, "grid")
        with fitting(settings.grid):
            guide.restore(adapted)
        if run:
            run.require_adapted_grid(settings.grid, adapted)
    return guide.deployed(settings.learning, settings.goal_radius)


def _start_planner(node: BeagNode) -> None:
    from beag_planner.node import LivePlannerNode

    settings: LivePlannerSettings = node.settings
    run = Run(node.run) if node.run else None
    guide = make_live_guide(settings, run)
    origin = {"shape": settings.model_dump(include=_SHAPE), "run": run and run.checksums.identity()}

    def save() -> Path:
        path = settings.grid or (node.run or Path.cwd()) / time.strftime("grid_%Y%m%d_%H%M%S.npz")
        save_state(path, "grid", guide.state() | origin)
        return path

    LivePlannerNode(node, guide, settings.frame, save)
    if settings.learning and settings.grid:
        autosave = Autosave(save, node.get_logger().error)
        node.create_timer(autosave.SECONDS, autosave)
        node.on_exit.callback(autosave, last=True)


def _start_policy(node: BeagNode) -> Work:
    from beag_policy.node import serve_policy

    return partial(serve_policy, node, Run(node.needed_run).load_policy())


PLANNER_ROW = NodeEntry("planner", _start_planner, LivePlannerSettings)
POLICY_ROW = NodeEntry("policy", _start_policy)


def find_run(given: Path | None) -> Run:
    """A run with a policy: the one given, or else the latest in runs/."""
    if given is None:
        policies = Path("runs").glob(f"*/{POLICY}")
        if (latest := max(policies, key=lambda path: path.stat().st_mtime, default=None)) is None:
            raise InputError("run: give a run folder; there is none with a policy in runs/")
        given = latest.parent
    run = Run(given)
    run.verify()
    return run


def start_planner(plan: Plan, run: Run | None, settings: LivePlannerSettings) -> None:
    """Add the planner, after checking that its grid loads and can be saved."""
    make_live_guide(settings, run)
    if settings.grid and not settings.grid.parent.is_dir():
        raise InputError(f"grid: there is no folder {settings.grid.parent}")
    plan.run = run.path if run else None
    plan.start(PLANNER_ROW, settings)


def start_planner_and_policy(plan: Plan, run: Run, **planner_defaults: Any) -> None:
    """Add both nodes for `run`. `params_file` goes on top of `planner_defaults`."""
    below = run_settings(run) | planner_defaults
    start_planner(plan, run, plan.settings(PLANNER_ROW.name, LivePlannerSettings, below))
    plan.start(POLICY_ROW)
