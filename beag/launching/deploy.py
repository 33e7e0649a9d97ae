"""The `deploy` launch: a saved policy and grid drive a real arm or base, or a simulated one."""

import os
from pathlib import Path
from typing import Literal

from pydantic import Field

from beag.launching.arguments import typed_for
from beag.launching.live import add_planner, find_run
from beag.launching.table import Launch, Plan
from beag.nodes.display import DISPLAY
from beag.nodes.hardware import BRIDGE, GUARD
from beag.nodes.planner import PLANNER
from beag.nodes.policy import POLICY
from beag.nodes.simulated import SIM_DRIVER
from beag.run.deployment import Choices, Deployment
from beag_core.errors import InputError
from beag_core.settings import RelativePath

ADAPTED_GRID = "adapted_grid.npz"
_ADAPTED_POSTURES = "adapted_postures.npz"  # beside an older arm's adapted grid, which stays


class Arguments(Choices):
    run: Path | None = None
    """A run folder. Unset, in a rehearsal: the latest in runs/."""
    driver: Literal["real", "sim"] = "real"
    """`sim` rehearses against a simulated driver, in a namespace of its own."""
    dry_run: bool = False
    """Show everything and command nothing."""
    learning: bool | None = None
    """Remember failures, in a copy of the planner's grid. Unset: a base does, and an arm does
    not."""
    grid: RelativePath | None = None
    """The file of that copy. Unset: adapted_grid.npz in the run; a rehearsal keeps none."""
    seed: int = Field(0, ge=0, lt=2**63)
    """The seed for the simulated driver's delay and errors."""


def _prepare(arguments: Arguments, plan: Plan) -> None:
    if arguments.run is None and not plan.simulated:
        raise InputError("run: give the run folder; a real robot is never driven by a guess")
    run = find_run(arguments.run)
    shared = {"run": run.path, "simulated": plan.simulated}
    bridge = plan.add(BRIDGE, typed_for(BRIDGE.settings, arguments), **shared)
    deployment = Deployment.of(run, bridge, plan.simulated)
    kind, profile = deployment.kind, deployment.profile

    planner = plan.from_file.get(PLANNER.name, {}) | typed_for(PLANNER.settings, arguments)
    can_learn = kind.learns_on_the_job and run.config.method == "beag"
    learning = planner.setdefault("learning", can_learn)
    if learning and not (plan.simulated or bridge.dry_run) and "grid" not in planner:
        if not os.access(run.path, os.W_OK):
            raise InputError(f"grid: {run.path} is read-only; give a file elsewhere")
        planner["grid"] = run.path / (_ADAPTED_POSTURES if run.is_tool_space_arm else ADAPTED_GRID)
    add_planner(plan, planner, run, bridge.cell)
    plan.add(POLICY, run=run.path)
    plan.add(DISPLAY, **shared, cell=bridge.cell)
    choices = bridge.model_dump(include=set(Choices.model_fields))
    if kind.guard and not bridge.dry_run:
        plan.add(GUARD, **shared, **choices)
    if plan.simulated:
        plan.add(SIM_DRIVER, typed_for(SIM_DRIVER.settings, arguments), run=run.path, **choices)

    shown = {"RobotModel": "robot_description", "LaserScan": "scan", "Odometry": "odom"}
    plan.rviz_topics = {name: getattr(profile, key, None) for name, key in shown.items()}

    topic = profile.command_topic
    topic = topic if topic.startswith("/") else f"{plan.namespace}/{topic}"
    whose = "a simulated driver" if plan.simulated else "the REAL driver"
    where = f" --namespace {plan.namespace or '/'}"
    plan.notes.append(
        f"Dry run of {run.path}: goals are planned, and nothing is sent to {topic}."
        if bridge.dry_run
        else f"{run.path} commands {whose} on {topic}, at {profile.speed:.0%} speed.\n"
        f"It is disarmed until `beag enable{where}`. Goals are in frame '{run.spec.frame}'."
    )


LAUNCH = Launch(
    Arguments,
    (BRIDGE, GUARD, SIM_DRIVER, PLANNER, POLICY),
    _prepare,
    simulated=lambda arguments: arguments.driver == "sim",
)
