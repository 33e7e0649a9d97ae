"""The table of launches, which `beag launch` and the files in `launch/` both start from.

A launch is one module that defines a `Launch`, one line here and a three-line launch file.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from beag.nodes.executable import Executable
from beag_core.errors import InputError, unknown
from beag_core.settings import Settings, merge, validate

LAUNCHES = {
    "sim_train": "beag.launching.sim_train:LAUNCH",
    "sim_run": "beag.launching.sim_run:LAUNCH",
    "deploy": "beag.launching.deploy:LAUNCH",
    "planner": "beag.launching.planner_only:LAUNCH",
}


class PlannedNode(NamedTuple):
    executable: Executable
    settings: Any
    """All that it will work with, which is how the launch knows that it can start."""
    parameters: dict[str, Any]
    """What it is told. It finds the rest by itself."""


@dataclass
class Plan:
    """What a launch will start, as its `prepare` fills it in."""

    namespace: str
    simulated: bool
    from_file: dict[str, dict[str, Any]]
    """The values in `params_file`, by node name. The keys are known to be right."""
    params_file: Path | None
    without: list[str]
    """The nodes in whose place the user runs their own."""
    nodes: dict[str, PlannedNode] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """Lines to print as it starts."""
    rviz_topics: dict[str, str | None] = field(default_factory=dict)
    """Where the robot's own topics are, by the name of RViz's display. None switches one off."""
    shared_imports: list[str] = field(default_factory=list)
    """If it has any, `beag launch` imports these once, and starts the nodes as copies of itself,
    unless something has started a thread."""

    def read(self, name: str, kind: type[Settings], values: dict[str, Any]) -> Any:
        file = self.params_file
        return validate(kind, values, f"{file or 'parameters'}: {name}", file and file.parent)

    def add(
        self, executable: Executable, typed: dict[str, Any] | None = None, /, **fixed: Any
    ) -> Any:
        """Add a node and return its settings. What was `typed` outranks `params_file`.

        The nodes must agree on what is `fixed`, so the file may not change that.
        """
        name, from_file = executable.name, self.from_file.get(executable.name, {})
        given = merge(from_file, typed or {}, fixed)
        settings = self.read(name, executable.settings, given)
        for key in from_file.keys() & fixed.keys():
            if self.read(name, executable.settings, given | {key: from_file[key]}) != settings:
                raise InputError(f"{self.params_file}: {name}: the launch sets {key}; remove it")
        told = given.keys() - {key for key, value in fixed.items() if value is None}
        parameters = settings.model_dump(mode="json", include=told)
        self.nodes[name] = PlannedNode(executable, settings, parameters)
        return settings


@dataclass(frozen=True)
class Launch:
    arguments: type[Settings]
    """Its `name:=value` arguments. Each needs a default and a description."""
    nodes: tuple[Executable, ...]
    """Every node that `prepare` may add. The exit or silence of any of them ends the launch."""
    prepare: Callable[[Any, Plan], None]
    """Given the arguments, refuses bad input with an InputError and adds the nodes."""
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
