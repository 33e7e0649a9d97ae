"""Posed obstacles. Metres and radians, in the world frame; sizes are full extents."""

from typing import Annotated

from pydantic import Field

from beag_core.settings import RelativePath, Settings

MAX_EXTENT = 2_000.0
"""No obstacle, start or goal lies further than this many metres from the origin."""

Coordinate = Annotated[float, Field(ge=-MAX_EXTENT, le=MAX_EXTENT)]
Length = Annotated[float, Field(gt=0, le=2 * MAX_EXTENT)]


class Posed(Settings):
    name: str | None = Field(None, pattern=r"^[A-Za-z_][\w -]{0,63}$")
    """What messages call it, and what moves or removes it while running."""
    center: tuple[Coordinate, Coordinate, Coordinate] = (0.0, 0.0, 0.0)
    rpy: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """Roll, pitch and yaw about the fixed axes, as in URDF."""


class Box(Posed):
    size: tuple[Length, Length, Length]


class Cylinder(Posed):
    radius: Length
    height: Length
    """Along its own z axis."""


class Mesh(Posed):
    file: RelativePath
    scale: Length = 1.0
