"""The `sim_train` launch: three parts in lock step, and a supervisor that coaches them."""

from __future__ import annotations

import shlex
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from beag.launching.table import Launch, NodeEntry, Plan
from beag.methods import find_method
from beag.run import Run
from beag.run.config import refuse_changes, user_settings
from beag.run.preparing import prepare_run
from beag.training.cores import physics_threads
from beag.training.team import carry_out
from beag_core.episodes import SimSettings
from beag_core.errors import InputError
from beag_core.schedule import Schedule
from beag_core.settings import Settings, merge
from beag_planner import PlannerSettings
from beag_policy.settings import PolicySettings

if TYPE_CHECKING:
    from beag.run.config import Config
    from beag_ros.node import BeagNode, Work


class Arguments(Settings):
    task: str | None = None
    """A built-in task or a YAML file. Unset: ant_u."""
    seed: int | None = None
    """The same seed gives the same weights as `beag train`. Unset: 0."""
    out: Path | None = None
    """The run folder, new or empty. Unset: a new one in runs/."""
    steps: int | None = None
    """Train this many steps. Unset: stop by rule."""
    preset: str | None = None
    """fast or paper. Unset: fast."""
    method: str | None = None
    """beag, or a baseline that can run apart from its learner. Unset: beag."""
    config: Path | None = None
    """A YAML file of settings. `params_file` goes on top of it."""
    set: str = ""
    """Settings as `a.b=value`, with spaces between. They go on top of both files."""
    policy: str | None = None
    """Start from that run's networks, on a fresh grid."""
    resume: bool = False
    """Continue the run in `out`."""


def _run(node: BeagNode, section: str) -> Run:
    run = Run(node.needed_run)
    stored = getattr(run.config, section).model_dump()
    refusal = "ROS parameters differ from the run's settings; give them in params_file"
    refuse_changes(stored, node.settings.model_dump(), refusal)
    return run


def _start_sim(node: BeagNode) -> Work:
    from beag_sim.node import TrainingSimNode

    part = _run(node, "sim").make_simulation()
    return TrainingSimNode(
        node, "sim", part, partial(carry_out, "sim", part), physics_threads
    ).serve


def _start_planner(node: BeagNode) -> Work:
    from beag_planner.node import TrainingPlannerNode

    run = _run(node, "planner")
    part = run.make_guide()
    carry_out_order = partial(carry_out, "planner", part)
    return TrainingPlannerNode(node, "planner", part, carry_out_order, run.spec.frame).serve


def _start_policy(node: BeagNode) -> Work:
    from beag_policy.node import LearnerNode

    part = _run(node, "policy").make_learner()
    return LearnerNode(node, "policy", part, partial(carry_out, "policy", part)).serve


def _start_supervisor(node: BeagNode) -> Work:
    from beag.training.node import supervise

    return partial(supervise, node, _run(node, "train"))


# Each node's parameters are one section of the run's settings. Torch makes the policy slowest
# to start, so it goes first.
_ROWS = {
    "policy": NodeEntry("policy", _start_policy, PolicySettings),
    "sim": NodeEntry("sim_bridge", _start_sim, SimSettings),
    "planner": NodeEntry("planner", _start_planner, PlannerSettings),
    "train": NodeEntry("supervisor", _start_supervisor, Schedule),
}


def _refuse_shared_learner(config: Config) -> None:
    if find_method(config.method).needs_learner(config):
        raise InputError(
            f"with these settings, the {config.method} method's guide reads the learner's critic, "
            "so the two cannot be separate nodes; use `beag train`"
        )


def _prepare(arguments: Arguments, plan: Plan) -> None:
    from_params = {}
    for section, row in _ROWS.items():
        if row.name in plan.parameters:
            settings = plan.settings(row.name, row.settings, {})
            from_params[section] = settings.model_dump(mode="json", exclude_unset=True)
    try:
        assignments = shlex.split(arguments.set)
    except ValueError as error:
        raise InputError(f"set: {error}") from None
    options = arguments.model_dump(include={"seed", "steps", "preset", "method"})
    typed = user_settings(None, assignments, initial_policy=arguments.policy, **options)
    asked = merge(user_settings(arguments.config), from_params, typed)
    run = prepare_run(
        arguments.task, asked, arguments.out, arguments.resume, _refuse_shared_learner
    )
    with run.locked():  # refuse a run that is under way before any node starts
        plan.run = run.path
    plan.notes.append(f"Training {run.config.task} in {run.path}")
    for section, row in _ROWS.items():
        plan.start(row, getattr(run.config, section))


LAUNCH = Launch(
    Arguments, tuple(_ROWS.values()), _prepare, simulated=lambda _: True, lead="supervisor"
)
