"""What can be made to happen to the simulated arm, as YAML in a String on `sim_driver/event`."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from beag_core.errors import InputError
from beag_core.settings import Settings

if TYPE_CHECKING:
    from beag_sim.drivers.arm import ArmDriver


class ArmHabits(Settings):
    """How the driver talks. Each lasts until it is set back."""

    inactive: bool = False
    """The controller is loaded but inactive: it listens, drops all, and its manager says so."""
    program: Literal["running", "stopped", "gone"] = "running"
    """The robot's program, as the profile's signals tell it. `gone` ends their publishers."""
    states: Literal["healthy", "frozen", "nan", "late"] = "healthy"
    """Joint states that repeat under fresh stamps, have a NaN, or are stamped 5 s ago."""
    velocities: Literal["healthy", "missing", "nan"] = "healthy"
    zeros: bool = False
    """A second node sends zeros as joint states, as joint_state_publisher does."""
    gripper_deaf: bool = False
    """The gripper ignores commands."""
    chatter: int = Field(0, ge=0, le=100)
    """Joint states of somebody else's joint, for each of the arm's."""


class ArmEvent(ArmHabits):
    """Only the keys that it names change."""

    stopped: bool = False
    """A protective or emergency stop, until it is set false."""
    deaf: bool = False
    """The controller ignores commands, and nothing says so."""
    silent: bool = False
    """The driver publishes nothing."""
    disturb: bool = False
    """Draw another delay, and other errors of gains and load."""
    drop: bool = False
    """The part slips out of the gripper."""
    speed_scaling: float | None = Field(None, ge=0, le=100)
    """The speed slider, in percent."""
    jog: list[Annotated[float, Field(ge=-7, le=7)]] | None = None
    """Move each joint by this much, by hand."""

    def apply(self, driver: "ArmDriver") -> None:
        if self.jog is not None:
            if len(self.jog) != len(driver.names):
                raise InputError(f"jog needs a number for each of {', '.join(driver.names)}")
            driver.place(driver.plant.position + self.jog)
        given = self.model_dump(include=self.model_fields_set)
        for switch in given.keys() & {"stopped", "deaf", "silent"}:
            setattr(driver, switch, given[switch])
        habits = {key: given[key] for key in given.keys() & ArmHabits.model_fields.keys()}
        driver.habits = driver.habits.model_copy(update=habits)
        if self.drop:
            driver.workcell.drop()
        if self.disturb:
            driver.disturb()
        if self.speed_scaling is not None:
            driver.scaling = self.speed_scaling / 100


def _and_back(**changes: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    return changes, {key: ArmEvent.model_fields[key].default for key in changes}


ARM_FAULTS = {
    "protective stop": _and_back(stopped=True),
    "deaf controller": _and_back(deaf=True),
    "inactive controller": _and_back(inactive=True),
    "program stopped": _and_back(program="stopped"),
    "silent driver": _and_back(silent=True),
    "frozen states": _and_back(states="frozen"),
    "NaN in the states": _and_back(states="nan"),
    "late states": _and_back(states="late"),
    "second publisher": _and_back(zeros=True),
}
"""The event that starts each and the one that ends it. Each must end the goal and disarm."""
ARM_HABITS = {
    "no velocities": _and_back(velocities="missing"),
    "NaN velocities": _and_back(velocities="nan"),
    "chatter": _and_back(chatter=5),
}
"""Likewise, but each must be ridden out."""
