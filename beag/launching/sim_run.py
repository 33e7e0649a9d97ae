"""The `sim_run` launch: a saved policy and grid move one simulated robot in real time."""

from beag.launching.arguments import typed_for
from beag.launching.live import add_planner, find_run
from beag.launching.table import Launch, Plan
from beag.nodes.display import DISPLAY
from beag.nodes.planner import PLANNER
from beag.nodes.policy import POLICY
from beag.nodes.simulated import SIM_BRIDGE, SimBridgeSettings
from beag.run.run import require_same_robot
from beag_core.settings import RelativePath


class Arguments(SimBridgeSettings):
    needs_run = False

    run: RelativePath | None = None
    """A run folder. Unset: the latest in runs/."""


def _prepare(arguments: Arguments, plan: Plan) -> None:
    run = find_run(arguments.run)
    require_same_robot(run.spec, run.robot.spec, str(run.path))
    plan.add(SIM_BRIDGE, typed_for(SimBridgeSettings, arguments), run=run.path)
    add_planner(plan, {}, run)
    plan.add(POLICY, run=run.path)
    plan.add(DISPLAY, run=run.path, simulated=True, state_publisher=True)
    plan.notes.append(
        f"Running {run.path}. Send goals to {plan.namespace}/goal_pose in frame "
        f"'{run.spec.frame}'; Ctrl-C stops."
    )


LAUNCH = Launch(Arguments, (SIM_BRIDGE, PLANNER, POLICY), _prepare, simulated=lambda _: True)
