"""What a task file may say about a legged robot, under `robot:`."""

from typing import Literal

from pydantic import Field

from beag_core.settings import Settings
from beag_robots.description.source import Source

Axis = Literal["x", "y", "z", "-x", "-y", "-z"]


class Conditions(Settings):
    """How the simulation differs from what the gait was made for. The policy is not told."""

    mass: float = Field(1.0, ge=0.1, le=10)
    """Multiplies the mass and inertia of every link."""
    friction: float = Field(0.8, ge=0.01, le=5)
    """Between the robot and the floor."""
    delay: float = Field(0.01, ge=0, le=0.2)
    """Seconds by which all that it senses is late."""
    noise: float = Field(1.0, ge=0, le=100)
    """Multiplies the noise on all that it senses."""
    timestep: float = Field(0.005, ge=1e-4, le=0.01)
    """The longest step of the physics, in seconds."""
    push: float = Field(0.0, ge=0, le=5)
    """Each push adds this many √(g h) to the body's velocity, in a random level direction."""
    push_interval: float = Field(3.0, ge=0.1, le=1_000)
    """Seconds between pushes."""
    bumps: float = Field(0.0, ge=0, le=1)
    """The height of the floor's bumps, as a share of the standing height h."""


class LeggedOptions(Source):
    kind: Literal["legged"] = "legged"
    name: str | None = None
    """What to call the robot. Unset: the description's name."""
    srdf: str | None = None
    """An SRDF file with a standing `group_state`. Unset: one is looked for near the URDF."""
    stance: list[float] | dict[str, float] | None = None
    """The standing posture, in joint order or by name. Unset: from an SRDF or a keyframe, or else
    one is found."""
    forwards: Axis | None = None
    """The axis of the root link that points forwards. Unset: the one along which the knees bend."""
    up: Axis | None = None
    """The one that points up. Unset: the one from the feet to the hips, or else z."""
    max_torque: float | None = Field(None, gt=0)
    """Newton metres for each joint, if that is less than the description's limit."""
    max_joint_speed: float | None = Field(None, gt=0)
    """Radians per second for each joint, likewise."""
    conditions: Conditions = Field(default_factory=Conditions)
    """Changes to the simulation: `mass`, `friction`, `delay`, `noise`, `timestep`, `push`,
    `push_interval` and `bumps`."""
