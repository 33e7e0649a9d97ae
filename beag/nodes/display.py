"""`display` draws a launch as markers, and `viewer` serves those to a browser."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, cast

import numpy as np
from pydantic import Field

from beag.nodes.executable import Executable, RegionSettings
from beag.run import Run
from beag.run.deployment import in_cell
from beag.views.viewer import DEFAULT_PORT, require_viser
from beag_core.errors import InputError
from beag_core.goals import GoalChoices
from beag_core.settings import RelativePath, Settings
from beag_robots.kinds import kind_of

if TYPE_CHECKING:
    from beag_robots.arm.setup import ArmSetup
    from beag_robots.scenery import Scenery
    from beag_ros.node import BeagNode

_NICENESS = 10  # when cores are short, drawing waits and control does not


class DisplaySettings(RegionSettings):
    simulated: bool = False
    """The robot is simulated. The browser viewer sends goals only to such a one, unless asked."""
    training: bool = False
    """The run is being trained, so its progress is shown in place of a goal."""
    state_publisher: bool = False
    """Publish `robot_description` and tf for a `sim_bridge`. It needs `simulated`."""
    cell: RelativePath | None = None
    """The changed cell of a deployed arm."""


class ViewerSettings(Settings):
    port: int = Field(DEFAULT_PORT, ge=0, le=65_535)
    """The browser viewer's, on 127.0.0.1. If it is taken, the next free one."""
    hardware_goals: bool = False
    """Let the browser viewer enable a real robot and send it goals."""


def _start_display(node: BeagNode) -> None:
    from std_msgs.msg import String

    from beag_ros import topics
    from beag_ros.display.about import About
    from beag_ros.display.buttons import Hand
    from beag_ros.display.goal_marker import GoalMarker
    from beag_ros.display.node import Display
    from beag_ros.display.simulated import MapServer, StatePublisher

    hand = Hand(node)
    os.nice(_NICENESS)  # which on Linux lowers this thread, and those started later
    settings: DisplaySettings = node.settings
    run = Run(settings.run) if settings.run else None
    title = run.config.task if run else "planner"
    choices = run.goal_choices() if run else GoalChoices()
    shown = settings.model_dump(include={"simulated", "training"})
    about = About(title, choices=choices, **shown, **settings.region())
    overlay = about.overlay()

    cell = ""  # as the bridge last told it

    @cache
    def scenery() -> Scenery | None:
        return _scenery(run, settings, cell) if run else None

    def on_cell(message: String) -> None:
        nonlocal cell
        cell = message.data
        scenery.cache_clear()
        display.redraw()

    def start() -> np.ndarray:
        if run and choices.joints:
            arm = cast("ArmSetup", run.setup)
            return arm.workspace.tool.poses(arm.home)
        position = known.start()[0][0] if (known := scenery()) else overlay.view()[1]
        return np.column_stack([np.eye(3), position])

    display = Display(node, about, scenery, lambda: _describe_training(run) if run else "")
    node.create_subscription(String, topics.CELL, on_cell, topics.LATCHED)
    if not settings.training:
        GoalMarker(node, about, start, display.note, hand)
    if run and settings.simulated:
        simulated = cast("Callable[[], Scenery]", scenery)
        if settings.state_publisher:
            StatePublisher(node, about.frame, overlay.flat, simulated)
        if overlay.flat:
            MapServer(node, about.frame, simulated)


def _describe_training(run: Run) -> str:
    summary = run.summary()
    for row in [summary] if summary.get("finished") else run.metrics()[-1:]:
        stage = "finished" if row is summary else "is unfinished"
        rate = f"{row['success']:.0%} of {row['episodes']} episodes"
        return f"training {stage}: success {rate} at {row['steps']:,} steps"
    return "training has had no evaluation"


def _scenery(run: Run, settings: DisplaySettings, cell: str) -> Scenery:
    robot = in_cell(run.robot if settings.simulated else run.setup, settings.cell)
    if (kind := kind_of(robot)) and cell and "cell" in kind.choices:
        with suppress(InputError):  # the planner says what is wrong with it
            robot = kind.in_scene(robot, cell)
    drawing = kind.scenery if kind and not settings.simulated else "beag_sim.scene:Stage"
    scenery: Scenery = resolve_name(drawing)(robot)
    return scenery


def _start_viewer(node: BeagNode) -> None:
    require_viser()
    from beag.views.viewer.live import LiveViewer

    # It keeps its priority, since Stop passes through it.
    viewer = LiveViewer(node, node.settings.port, node.settings.hardware_goals)
    node.on_exit.callback(viewer.close, with_launch=True)
    print(f"Open {viewer.page.url} in a browser to watch.", flush=True)


DISPLAY = Executable("display", _start_display, DisplaySettings)
VIEWER = Executable("viewer", _start_viewer, ViewerSettings)
