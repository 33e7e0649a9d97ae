"""The base's dimensions and limits: the keys of a task's `robot` mapping."""

import math

from pydantic import Field, model_validator

from beag_core.settings import Settings

BODY_HEIGHT = 0.16
"""Metres. A base drives under whatever is higher."""


class BaseSettings(Settings):
    """The defaults describe a TurtleBot 4."""

    name: str = "diff_drive"
    radius: float = Field(0.18, ge=0.03, le=2)
    """Metres from the turning centre to the furthest part of the body."""
    margin: float = Field(0.04, ge=0.02, le=1)
    """Metres that the shield keeps between the body and what the scan sees."""
    max_speed: float = Field(0.3, ge=0.05, le=3)
    """m/s, forwards. The base never reverses: it turns on the spot."""
    max_turn_rate: float = Field(1.5, ge=0.1, le=6)
    """rad/s."""
    max_acceleration: float = Field(0.9, ge=0.05, le=10)
    """m/s², speeding up and braking. The shield relies on the base braking this hard."""
    max_turn_acceleration: float = Field(4.0, ge=0.1, le=30)
    """rad/s²."""
    period: float = Field(0.2, ge=0.02, le=0.5)
    """Seconds between the policy's actions."""
    latency: float = Field(0.2, ge=0, le=2)
    """Seconds from a scan until the wheels obey the command made from it, at worst."""
    scan_beams: int | None = Field(None, ge=8, le=10_000)
    """Beams of the simulated scanner over a full turn. Unset: enough to see a 4 cm post in time
    to stop, and at least 120. A real scanner may have any number."""
    scan_range: float = Field(2.0, gt=0, le=100)
    """Metres that the simulated scanner sees. A real one must see as far."""
    zero_is_clear: bool = False
    """Read a range of 0 as nothing in sight, as the TurtleBot 3's scanner means it."""

    @property
    def clearance(self) -> float:
        """Metres from the centre within which the shield lets nothing come."""
        return self.radius + self.margin

    @property
    def lookout(self) -> float:
        """Metres from the centre at which an obstacle must be seen, at full speed."""
        return self.clearance + self.stopping_distance(self.max_speed)

    @property
    def beams(self) -> int:
        return self.scan_beams or max(120, math.ceil(2 * math.pi * self.lookout / 0.04))

    def stopping_distance(self, speed: float) -> float:
        """Metres covered if `speed` is commanded now and braking starts at the next action."""
        return speed * (self.period + self.latency + speed / (2 * self.max_acceleration))

    @model_validator(mode="after")
    def _sees_far_enough(self) -> "BaseSettings":
        if self.scan_range < self.lookout:
            raise ValueError(
                f"scan_range must be at least {self.lookout:.2f} m, to stop from max_speed in time"
            )
        return self
