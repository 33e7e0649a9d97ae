"""What the launches that move one robot in real time share."""

from pathlib import Path
from typing import Any

from beag.launching.table import Plan
from beag.nodes.planner import PLANNER, LivePlannerSettings, make_live_guide
from beag.run.run import POLICY, Run
from beag_core.errors import InputError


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


def add_planner(
    plan: Plan, typed: dict[str, Any], run: Run | None, cell: Path | None = None
) -> LivePlannerSettings:
    """Add the planner, and check that its grid loads and can be saved."""
    settings: LivePlannerSettings = plan.add(PLANNER, typed, run=run and run.path, cell=cell)
    make_live_guide(settings, run)
    return settings
