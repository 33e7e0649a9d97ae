"""From a run and what the user chose to the robot and profile that a bridge works with."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal

from beag.run.run import Run, require_same_robot
from beag_core.errors import InputError
from beag_core.settings import RelativePath, Settings
from beag_robots.kinds import Kind, all_kinds, find_kind, kind_of
from beag_robots.piloting.profile import Seconds, Speed, Topic, load_profile
from beag_robots.task import load_task

if TYPE_CHECKING:
    from rclpy.node import Node

    from beag_ros.hardware.wiring import Wiring


class Choices(Settings):
    profile: str | None = None
    """ur5e, fr3, gen3, so101, arm, diff_drive, or a YAML file. Unset: the one that fits the run."""
    speed: Speed | None = None
    """The share of the trained speed to use. Unset: 0.25 for an arm, 0.5 for a base."""
    cell: RelativePath | None = None
    """Arms: a task file whose world and tooling replace the trained ones."""
    prefix: str | None = None
    """Arms: what the driver puts before joint and link names."""
    output: Literal["trajectory", "forward"] | None = None
    """Arms: which controller to command. Unset: the profile's."""
    stamped: bool | None = None
    """Bases: send TwistStamped, not Twist. Unset: the profile's."""
    pose_topic: Topic | None = None
    """Bases: the localiser's topic, or `tf`. Unset: the profile's."""
    state_timeout: Seconds | None = None
    """Seconds after which a measurement is too old to use. Unset: the profile's."""
    answer_timeout: Seconds | None = None
    """Seconds that planner and policy may take. Unset: the profile's."""
    stall_timeout: Seconds | None = None
    """Seconds that the robot may ignore commands. Unset: the profile's."""


@dataclass(frozen=True)
class Deployment:
    kind: Kind
    robot: Any
    """The run's `RobotSetup`, in the chosen cell."""
    profile: Any
    """The kind's `Profile`, with what the user chose."""

    @classmethod
    def of(cls, run: Run, choices: Choices, simulated: bool, robot: Any = None) -> Deployment:
        """Refuses all that can be told from files alone.

        `simulated` is for a simulated driver, which gives the run's simulated robot as `robot`.
        """
        robot = robot or run.setup
        require_same_robot(run.spec, robot.spec, str(run.path))
        kind, profile = choose_profile(run, choices, simulated)
        kind.check(robot, profile)
        return cls(kind, in_cell(robot, choices.cell), profile)

    def wiring(self, node: Node, commanding: bool) -> Wiring:
        wiring: Wiring = resolve_name(self.kind.wiring)(node, self.robot, self.profile, commanding)
        return wiring


def choose_profile(run: Run, choices: Choices, simulated: bool) -> tuple[Kind, Any]:
    """The run's kind, and its profile with what the user chose. No world is loaded for this."""
    kind = find_kind(load_task(run.task_file()).robot) or kind_of(run.setup)
    if kind is None:
        raise InputError(f"run: {run.spec.name} has no driver; watch it with sim_run")
    name = choices.profile or kind.default_profile(run.spec, choices.prefix or "")
    if not isinstance(plain := load_profile(name), resolve_name(kind.profile)):
        raise InputError(f"profile: {name} is of kind {plain.kind}, but the run is {run.spec.name}")
    changes = choices.model_dump(include=set(Choices.model_fields) - {"profile"}, exclude_none=True)
    if foreign := sorted(changes.keys() - _takes(kind)):
        takers = [other.called for other in all_kinds().values() if foreign[0] in _takes(other)]
        raise InputError(f"{foreign[0]}: it is for {' or '.join(takers)}; leave it out")
    profile = load_profile(name, {k: v for k, v in changes.items() if k not in kind.choices})
    return kind, kind.for_rehearsal(profile) if simulated else profile


def in_cell(robot: Any, cell: Path | None) -> Any:
    """The robot in the world of the task file `cell`, if there is one."""
    if cell is None:
        return robot
    if not ((kind := kind_of(robot)) and "cell" in kind.choices):
        raise InputError(f"cell: {robot.spec.name} has none; leave it out")
    return kind.in_cell(robot, cell)


def _takes(kind: Kind) -> set[str]:
    return {*kind.choices, *resolve_name(kind.profile).model_fields}
