"""The base's dimensions and limits: the keys of a task's `robot` mapping."""

import math
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from beag_core.settings import Settings
from beag_robots.floor.outline import Outline
from beag_robots.wheeled.footprint import Corners, checked_footprint, read_footprint

BODY_HEIGHT = 0.16
"""Metres. A base drives under whatever is higher."""

_LARGEST, _MOST_BEAMS = 2.0, 10_000
_LEAST_LAG = 0.05  # seconds; no wheels obey sooner
_USUAL_STEP = math.radians(0.5)

Footprint = Annotated[
    Corners,
    Field(max_length=64),
    BeforeValidator(read_footprint),
    AfterValidator(checked_footprint),
]


class BaseSettings(Settings):
    """The defaults describe a TurtleBot 4."""

    kind: Literal["base"] = "base"
    name: str = "diff_drive"
    radius: float = Field(0.18, ge=0.03, le=_LARGEST)
    """Metres from the turning centre to the edge of a round body."""
    footprint: Footprint | None = None
    """Instead of `radius`: the body's corners around the turning centre, x forwards and y left."""
    margin: float = Field(0.04, ge=0.02, le=1)
    """Metres that the shield keeps between the body and what the scan sees."""
    max_speed: float = Field(0.3, ge=0.05, le=3)
    """m/s."""
    max_reverse_speed: float = Field(0.15, ge=0, le=1)
    """m/s, when it backs out of a place too tight to turn in. 0: it never reverses."""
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
    walking_speed: float = Field(1.0, ge=0, le=5)
    """m/s at which a thing that is seen to move may come at the base."""
    expects_people: bool = False
    """Always slow at blind corners, and not only after it has seen something move."""
    scan_angle: float = Field(6.284, ge=3.14, le=6.3)
    """Radians that the simulated scanner covers, centred on straight ahead."""
    scan_beams: int | None = Field(None, ge=8, le=_MOST_BEAMS)
    """Its beams. Unset: two a degree, or more if it takes more to see a thin post in time."""
    scan_range: float = Field(8.0, gt=0, le=100)
    """Metres that it sees."""
    zero_is_clear: bool = False
    """Read a range of 0, or on hardware NaN, as nothing in sight, as a TurtleBot 3 means it."""

    @cached_property
    def body(self) -> Outline:
        if self.footprint:
            return Outline(np.array(self.footprint))
        return Outline(np.zeros((1, 2)), self.radius)

    @cached_property
    def swing(self) -> float:
        """Metres that the body's outline moves, at most, for each radian of turn. 0 if round."""
        return float(np.linalg.norm(self.body.corners, axis=1).max())

    @property
    def extent(self) -> float:
        """Metres from the turning centre to the furthest part of the body."""
        return self.swing + self.body.radius

    @property
    def front(self) -> float:
        """Metres by which the body reaches ahead of the turning centre."""
        return float(self.body.corners[:, 0].max()) + self.body.radius

    @cached_property
    def clearance(self) -> float:
        """Metres around its centre that the base needs to turn on the spot, margin included."""
        return self.extent + self.margin

    @cached_property
    def half_width(self) -> float:
        """Metres to either side that it needs to drive straight, margin included."""
        return float(np.abs(self.body.corners[:, 1]).max()) + self.body.radius + self.margin

    @cached_property
    def lag(self) -> float:
        """Seconds by which the shield expects the wheels to be late, at worst."""
        return max(self.latency, self.period, _LEAST_LAG)

    @property
    def reaction(self) -> float:
        """Seconds from a command until the wheels obey the next, at worst."""
        return self.period + self.lag

    @property
    def patience(self) -> float:
        """Seconds without headway after which a way has failed: enough to turn round, and more."""
        turning = math.pi / self.max_turn_rate + self.max_turn_rate / self.max_turn_acceleration
        return turning + 3 * self.reaction + 0.05 / self.max_speed + 0.5

    @property
    def thinnest(self) -> float:
        """Metres. Space counts as seen only where beams are no further apart than this, so that
        neither a post this thick nor the tip of a corner can hide between two."""
        return min(self.margin / 2, 0.02)

    @cached_property
    def lookout(self) -> float:
        """Metres from the centre at which an obstacle must be seen, at full speed."""
        return self.clearance + self.stopping_distance(self.max_speed)

    @cached_property
    def scan_angles(self) -> np.ndarray:
        """Of the simulated scanner's beams, from straight ahead."""
        step = min(_USUAL_STEP, self.thinnest / self.lookout)
        span = min(self.scan_angle, 2 * math.pi)
        beams = self.scan_beams or min(math.ceil(span / step - 1e-6), _MOST_BEAMS)
        if span * (1 + 1 / beams) >= 2 * math.pi:
            return np.linspace(-math.pi, math.pi, beams, endpoint=False)
        return np.linspace(-span / 2, span / 2, beams)

    def outside_body(self, points: np.ndarray) -> np.ndarray:
        """Metres by which `points` [P, 2], in the base's frame, lie outside; negative inside."""
        return self.body.outside(points)

    def stopping_distance(self, speed: float) -> float:
        """Metres covered if `speed` is commanded now and braking starts at the next action."""
        return speed * (self.reaction + speed / (2 * self.max_acceleration))

    def scanner_problem(self, step: float, reach: float) -> str | None:
        """Why a scanner will not do whose beams are `step` radians apart and `reach` m long."""
        if not reach >= self.lookout:
            return f"it sees {reach:g} m, but the base needs {self.lookout:.2f} m to stop"
        if abs(step) > (widest := self.thinnest / (1.1 * self.clearance)):
            return (
                f"its beams are {math.degrees(abs(step)):.2f}° apart, so a post or a corner could "
                f"hide between them; this body and margin need {math.degrees(widest):.2f}° or less"
            )
        return None

    @model_validator(mode="after")
    def _consistent(self) -> "BaseSettings":
        if self.footprint and "radius" in self.model_fields_set:
            raise ValueError("give either radius or footprint, not both")
        if self.swing > _LARGEST:
            raise ValueError(f"footprint: reaches past the limit of {_LARGEST:g} m; is it metres?")
        if self.scan_range < self.lookout:
            raise ValueError(
                f"scan_range must be at least {self.lookout:.2f} m, to stop from max_speed in time"
            )
        if problem := self.scanner_problem(np.diff(self.scan_angles)[0], self.scan_range):
            raise ValueError(f"scan_beams: too few; {problem}")
        return self
