"""What can be made to happen to a simulated driver, as YAML in a String on `sim_driver/event`."""

from typing import Annotated, Any

from pydantic import Field

from beag_core.errors import InputError
from beag_core.settings import Settings

EVENT = "sim_driver/event"
RECORD = "sim_driver/record"
"""A Trigger service that answers with the driver's counts and true position, as JSON."""


class Event(Settings):
    """An arm's. A base's are in `base_habits`."""

    stopped: bool | None = None
    """A protective or emergency stop, until it is set false."""
    deaf: bool | None = None
    """The controller ignores commands."""
    silent: bool | None = None
    """The driver publishes nothing."""
    disturb: bool = False
    """Draw another delay, and other errors of gains and load."""
    speed_scaling: float | None = Field(None, ge=0, le=100)
    """The speed slider, in percent."""
    jog: list[Annotated[float, Field(ge=-7, le=7)]] | None = None
    """Move each joint by this much, by hand."""

    def apply(self, driver: Any) -> None:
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
