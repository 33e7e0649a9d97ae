"""A robot as planner and policy know it: sizes, the goal box and declared features."""

from typing import Literal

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
    """Resolved-rate control inside the policy, which the actor corrects instead of relearning.

    With `error = waypoint - position - pending`, the action is
    `(gain * error) @ inverse_jacobian + bias + nearness * (drift + authority * output)`.
    The first four fields say where those arrays start in the observation.
    """

    inverse_jacobian: int | None
    """Row-major [k, actions]: the action that moves the position by one metre along each axis.
    None where an action is itself a step of the position, as it is for postures."""
    pending: int
    """[k] metres of motion that are commanded but not yet measured."""
    bias: int
    """[actions], added everywhere."""
    drift: int
    """[actions], added away from the waypoint."""
    gain: float
    """The share of the error closed per tick."""
    longest_step: float
    """Metres per tick."""
    dead_zone: float
    """Metres of error to ignore, so that sensor noise moves nothing."""
    fade: float
    """Metres. `nearness` falls from 1 at this error to 0 at none, so the robot comes to rest."""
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
    prior: Prior | None = None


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
    features: FeatureSpec

    @property
    def space(self) -> Space:
        if self.goal_space == "postures":
            return Postures(self.goal_radius, tuple(self.continuous))
        return Space(self.goal_radius)

    @property
    def has_prior(self) -> bool:
        """Whether an actor that outputs zeros already takes the robot to its waypoint."""
        return self.features.prior is not None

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
