"""What can be made to happen to a simulated driver, as YAML in a String on `sim_driver/event`."""

from typing import Annotated, Any

from pydantic import Field

from beag_core.errors import InputError
from beag_core.settings import Settings
from beag_robots.obstacles import Coordinate, Length

EVENT = "sim_driver/event"
RECORD = "sim_driver/record"
"""A Trigger service that answers with the driver's counts and true position, as JSON."""

_OBSTACLE = "obstacle"


class Obstacle(Settings):
    center: tuple[Coordinate, Coordinate]
    size: tuple[Length, Length]


class Event(Settings):
    stopped: bool | None = None
    """A protective or emergency stop, until it is set false."""
    deaf: bool | None = None
    """The controller ignores commands."""
    silent: bool | None = None
    """The driver publishes nothing."""
    disturb: bool = False
    """Draw another delay, and other errors of gains and load, or of the wheels."""
    speed_scaling: float | None = Field(None, ge=0, le=100)
    """Arms: the speed slider, in percent."""
    jog: list[Annotated[float, Field(ge=-7, le=7)]] | None = None
    """Arms: move each joint by this much, by hand."""
    obstacle: Obstacle | None = None
    """Bases: stand a box on the floor, in place of the last one."""
    clear: bool = False
    """Bases: take that box away."""

    def apply(self, driver: Any) -> None:
        is_arm = hasattr(driver, "plant")
        for key in self.model_fields_set & (
            {_OBSTACLE, "clear"} if is_arm else {"speed_scaling", "jog"}
        ):
            raise InputError(f"{EVENT}: {key} is for {'a base' if is_arm else 'an arm'}")
        if self.jog is not None:
            if len(self.jog) != len(driver.names):
                raise InputError(
                    f"{EVENT}: jog needs a number for each of {', '.join(driver.names)}"
                )
            driver.place(driver.plant.position + self.jog)
        for switch in ("stopped", "deaf", "silent"):
            if getattr(self, switch) is not None:
                setattr(driver, switch, getattr(self, switch))
        if self.disturb:
            driver.disturb()
        if self.speed_scaling is not None:
            driver.scaling = self.speed_scaling / 100
        if self.obstacle:
            driver.base.add_obstacle(_OBSTACLE, self.obstacle.center, self.obstacle.size)
        if self.clear and _OBSTACLE in driver.base.obstacles:
            driver.base.remove_obstacle(_OBSTACLE)
