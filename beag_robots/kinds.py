"""The one lookup for the kinds of robot that can be deployed. Each kind answers for itself.

A new kind is a folder beside `arm/`, with a `Kind` in its `kind.py`, and one line in `KINDS`.
"""

from __future__ import annotations

from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from beag_core.errors import InputError, unknown

if TYPE_CHECKING:
    from beag_core.spec import RobotSpec
    from beag_robots.setup import RobotSetup

KINDS = {
    "arm": "beag_robots.arm.kind:ArmKind",
    "base": "beag_robots.wheeled.kind:BaseKind",
}
LEGGED = "legged"
"""The one `kind` that has no driver, and so exists only in simulation."""


class Kind:
    """Its parts are named as `module:name`, so that asking loads neither ROS nor the simulator."""

    called: str
    """In a message, such as "an arm"."""
    robot_names: tuple[str, ...] = ()
    """A task's robot is of this kind if it has one of these as its `name`, ..."""
    robot_keys: tuple[str, ...] = ()
    """... or one of these keys, or this kind as its `kind`."""

    setup: str
    """A `RobotSetup`, which is all that hardware needs."""
    simulated: str
    """A `Robot`: that setup with bodies to step."""
    scenery: str
    """A `Scenery`, which draws the setup."""
    profile: str
    """A `Profile`: the topics and habits of a driver."""
    wiring: str
    """A `Wiring`, which joins those topics to the kind's `Machine`."""
    sim_driver: str
    """A function of node, simulated robot and profile, which starts a driver and its events."""
    sim_faults: str
    """A dict by name of the event that causes each of its faults, and the one that ends it."""
    sim_habits: str
    """The same for its odd but healthy habits, which must stop nothing."""
    guard: str | None = None
    """A class of node, profile and period whose `run` stops the robot if its bridge dies.
    None where any command is safe as the last one."""

    takes_heading = False
    """Whether a goal may say which way the robot faces there."""
    learns_on_the_job = False
    """Whether a deployment adapts its grid unless it is told not to."""
    choices: tuple[str, ...] = ()
    """The launch arguments that it takes beside the keys of its profile."""

    def default_profile(self, spec: RobotSpec, prefix: str) -> str:
        """The name of the built-in profile that fits."""
        raise NotImplementedError

    def check(self, robot: Any, profile: Any) -> None:
        """Raise InputError if the profile cannot drive this robot."""

    def in_cell(self, robot: Any, cell: Path) -> Any:
        """The robot in the world of the task file `cell`, for a kind with that choice."""
        raise NotImplementedError

    def in_scene(self, robot: Any, text: str) -> Any:
        """Likewise in the cell as a running bridge tells it. The same robot if nothing differs."""
        raise NotImplementedError

    def seconds_to_notice(self, fault: str, robot: Any, profile: Any) -> float | None:
        """Within which one of `sim_faults` must disarm the robot. None if it cannot show here."""
        return 3.0

    def for_rehearsal(self, profile: Any) -> Any:
        """The profile as the simulated driver serves it."""
        return profile.confined()


def all_kinds() -> dict[str, Kind]:
    return {name: resolve_name(entry)() for name, entry in KINDS.items()}


def find_kind(options: dict[str, Any]) -> Kind | None:
    """From a task's `robot`. None if it exists only in simulation, or is the user's own class."""
    if options.keys() & {"gym", "class"} or options.get("kind") == LEGGED:
        return None
    kinds = all_kinds()
    if "kind" in options:
        if str(options["kind"]) not in kinds:
            raise InputError(f"robot: kind: {unknown('kind', options['kind'], [*kinds, LEGGED])}")
        return kinds[options["kind"]]
    by_key = [kind for kind in kinds.values() if options.keys() & kind.robot_keys]
    by_name = [kind for kind in kinds.values() if options.get("name") in kind.robot_names]
    return next(iter(by_key + by_name), None)


def kind_of(robot: RobotSetup) -> Kind | None:
    """Also finds the kind of a user's own class, if that extends a kind's setup."""
    if kind := find_kind(robot.task.robot):
        return kind
    return next((k for k in all_kinds().values() if isinstance(robot, resolve_name(k.setup))), None)
