"""The `sim_run` launch: a saved policy and grid move one simulated robot in real time."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from beag.launching.live import PLANNER_ROW, POLICY_ROW, find_run, start_planner_and_policy
from beag.launching.table import Launch, NodeEntry, Plan
from beag.run.run import Run, require_same_robot
from beag_core.settings import Settings

if TYPE_CHECKING:
    from beag_ros.node import BeagNode


class BridgeSettings(Settings):
    seed: int = Field(0, ge=0, lt=2**63)
    """Of the start pose and the first goal."""
    speed: float = Field(1.0, ge=0.01, le=100)
    """Simulated seconds per second, as far as the machine allows."""
    first_goal: bool = True
    """Set off for the task's own goal without waiting for one on `goal_pose`."""


class Arguments(BridgeSettings):
    run: Path | None = None
    """A run folder. Unset: the latest in runs/."""


def _start_bridge(node: BeagNode) -> None:
    from beag_sim.node import LiveSimNode

    LiveSimNode(node, Run(node.needed_run).robot, **node.settings.model_dump())


_BRIDGE_ROW = NodeEntry("sim_bridge", _start_bridge, BridgeSettings)


def _prepare(arguments: Arguments, plan: Plan) -> None:
    run = find_run(arguments.run)
    require_same_robot(run.spec, run.robot.spec, str(run.path))
    typed = arguments.model_dump(include=set(BridgeSettings.model_fields), exclude_unset=True)
    plan.start(_BRIDGE_ROW, plan.settings(_BRIDGE_ROW.name, BridgeSettings, {}, typed))
    start_planner_and_policy(plan, run)
    plan.notes.append(
        f"Running {run.path}. Send goals to {plan.namespace}/goal_pose in frame "
        f"'{run.spec.frame}'; Ctrl-C stops."
    )


LAUNCH = Launch(
    Arguments, (_BRIDGE_ROW, PLANNER_ROW, POLICY_ROW), _prepare, simulated=lambda _: True
)
