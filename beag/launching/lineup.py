"""From a launch's name and arguments to the processes to start. All bad input is refused here.

The files in `launch/` run in the system's Python, so they ask this module as a program:
`python -m beag.launching.lineup NAME` for the arguments, and with `FD name:=value...` for the
plan.
"""

import json
import os
import signal
import socket
import sys
from dataclasses import asdict, dataclass
from typing import Any

from pydantic import TypeAdapter, ValidationError

from beag.launching.arguments import (
    CommonArguments,
    argument_table,
    parse_arguments,
    read_arguments,
    typed_for,
)
from beag.launching.params_file import SIM_TIME, read_params_file
from beag.launching.table import Plan, PlannedNode, find_launch
from beag.nodes.display import DISPLAY, VIEWER
from beag.views import rviz
from beag.views.viewer import require_viser
from beag_core.errors import BeagError, InputError, unknown
from beag_core.lifeline import END_NOW
from beag_core.overlay import Overlay
from beag_core.parameter_values import to_parameter
from beag_core.user_code import TRUSTED
from beag_ros import isolation, require_ros

# -P: a folder named like one of our packages must not be imported from the working directory.
NODE_PROGRAM = [sys.executable, "-P", "-m", "beag.nodes"]


@dataclass
class Process:
    name: str
    command: list[str]
    parameters: list[str]
    """As `-p name:=value`, for after `--ros-args`."""
    essential: bool = False
    """Whether its exit ends the launch."""
    end_signal: int = END_NOW
    """What it is sent when the launch ends."""


@dataclass
class Lineup:
    """All that a launcher needs."""

    processes: list[Process]
    namespace: str
    remappings: dict[str, str]
    environment: dict[str, str]
    lead: str | None
    notes: list[str]
    shared_imports: list[str]


def make_lineup(name: str, words: list[str], claim: socket.socket, launcher: int) -> Lineup:
    """Check everything, then make the run folder. The launcher keeps `claim` open to the end."""
    launch = find_launch(name)
    given = parse_arguments(launch, words)
    common, own = read_arguments(CommonArguments, given), read_arguments(launch.arguments, given)
    require_ros()
    simulated = launch.simulated(own)
    namespace = isolation.wanted_namespace(common.namespace, simulated)
    nodes = {node.name: node.settings for node in (*launch.nodes, DISPLAY, VIEWER)}
    file, without = common.params_file, common.without or []
    if strange := [node for node in without if node not in nodes]:
        raise InputError(f"without: {unknown('node', strange[0], nodes)}")
    from_file = read_params_file(file, namespace, nodes) if file else {}
    use_sim_time = _pop_sim_time(from_file, str(file)) or common.use_sim_time
    if use_sim_time and simulated:
        raise InputError(f"{SIM_TIME}: beag's simulations keep wall time; set it to false")

    plan = Plan(isolation.claim_namespace(namespace, claim), simulated, from_file, file, without)
    if common.view:
        require_viser()
        plan.add(VIEWER, typed_for(VIEWER.settings, common))
    if common.rviz:
        rviz.require_rviz()
    launch.prepare(own, plan)

    started = {name: node for name, node in plan.nodes.items() if name not in without}
    essential = [node.name for node in launch.nodes if node.name in started]
    clock = {SIM_TIME: True} if use_sim_time else {}
    shared = {"deadline": common.deadline, "launcher": launcher} | clock
    processes = [_node(node, essential, shared) for node in started.values()]
    if common.rviz:
        processes.append(_rviz(plan, clock))
    isolation.sweep_shared_memory()
    notes = [f"Namespace {plan.namespace or '/'}", *plan.notes]
    notes += [f"It runs without {node}." for node in without if node in plan.nodes]
    if simulated and rviz.has_tf() and not common.rviz:
        rules = f"-r __ns:={plan.namespace} -r /tf:=tf -r /tf_static:=tf_static"
        notes.append(f"Its tf stays in its namespace: rviz2 --ros-args {rules}")
    return Lineup(
        processes,
        plan.namespace,
        isolation.SIM_REMAPPINGS if simulated else {},
        isolation.discovery_environment(simulated, common.local_only)
        | {TRUSTED: os.environ.get(TRUSTED, "")},
        launch.lead,
        notes,
        plan.shared_imports,
    )


def _node(node: PlannedNode, essential: list[str], shared: dict[str, Any]) -> Process:
    name = node.executable.name
    peers = {"peers": [other for other in essential if other != name]} if name in essential else {}
    command = [*NODE_PROGRAM, node.executable.command]
    return Process(name, command, _as_words(node.parameters | peers | shared), name in essential)


def _rviz(plan: Plan, parameters: dict[str, Any]) -> Process:
    display = plan.nodes[DISPLAY.name].settings
    region = display.region()
    frame, described = region.pop("frame"), display.state_publisher and rviz.has_tf()
    config = rviz.fitted_config(
        frame, Overlay(**region), plan.rviz_topics, described, display.training
    )
    # Our own nodes watch their launcher, and setpriv ends this one with it.
    command = ["setpriv", "--pdeathsig", "TERM", *rviz.command(plan.namespace, config)]
    return Process("rviz", command, _as_words(parameters), end_signal=signal.SIGINT)


def _as_words(parameters: dict[str, Any]) -> list[str]:
    return [
        word
        for name, value in parameters.items()
        for word in ("-p", f"{name}:={json.dumps(to_parameter(value), ensure_ascii=False)}")
    ]


def _pop_sim_time(parameters: dict[str, dict[str, Any]], source: str) -> bool:
    """The nodes of a launch share one clock, so any node's value is everyone's."""
    values = [own.pop(SIM_TIME, False) for own in parameters.values()]
    try:
        return any(TypeAdapter(list[bool]).validate_python(values))
    except ValidationError:
        raise InputError(f"{source}: {SIM_TIME}: write true or false") from None


def main(name: str, claim: str | None = None, *words: str) -> None:
    try:
        if claim is None:
            answer: Any = argument_table(find_launch(name))
        else:
            with socket.socket(fileno=int(claim)) as shared:
                answer = asdict(make_lineup(name, list(words), shared, os.getppid()))
    except BeagError as error:
        print(f"beag: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
    print(json.dumps(answer))


if __name__ == "__main__":
    main(*sys.argv[1:])
