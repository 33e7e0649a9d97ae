"""A robot as planner and policy know it: sizes, the goal box and declared features."""

from typing import Literal

import numpy as np

from beag_core.gait import Gait
from beag_core.settings import Settings
from beag_core.spaces import Postures, Space


class Term(Settings):
    """One group of features: `(value - offset) * scale`, from `observation[start:stop]`."""

    start: int
    stop: int
    offset: float | list[float] = 0.0
    scale: float | list[float] = 1.0
    kind: Literal["plain", "heading_vector", "gravity"] = "plain"
    """`heading_vector` turns a world xyz vector into the heading frame. `gravity` turns a
    wxyz quaternion into the world's up direction in the body frame (3 features)."""


class Symmetry(Settings):
    """A turn or mirror that maps the robot onto itself: `new[i] = sign[i] * old[order[i]]`."""

    direction: list[list[float]]
    """[k, k] matrix acting on the waypoint direction in the heading frame."""
    feature_order: list[int]
    feature_sign: list[float]
    action_order: list[int]
    action_sign: list[float]

    @classmethod
    def of(cls, direction: np.ndarray, features: np.ndarray, actions: np.ndarray) -> "Symmetry":
        """From three matrices that each hold one ±1 in every row."""
        return cls(
            direction=direction.tolist(),
            feature_order=np.abs(features).argmax(axis=1).tolist(),
            feature_sign=features.sum(axis=1).tolist(),
            action_order=np.abs(actions).argmax(axis=1).tolist(),
            action_sign=actions.sum(axis=1).tolist(),
        )


class Servo(Settings):
    """A PD law inside the policy, which lets the actor choose postures or speeds, not torques.

    Per actuator: `gain * output + stiffness * (centre - position) - damping * velocity`,
    clipped to the action scale.
    """

    position_index: list[int]
    velocity_index: list[int]
    centre: list[float]
    gain: list[float]
    stiffness: list[float]
    damping: list[float]


class Prior(Settings):
    """A control law inside the policy, which the actor corrects instead of relearning.

    It is for a robot whose action is a step of its position. It heads straight for the waypoint at
    the top speed, veers off whatever is near, and brakes as late as it can.
    """

    pending: int
    """Where the [k] motion that is commanded but not yet measured starts in the observation."""
    braking: list[float]
    """By how much each action may shrink from one tick to the next."""
    dead_zone: list[float]
    """The error to ignore along each axis, so that sensor noise moves nothing."""
    away: int
    """Where the [k] direction away from what is near starts. It is at most 1 long."""
    shyness: float
    """The share of the action scale that is added along that direction."""
    fade: float
    """Within this many full steps of the waypoint, veering and correction fade away."""
    authority: float
    """The share of the action scale that the actor may add."""


class Steering(Settings):
    """A law inside the policy of a robot whose actions are a speed and a turn rate. It turns
    towards the waypoint, and drives as far as it faces it. The actor corrects it."""

    turn_rate: int
    """Where the measured turn rate is in the observation."""
    room: tuple[int, int]
    """Where the shares of free room start and stop. With little, the actor has less authority."""
    gain: float
    """rad/s for each radian that the waypoint is off to one side."""
    lead: float
    """Seconds of the measured turn to allow for."""
    cone: float
    """Radians off, beyond which it turns on the spot."""
    drift: float
    """Metres by which it may leave the straight line while it turns onto it."""
    easing: float
    """Seconds. It goes no faster than would reach the waypoint in this time."""
    braking: float
    """m/s², of which it uses half to stop at the waypoint."""
    dead_zone: float
    """Metres from the waypoint within which it stands."""
    authority: float
    """The share of the action scale that the actor may add."""


class FeatureSpec(Settings):
    """How the fast learner sees the robot.

    The terms are followed by the waypoint's unit direction in the heading frame, its log
    distance and, with a Jacobian, the Jacobian's transpose times the direction.
    """

    terms: list[Term]
    orientation: int | None = None
    """Where the body's wxyz quaternion starts. Without it the heading frame is the world's."""
    jacobian: int | None = None
    """Where the row-major [k, actions] Jacobian of the position starts."""
    near: float
    """Metres. The distance feature is `log(distance + near)`, scaled to ±1."""
    far: float
    """Metres. Waypoints beyond this look as if they were at this distance."""
    symmetries: list[Symmetry] = []
    """The whole group, identity included. The policy learns one sector of directions."""
    servo: Servo | None = None
    gait: Gait | None = None
    prior: Prior | None = None
    steering: Steering | None = None


class Region(Settings):
    """A box of places, and the metres within which one of them is reached."""

    low: list[float]
    high: list[float]
    radius: float

    @property
    def corners(self) -> tuple[list[float], list[float]]:
        return self.low, self.high


class RobotSpec(Settings):
    name: str
    frame: str
    """The frame of positions, goals and waypoints."""
    joints: list[str]
    """The name of each action, in order."""
    observation_layout: dict[str, int]
    """Name and length of each part of the observation, in order."""
    position_start: int
    """Where the k position coordinates start in the observation."""
    action_scale: list[float]
    """Each action lies within ± this, in `action_unit`."""
    action_unit: str
    control_period: float
    """Seconds per tick."""
    goal_low: list[float]
    goal_high: list[float]
    goal_radius: float
    """The space's tolerance: within it, a goal counts as reached for `strict_success`."""
    goal_space: Literal["points", "postures"] = "points"
    """What positions, goals and waypoints are. For postures, read radians for metres."""
    continuous: list[int] = []
    """The coordinates of a posture that turn without end."""
    tool_box: Region | None = None
    """Where the tool works, for a robot whose positions are postures."""
    features: FeatureSpec

    @property
    def shown(self) -> Region:
        """The goal box as people see it, in metres."""
        own = {"low": self.goal_low, "high": self.goal_high, "radius": self.goal_radius}
        return self.tool_box or Region.model_validate(own)

    @property
    def space(self) -> Space:
        if self.goal_space == "postures":
            return Postures(self.goal_radius, tuple(self.continuous))
        return Space(self.goal_radius)

    @property
    def has_prior(self) -> bool:
        """Whether an actor that outputs zeros already takes the robot to its waypoint."""
        return bool(self.features.prior or self.features.steering or self.features.gait)

    @property
    def observation_size(self) -> int:
        return sum(self.observation_layout.values())

    @property
    def action_size(self) -> int:
        return len(self.action_scale)

    @property
    def goal_size(self) -> int:
        return len(self.goal_low)

    @property
    def position_slice(self) -> slice:
        return slice(self.position_start, self.position_start + self.goal_size)
