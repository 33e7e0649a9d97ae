"""The `deploy` launch: a saved policy and grid drive a real arm or base, or a simulated one."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Literal

from pydantic import Field

from beag.deploying.deployment import Choices, Deployment
from beag.launching import deploy_nodes
from beag.launching.deploy_nodes import BridgeSettings, DriverSettings
from beag.launching.live import PLANNER_ROW, POLICY_ROW, find_run, start_planner_and_policy
from beag.launching.table import Launch, NodeEntry, Plan
from beag_core.errors import InputError
from beag_core.settings import RelativePath

ADAPTED_GRID = "adapted_grid.npz"

_BRIDGE = NodeEntry("bridge", deploy_nodes.start_bridge, BridgeSettings)
_GUARD = NodeEntry("guard", deploy_nodes.start_guard, deploy_nodes.GuardSettings)
_DRIVER = NodeEntry("sim_driver", deploy_nodes.start_driver, DriverSettings)


class Arguments(Choices):
    run: Path | None = None
    """A run folder. Unset, in a rehearsal: the latest in runs/."""
    driver: Literal["real", "sim"] = "real"
    """`sim` rehearses against a simulated driver, in a namespace of its own."""
    dry_run: bool = False
    """Show everything and command nothing."""
    learning: bool | None = None
    """Adapt a copy of the grid on the job. Unset: a base does, and an arm does not."""
    grid: RelativePath | None = None
    """The file of that copy. Unset: adapted_grid.npz in the run; a rehearsal keeps none."""
    seed: int = Field(0, ge=0, lt=2**63)
    """Of the simulated driver's delay and errors."""


def _prepare(arguments: Arguments, plan: Plan) -> None:
    if arguments.run is None and not plan.simulated:
        raise InputError("run: give the run folder; a real robot is never driven by a guess")
    run = find_run(arguments.run)
    for row in (_BRIDGE, _GUARD, _DRIVER):
        for key in plan.parameters.get(row.name, {}).keys() & deploy_nodes.SET_BY_LAUNCH:
            raise InputError(f"{plan.params_file}: {row.name}: the launch sets {key}; remove it")
    typed = arguments.model_dump(include={*Choices.model_fields, "dry_run"}, exclude_unset=True)
    bridge = plan.settings(_BRIDGE.name, BridgeSettings, {"simulated": plan.simulated}, typed)
    deployment = Deployment.of(run, bridge, plan.simulated)
    kind, profile = deployment.kind, deployment.profile

    own = plan.parameters.setdefault(PLANNER_ROW.name, {})
    own |= arguments.model_dump(include={"learning", "grid"}, exclude_none=True)
    learning = own.setdefault("learning", kind.learns_on_the_job and run.config.method == "beag")
    if learning and not (plan.simulated or bridge.dry_run) and "grid" not in own:
        if not os.access(run.path, os.W_OK):
            raise InputError(f"grid: {run.path} is read-only; give a file elsewhere")
        own["grid"] = run.path.absolute() / ADAPTED_GRID
    start_planner_and_policy(plan, run)
    plan.start(_BRIDGE, bridge)
    plan.adjust("display", cell=bridge.cell)
    shared = {"choices": bridge.model_dump(include=set(Choices.model_fields))}
    if kind.guard and not bridge.dry_run:
        guard = shared | {"simulated": plan.simulated}
        plan.start(_GUARD, plan.settings(_GUARD.name, deploy_nodes.GuardSettings, guard))
    if plan.simulated:
        seed = arguments.model_dump(include={"seed"}, exclude_unset=True)
        plan.start(_DRIVER, plan.settings(_DRIVER.name, DriverSettings, shared, seed))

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
    (_BRIDGE, _GUARD, _DRIVER, PLANNER_ROW, POLICY_ROW),
    _prepare,
    simulated=lambda arguments: arguments.driver == "sim",
)
