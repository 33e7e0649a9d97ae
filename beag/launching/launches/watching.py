"""What every launch includes: the display node and, on request, RViz and the browser viewer."""

from __future__ import annotations

import os
from functools import cache, partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from pydantic import Field

from beag.launching.table import Group, NodeEntry, Plan
from beag.run import Run
from beag.views import rviz
from beag.views.viewer import DEFAULT_PORT, require_viser
from beag_core.errors import InputError
from beag_core.settings import RelativePath, Settings
from beag_robots.kinds import kind_of

if TYPE_CHECKING:
    import numpy as np

    from beag_robots.scenery import Scenery
    from beag_ros.display.node import About
    from beag_ros.node import BeagNode, Work

_NICENESS = 10  # when cores are short, drawing waits and control does not
_BOX = ("frame", "low", "high", "goal_radius")


class DisplaySettings(Settings):
    simulated: bool = False
    """Set by the launch. The browser viewer sends goals only to a simulation, unless asked."""
    cell: RelativePath | None = None
    """Set by the launch: the changed cell of a deployed arm."""


class ViewerSettings(Settings):
    port: int = Field(DEFAULT_PORT, ge=0, le=65_535)
    """The browser viewer's, on 127.0.0.1. If it is taken, the next free one."""
    hardware_goals: bool = False
    """Let the browser viewer send goals to a real robot."""


class Arguments(ViewerSettings):
    rviz: bool = False
    """Open RViz, set up for this robot."""
    view: bool = False
    """Serve the browser viewer."""


def _start_display(node: BeagNode) -> Work | None:
    os.nice(_NICENESS)
    if node.run is None:
        return partial(_display_planner_alone, node)
    from beag_ros.display.node import About

    run = Run(node.run)
    box = (run.spec.frame, run.spec.goal_low, run.spec.goal_high, run.spec.goal_radius)
    _display(node, About(run.config.task, *box, node.settings.simulated), run)
    return None


def _display_planner_alone(node: BeagNode) -> int:
    """With no run, only the planner knows the goal box."""
    from rcl_interfaces.srv import GetParameters
    from rclpy.parameter import parameter_value_to_python

    from beag_ros.display.node import About

    planner = node.create_client(GetParameters, "planner/get_parameters")
    box: list[Any] = []
    # It answers before it has declared its parameters, with none.
    while len(box) < len(_BOX) or None in box:
        if node.stopping.wait(0.2):
            return 0
        if planner.service_is_ready():
            answer = planner.call(GetParameters.Request(names=_BOX), timeout_sec=2.0)
            box = [parameter_value_to_python(value) for value in answer.values] if answer else []
    frame, low, high, radius = box
    _display(node, About("planner", frame, low, high, radius, node.settings.simulated), None)
    node.stopping.wait()
    return 0


def _display(node: BeagNode, about: About, run: Run | None) -> None:
    from beag_ros.display.goal_marker import GoalMarker
    from beag_ros.display.node import Display

    overlay = about.overlay()

    @cache
    def stage() -> Scenery | None:
        if run is None:
            return None
        robot = run.robot if node.settings.simulated else run.setup
        kind, cell = kind_of(robot), node.settings.cell
        robot = kind.in_cell(robot, cell) if kind and cell else robot
        drawing = "beag_sim.scene:Stage" if node.settings.simulated or not kind else kind.scenery
        scenery: Scenery = resolve_name(drawing)(robot)
        return scenery

    def start() -> np.ndarray:
        return known.start()[0][0] if (known := stage()) else overlay.view()[1]

    def progress() -> str:
        if not (rows := run.metrics() if run else []):
            return "training"
        return f"success {rows[-1]['success']:.0%} at {rows[-1]['steps']:,} steps"

    Display(node, about, stage, progress)
    if not overlay.flat:
        GoalMarker(node, about.frame, overlay.extent / 8, start)


def _start_viewer(node: BeagNode) -> None:
    from beag.views.viewer.live import LiveViewer

    os.nice(_NICENESS)
    viewer = LiveViewer(node, node.settings.port, node.settings.hardware_goals)
    node.on_exit.callback(viewer.page.server.stop)
    print(f"Open {viewer.page.url} in a browser to watch.", flush=True)


_DISPLAY = NodeEntry("display", _start_display, DisplaySettings, essential=False)
_VIEWER = NodeEntry("viewer", _start_viewer, ViewerSettings, essential=False)
_RVIZ = NodeEntry("rviz", command=rviz.rviz_command, essential=False)
_FRAME = NodeEntry("rviz_frame", command=rviz.frame_command, essential=False)


def _prepare(arguments: Arguments, plan: Plan) -> None:
    if plan.parameters.get(_DISPLAY.name):
        raise InputError(f"{plan.params_file}: display: the launch sets these; remove them")
    plan.start(_DISPLAY, DisplaySettings(simulated=plan.simulated))
    if arguments.view:
        require_viser()
        typed = arguments.model_dump(include=set(ViewerSettings.model_fields), exclude_unset=True)
        plan.start(_VIEWER, plan.settings(_VIEWER.name, ViewerSettings, {}, typed))
    if arguments.rviz:
        rviz.require_rviz()
        plan.start(_RVIZ)
        plan.start(_FRAME)


ADD_ON = Group(Arguments, (_DISPLAY, _VIEWER, _RVIZ, _FRAME), _prepare)
