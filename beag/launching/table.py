"""The table of launches, which `beag launch` and the files in `launch/` both start from.

A launch is one module that defines a `Launch`, one line here and a three-line launch file.
Such a module imports rclpy, MuJoCo and torch only inside its functions.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from pydantic import Field

from beag_core.errors import InputError, unknown
from beag_core.settings import RelativePath, Settings, SettingsT, merge, validate

if TYPE_CHECKING:
    from beag_ros.node import BeagNode, Work

LAUNCHES = {
    "sim_train": "beag.launching.launches.sim_train:LAUNCH",
    "sim_run": "beag.launching.launches.sim_run:LAUNCH",
    "deploy": "beag.launching.launches.deploy:LAUNCH",
    "planner": "beag.launching.launches.planner_only:LAUNCH",
}
ADD_ONS = ["beag.launching.launches.watching:ADD_ON"]
"""Groups that every launch includes, as `module:name`. They are prepared before the launch."""


class CommonArguments(Settings):
    namespace: str | None = None
    """Of all nodes and topics. Unset: /beag_sim for a simulation, and otherwise none."""
    params_file: RelativePath | None = None
    """A ROS parameter file. An unknown node or key in it is an error."""
    use_sim_time: bool = False
    """Follow another simulator's /clock. Not for beag's own simulations, which keep wall time."""
    local_only: bool | None = None
    """Keep discovery on this host. Unset: in a simulation, unless you have set another range."""
    deadline: float = Field(10.0, ge=1, le=3_600)
    """Seconds that a node may be silent before the launch ends; three times this at the start."""


class NoSettings(Settings):
    pass


@dataclass(frozen=True)
class NodeEntry:
    """One process. Give `start` for a node of ours, or `command` for another ROS program."""

    name: str
    start: Callable[[BeagNode], Work | None] | None = None
    """A module-level function that adds the node's topics and timers."""
    settings: type[Settings] = NoSettings
    """The node's parameters. It finds their values in `node.settings`."""
    command: Callable[[Plan], list[str]] | None = None
    essential: bool = True
    """Whether its exit or silence ends the launch."""


@dataclass
class Plan:
    """What a launch will start, as the `prepare` functions fill it in."""

    namespace: str
    simulated: bool
    parameters: dict[str, dict[str, Any]]
    """From `params_file`, by node name. The keys are known to be right."""
    params_file: Path | None = None
    run: Path | None = None
    notes: list[str] = field(default_factory=list)
    """Lines to print as it starts."""
    started: list[tuple[NodeEntry, Settings]] = field(default_factory=list)

    def settings(
        self,
        name: str,
        kind: type[SettingsT],
        below: dict[str, Any],
        above: dict[str, Any] | None = None,
    ) -> SettingsT:
        """Node `name`'s part of `params_file`, between defaults and what was typed."""
        file = self.params_file
        content = merge(below, self.parameters.get(name, {}), above or {})
        return validate(kind, content, f"{file or 'parameters'}: {name}", file and file.parent)

    def start(self, row: NodeEntry, settings: Settings | None = None, **defaults: Any) -> None:
        """Add a process, with exactly `settings`, or else with `params_file` over `defaults`."""
        self.started.append((row, settings or self.settings(row.name, row.settings, defaults)))

    def adjust(self, name: str, **values: Any) -> None:
        """Change the settings of a process that was added earlier."""
        self.started = [
            (row, settings.model_copy(update=values) if row.name == name else settings)
            for row, settings in self.started
        ]


@dataclass(frozen=True)
class Group:
    arguments: type[Settings]
    """Its `name:=value` arguments. Each needs a default and a description."""
    rows: tuple[NodeEntry, ...]
    """Every process it may start."""
    prepare: Callable[[Any, Plan], None]
    """Given the arguments, refuses bad input with an InputError and then calls `plan.start`."""


@dataclass(frozen=True)
class Launch(Group):
    simulated: Callable[[Any], bool] = lambda _: False
    """Given the arguments: whether it stays on this host, in a namespace of its own."""
    lead: str | None = None
    """The node whose exit is the launch's normal end. Without one it runs until Ctrl-C."""


def find_launch(name: str) -> Launch:
    name = name.removesuffix(".launch.py")
    if name not in LAUNCHES:
        raise InputError(unknown("launch", name, LAUNCHES))
    launch: Launch = resolve_name(LAUNCHES[name])
    return launch


def groups(launch: Launch) -> list[Group]:
    return [*map(resolve_name, ADD_ONS), launch]
