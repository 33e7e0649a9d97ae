"""From a launch's name and arguments to the processes to start. All bad input is refused here.

The files in `launch/` run in the system's Python, so they ask this module as a program:
`python -m beag.launching.processes NAME` for the arguments, and with `FD name:=value...` for the
plan.
"""

import json
import os
import secrets
import socket
import sys
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from typing import Any

from pydantic import TypeAdapter, ValidationError

from beag.launching import isolation
from beag.launching.params_file import SIM_TIME, read_params_file
from beag.launching.table import CommonArguments, Launch, NodeEntry, Plan, find_launch, groups
from beag_core.errors import BeagError, InputError, unknown
from beag_core.settings import Settings, validate
from beag_core.user_code import TRUSTED

ASSIGNMENT = "BEAG_NODE"
"""The environment variable that holds a node's `Assignment`."""


class Assignment(Settings):
    """What a node is told beyond its ROS arguments."""

    values: dict[str, Any] = {}
    run: str | None = None
    channel: str = ""
    peers: list[str] = []
    deadline: float = CommonArguments.model_fields["deadline"].default
    launcher: int | None = None
    """The parent's process id. The node ends with it."""
    command: list[str] = []
    """Another program to run in the node's place."""


@dataclass
class Process:
    name: str
    command: list[str]
    environment: dict[str, str]
    essential: bool


@dataclass
class Lineup:
    """All that a launcher needs."""

    processes: list[Process]
    namespace: str
    remappings: dict[str, str]
    use_sim_time: bool
    lead: str | None
    notes: list[str]


def argument_table(launch: Launch) -> dict[str, tuple[str, str]]:
    """Each argument's default, as typed, and description. Empty text leaves an argument unset."""
    kinds = [group.arguments for group in reversed(groups(launch))]
    kinds.append(CommonArguments)
    return {
        name: (_as_typed(field.default), " ".join((field.description or "").split()))
        for kind in kinds
        for name, field in kind.model_fields.items()
    }


def parse_arguments(launch: Launch, words: list[str]) -> dict[str, str]:
    known, given = argument_table(launch), {}
    for word in words:
        name, separator, value = word.partition(":=")
        if not separator:
            raise InputError(f"'{word}': write a launch argument as name:=value")
        if name not in known:
            raise InputError(unknown("argument", name, known))
        if name in given:
            raise InputError(f"{name} is given twice; keep one")
        given[name] = value
    return {name: value for name, value in given.items() if value != ""}


def make_lineup(name: str, words: list[str], claim: socket.socket, launcher: int) -> Lineup:
    """Check everything, then make the run folder. The launcher keeps `claim` open to the end."""
    launch = find_launch(name)
    given = parse_arguments(launch, words)
    common = _arguments(CommonArguments, given)
    arguments = [_arguments(group.arguments, given) for group in groups(launch)]
    require_ros()
    simulated = launch.simulated(arguments[-1])
    namespace = isolation.wanted_namespace(common.namespace, simulated)
    nodes = {row.name: row.settings for group in groups(launch) for row in group.rows}
    file = common.params_file
    parameters = read_params_file(file, namespace, nodes) if file else {}
    use_sim_time = _pop_sim_time(parameters, str(file)) or common.use_sim_time
    if use_sim_time and simulated:
        raise InputError(f"{SIM_TIME}: beag's simulations keep wall time; set it to false")

    plan = Plan(isolation.claim_namespace(namespace, claim), simulated, parameters, file)
    for group, own in zip(groups(launch), arguments, strict=True):
        group.prepare(own, plan)
    isolation.sweep_shared_memory()
    shared = Assignment(
        run=plan.run and str(plan.run),
        channel=f"_{secrets.token_hex(4)}",
        deadline=common.deadline,
        launcher=launcher,
    )
    environment = isolation.discovery_environment(simulated, common.local_only)
    return Lineup(
        [_process(name, *started, plan, shared, environment) for started in plan.started],
        plan.namespace,
        isolation.SIM_REMAPPINGS if simulated else {},
        use_sim_time,
        launch.lead,
        [f"Namespace {plan.namespace or '/'}", *plan.notes],
    )


def _process(
    launch: str,
    row: NodeEntry,
    settings: Settings,
    plan: Plan,
    shared: Assignment,
    environment: dict[str, str],
) -> Process:
    watched = [other.name for other, _ in plan.started if other.essential and other.start]
    own = {
        "values": settings.model_dump(mode="json"),
        "peers": [name for name in watched if name != row.name and row.essential],
        "command": row.command(plan) if row.command else [],
    }
    environment = environment | {
        ASSIGNMENT: shared.model_copy(update=own).model_dump_json(),
        TRUSTED: os.environ.get(TRUSTED, ""),
        "OPENBLAS_NUM_THREADS": os.environ.get("OPENBLAS_NUM_THREADS", "1"),
    }
    # -P: a folder named like one of our packages must not be imported from the working directory.
    command = [sys.executable, "-P", "-m", "beag.launching.node", launch, row.name]
    return Process(row.name, command, environment, row.essential)


def _arguments(kind: type[Settings], given: dict[str, str]) -> Any:
    return validate(kind, {k: v for k, v in given.items() if k in kind.model_fields}, "arguments")


def _as_typed(default: Any) -> str:
    return "" if default is None else json.dumps(default, default=str).strip('"')


def _pop_sim_time(parameters: dict[str, dict[str, Any]], source: str) -> bool:
    """The nodes of a launch share one clock, so any node's value is everyone's."""
    values = [own.pop(SIM_TIME, False) for own in parameters.values()]
    try:
        return any(TypeAdapter(list[bool]).validate_python(values))
    except ValidationError:
        raise InputError(f"{source}: {SIM_TIME}: write true or false") from None


def require_ros() -> None:
    if find_spec("rclpy") is None:
        raise InputError(
            "launching needs ROS 2, and rclpy cannot be imported. Source your ROS installation, "
            "or without one, add beag's ros extra: run `pip install '.[ros]'` in its folder. "
            "`beag train` needs no ROS."
        )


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
