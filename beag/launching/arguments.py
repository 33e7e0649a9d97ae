"""A launch's `name:=value` arguments, and those that every launch has."""

import json
from typing import Annotated, Any

from pydantic import BeforeValidator

from beag.launching.table import Launch
from beag.nodes.display import ViewerSettings
from beag_core.errors import InputError, unknown
from beag_core.lifeline import Deadline, Lifeline
from beag_core.settings import RelativePath, Settings, validate

WithCommas = BeforeValidator(lambda text: [word.strip() for word in text.strip("[] ").split(",")])


class CommonArguments(ViewerSettings):
    rviz: bool = False
    """Open RViz, set up for this robot."""
    view: bool = False
    """Serve the browser viewer."""
    namespace: str | None = None
    """Of all nodes and topics. Unset: /beag_sim for a simulation, and otherwise none."""
    params_file: RelativePath | None = None
    """A ROS parameter file. An unknown node or key in it is an error."""
    without: Annotated[list[str], WithCommas] | None = None
    """Nodes to leave out, with commas between, so that your own can take their place."""
    use_sim_time: bool = False
    """Follow another simulator's /clock. Not for beag's own simulations, which keep wall time."""
    local_only: bool | None = None
    """Keep discovery on this host. Unset: in a simulation, unless you have set another range."""
    deadline: Deadline = Lifeline().deadline
    """Seconds that a node may be silent before the launch ends; three times this at the start."""


def argument_table(launch: Launch) -> dict[str, tuple[str, str]]:
    """Each argument's default, as typed, and description. Empty text leaves an argument unset."""
    return {
        name: (_as_typed(field.default), " ".join((field.description or "").split()))
        for kind in (launch.arguments, CommonArguments)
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


def read_arguments(kind: type[Settings], given: dict[str, str]) -> Any:
    """Those of `given` that are fields of `kind`."""
    return validate(kind, {k: v for k, v in given.items() if k in kind.model_fields}, "arguments")


def typed_for(kind: type[Settings], arguments: Settings) -> dict[str, Any]:
    """The arguments that the user typed and that are parameters of `kind`, but for `run`."""
    return arguments.model_dump(include=kind.model_fields.keys() - {"run"}, exclude_unset=True)


def _as_typed(default: Any) -> str:
    return "" if default is None else json.dumps(default, default=str).strip('"')
