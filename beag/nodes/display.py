"""`display` draws a launch as markers, and `viewer` serves those to a browser."""

from __future__ import annotations

import os
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, cast

import numpy as np
from pydantic import Field

from beag.nodes.executable import Executable, Region
from beag.run import Run
from beag.run.deployment import in_cell
from beag.views.viewer import DEFAULT_PORT, require_viser
from beag_core.settings import RelativePath, Settings
from beag_robots.kinds import kind_of
from beag_robots.task import load_task

if TYPE_CHECKING:
    from beag_robots.arm.setup import ArmSetup
    from beag_robots.scenery import Scenery
    from beag_ros.node import BeagNode

_NICENESS = 10  # when cores are short, drawing waits and control does not


class DisplaySettings(Region):
    simulated: bool = False
    """The robot is simulated. The browser viewer sends goals only to such a one, unless asked."""
    cell: RelativePath | None = None
    """The changed cell of a deployed arm."""


class ViewerSettings(Settings):
    port: int = Field(DEFAULT_PORT, ge=0, le=65_535)
    """The browser viewer's, on 127.0.0.1. If it is taken, the next free one."""
    hardware_goals: bool = False
    """Let the browser viewer send goals to a real robot."""


def _start_display(node: BeagNode) -> None:
    from beag_ros.display.goal_marker import GoalMarker
    from beag_ros.display.node import About, Display

    os.nice(_NICENESS)
    settings: DisplaySettings = node.settings
    run = Run(settings.run) if settings.run else None
    title = run.config.task if run else "planner"
    # Read from the file, since building the robot waits for a viewer.
    poses = load_task(run.task_file()).pose_names if run and run.spec.tool_box else []
    about = About(title, simulated=settings.simulated, poses=poses, **settings.region())
    overlay = about.overlay()

    @cache
    def scenery() -> Scenery | None:
        return _scenery(run, settings) if run else None

    def start() -> np.ndarray:
        if run and poses:
            arm = cast("ArmSetup", run.setup)
            return arm.workspace.tool.poses(arm.home)
        position = known.start()[0][0] if (known := scenery()) else overlay.view()[1]
        return np.column_stack([np.eye(3), position])

    def progress() -> str:
        if not (rows := run.metrics() if run else []):
            return "training"
        return f"success {rows[-1]['success']:.0%} at {rows[-1]['steps']:,} steps"

    Display(node, about, scenery, progress)
    if not overlay.flat:
        GoalMarker(node, about.frame, overlay.extent / 8, start, poses)


def _scenery(run: Run, settings: DisplaySettings) -> Scenery:
    robot = in_cell(run.robot if settings.simulated else run.setup, settings.cell)
    kind = kind_of(robot)
    drawing = kind.scenery if kind and not settings.simulated else "beag_sim.scene:Stage"
    scenery: Scenery = resolve_name(drawing)(robot)
    return scenery


def _start_viewer(node: BeagNode) -> None:
    require_viser()
    from beag.views.viewer.live import LiveViewer

    os.nice(_NICENESS)
    viewer = LiveViewer(node, node.settings.port, node.settings.hardware_goals)
    node.on_exit.callback(viewer.page.server.stop)
    print(f"Open {viewer.page.url} in a browser to watch.", flush=True)


DISPLAY = Executable("display", _start_display, DisplaySettings)
VIEWER = Executable("viewer", _start_viewer, ViewerSettings)
