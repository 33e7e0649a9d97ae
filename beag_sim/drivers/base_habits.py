"""How a simulated base's sensors and wheels behave, and the events that change it."""

import math
from typing import TYPE_CHECKING, Any, Literal, get_args

from pydantic import Field

from beag_core.settings import Settings
from beag_robots.obstacles import Coordinate, Length

if TYPE_CHECKING:
    from beag_sim.drivers.wheeled import BaseDriver

_OBSTACLE = "obstacle"

MOUNTS = {
    "base_link": (0.0, 0.0, 0.0),
    "laser_ahead": (2 / 3, 0.0, 0.0),
    "laser_backwards": (0.0, 0.0, math.pi),
    "laser_upside_down": (0.0, math.pi, 0.0),
}
"""Each frame of the description: how far forward it is in radii of the body, its roll and yaw."""


class Habits(Settings):
    """The defaults are those of a healthy base with an RPLIDAR, AMCL and cheap motors."""

    mount: Literal["base_link", "laser_ahead", "laser_backwards", "laser_upside_down"] = "base_link"
    """The frame that the scanner sits in. The description has them all."""
    clockwise: bool = False
    """Its beams come in clockwise order, as a negative angle_increment says."""
    range_min: float = Field(0.15, ge=0, le=1)
    """Metres within which it returns +inf."""
    dropouts: float = Field(0.03, ge=0, le=1)
    """The share of its beams that fail at random, as +inf."""
    noise: float = Field(0.003, ge=0, le=0.1)
    """Metres of standard deviation in its ranges, and in the localiser's poses."""
    posts: bool = False
    """It sees four posts of the base's own."""
    dead_band: float = Field(0.03, ge=0, le=0.2)
    """m/s under which a wheel does not turn."""
    scanner: Literal[
        "healthy",
        "silent",
        "inf",
        "nan",
        "zeros",
        "frozen",
        "dead_ahead",
        "long",
        "mirrored",
        "backwards",
        "twin",
    ] = "healthy"
    """A fault. `long` adds 0.3 m, `mirrored` and `backwards` are not declared, and a `twin` is a
    second publisher."""
    odometry: Literal["healthy", "frozen", "reversed", "halved", "no_rotation", "twin"] = "healthy"
    """A fault. `no_rotation` is a quaternion of zeros."""
    localiser: Literal[
        "healthy", "silent", "jumped", "off_map", "lost", "frozen", "no_rotation", "twin"
    ] = "healthy"
    """A fault. `lost` reports a variance of 25 m²."""
    stamps_ahead: float = Field(0.0, ge=-100, le=100)
    """Seconds by which the base's clock is fast."""
    joystick: tuple[float, float] = (0.0, 0.0)
    """Unless zero, a twist that overrides all commands, as through twist_mux."""


class Obstacle(Settings):
    center: tuple[Coordinate, Coordinate]
    size: tuple[Length, Length]
    height: Length = 0.6
    """The scanner sees nothing lower than 0.15 m."""


class BaseEvent(Habits):
    """Only the keys that it names change."""

    stopped: bool = False
    """An emergency stop, until it is set false."""
    deaf: bool = False
    """The controller ignores commands."""
    silent: bool = False
    """The driver publishes nothing."""
    disturb: bool = False
    """Draw another delay, and other errors of the wheels."""
    obstacle: Obstacle | None = None
    """Stand a box on the floor, in place of the last one."""
    clear: bool = False
    """Take that box away."""

    def apply(self, driver: "BaseDriver") -> None:
        given = self.model_dump(include=self.model_fields_set)
        for switch in given.keys() & {"stopped", "deaf", "silent"}:
            setattr(driver, switch, given[switch])
        driver.take_up(**{key: given[key] for key in given.keys() & Habits.model_fields.keys()})
        if self.disturb:
            driver.disturb()
        if self.obstacle:
            driver.base.add_obstacle(_OBSTACLE, **self.obstacle.model_dump())
        if self.clear and _OBSTACLE in driver.base.obstacles:
            driver.base.remove_obstacle(_OBSTACLE)


def _undone(**event: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    return event, {key: BaseEvent.model_fields[key].default for key in event}


BASE_FAULTS = {
    **{switch: _undone(**{switch: True}) for switch in ("stopped", "deaf", "silent")},
    **{
        f"{part} {fault}": _undone(**{part: fault})
        for part in ("scanner", "odometry", "localiser")
        for fault in get_args(Habits.model_fields[part].annotation)[1:]
    },
    "scanner mostly failing": _undone(dropouts=0.9),
    "stamps ahead": _undone(stamps_ahead=3.0),
    "stamps behind": _undone(stamps_ahead=-40.0),
    "joystick forwards": _undone(joystick=(0.1, 0.0)),
    "joystick turning": _undone(joystick=(0.0, 0.4)),
}
"""Each must end a goal and disarm the base: the event that causes it, and the one that ends it."""

BASE_HABITS = {
    **{frame: _undone(mount=frame) for frame in MOUNTS if frame != "base_link"},
    "clockwise": _undone(clockwise=True),
    "range_min 0.45": _undone(range_min=0.45),
    "dropouts": _undone(dropouts=0.25),
    "noise": _undone(noise=0.01),
    "posts": _undone(posts=True),
    "stiff wheels": _undone(dead_band=0.05),
}
"""Likewise, what the base must drive on through."""
