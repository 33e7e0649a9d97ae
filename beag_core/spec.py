"""A robot as planner and policy know it: sizes, the goal box and declared features."""

from typing import Literal

from beag_core.settings import Settings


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


class Servo(Settings):
    """A PD law inside the policy, which lets the actor choose postures instead of torques.

    Per actuator: `stiffness * (centre + span * output - position) - damping * velocity`,
    clipped to the action scale.
    """

    position_index: list[int]
    velocity_index: list[int]
    centre: list[float]
    span: list[float]
    stiffness: list[float]
    damping: list[float]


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
    """Metres within which a goal counts as reached for `strict_success`."""
    features: FeatureSpec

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
