"""What a task file may say about an arm, under `robot:`."""

from typing import Annotated, Literal

from pydantic import Field

from beag_core.settings import Settings
from beag_robots.description.source import Source
from beag_robots.obstacles import Box, Coordinate, Cylinder, Mesh
from beag_robots.task import MAX_OBSTACLES

Offset = Annotated[float, Field(ge=-10, le=10)]


class AttachedShapes(Settings):
    boxes: list[Box] = Field([], max_length=MAX_OBSTACLES)
    cylinders: list[Cylinder] = Field([], max_length=MAX_OBSTACLES)
    meshes: list[Mesh] = Field([], max_length=MAX_OBSTACLES)


class Mount(Settings):
    position: tuple[Coordinate, Coordinate, Coordinate] = (0.0, 0.0, 0.0)
    rpy: tuple[float, float, float] = (0.0, 0.0, 0.0)


class ArmOptions(Source):
    kind: Literal["arm"] = "arm"
    name: str | None = None
    """`ur5e` or `ur5e_gripper` for the built-in arm. With a file: what to call the arm."""
    mount: Mount | None = None
    """The `position` and `rpy` of the description's root link in the cell."""
    tool: str | None = None
    """The link (in MJCF: body or site) that goes to goals. Unset: `tool0`, or the only tip."""
    tool_offset: tuple[Offset, Offset, Offset] = (0.0, 0.0, 0.0)
    """The tool point in that link's frame, in metres."""
    tool_rpy: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """Turns the tool's frame, whose z axis `tool_axis` is about."""
    payload: float = Field(0.0, ge=0, le=10_000)
    """Kilograms carried at the tool point."""
    attached: AttachedShapes = Field(default_factory=AttachedShapes)
    """`boxes`, `cylinders` and `meshes` fixed to the tool link, posed in its frame."""
    home: list[float] | dict[str, float] | None = None
    """The posture the arm prefers, in joint order or by name. Unset: one is found."""
    joint_limits: dict[str, tuple[float, float]] = {}
    """Narrower position limits, by joint name."""
    max_speed: float = Field(0.8, ge=0.01, le=2.0)
    """Radians per second for each joint, or the description's limit if that is lower."""
    max_acceleration: float = Field(5.0, ge=0.1, le=50.0)
    """Radians per second squared for each joint."""
    clearance: float | None = Field(None, ge=0.002, le=0.5)
    """Metres that the shield keeps round every link. Unset: 1.5% of the arm's reach."""
    ignore_collisions: list[tuple[str, str]] = []
    """Pairs of links that may overlap, beyond those found to overlap at rest."""

    def is_built_in(self) -> bool:
        return self.name in ("ur5e", "ur5e_gripper")
