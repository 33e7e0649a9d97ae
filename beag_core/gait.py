"""A quadruped as the trot inside its policy knows it. Places are in the body's frame."""

from beag_core.settings import Settings

GRAVITY = 9.81

POSITION, ORIENTATION, VELOCITY, SPIN, CLOCK, ANGLES = 0, 2, 6, 9, 12, 14
"""Where each part of its observation starts. The joints' speeds follow their angles."""

STRIDE = ("forwards", "sideways", "turn", "step_forwards", "step_sideways")
"""What the actor chooses: the body's speeds, and where the feet land."""


class Gait(Settings):
    legs: list[list[int]]
    """The joints of the front left, front right, hind left and hind right leg, from the hip."""
    kinematics: list[list[list[float]]]
    """[4, 3^n, 3]: each foot's place per product of (1, cos, sin) of its leg's n joints."""
    ready: list[float]
    """The posture that it stands in and walks about. Joints of no leg stay there."""
    low: list[float]
    high: list[float]
    """No joint target lies outside `low` and `high`."""
    height: float
    """h, in metres. The trot's lengths are shares of it, and its times of √(h / g)."""
    weight: float
    """Newtons."""
    top_speed: float
    """The fastest walk that the actor may ask for, in √(g h)."""
    ticks: int
    """In one cycle of the clock, during which each foot steps once."""
    stiffness: float
    """N·m/rad of the servo that must follow each joint target."""
    damping: float
    """N·m·s/rad."""


def observation_layout(joints: int) -> dict[str, int]:
    return {
        "position": 2,
        "orientation_wxyz": 4,
        "body_velocity": 3,
        "body_angular_velocity": 3,
        "clock_cos_sin": 2,
        "joint_angles": joints,
        "joint_speeds": joints,
    }
