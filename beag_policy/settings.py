"""The learner's settings. The defaults are the `fast` preset."""

from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from beag_core.settings import Preset, Settings, Share
from beag_core.spec import RobotSpec


class PolicySettings(Settings):
    preset: Preset = "fast"
    """Which learner to start from: ours, or the published one."""
    features: Literal["declared", "raw"] = "declared"
    """`declared`: the robot's own features, symmetries and servo. `raw`: the bare observation."""
    servo: bool = True
    """Act through the robot's declared servo. Otherwise the actor gives its torques itself."""
    symmetry: bool = True
    """Learn one sector of directions, and reach the others by the robot's declared symmetries."""
    heading_frame: bool = True
    """See velocity and waypoint from the body's heading. Otherwise they are in the world's frame,
    and the heading is one more feature."""
    critic_sees_position: bool = False
    """Give the critic absolute position and goal too, as it always has with raw features."""
    hidden: list[Annotated[int, Field(ge=1, le=4096)]] = Field([64, 64], min_length=1, max_length=8)
    """Width of each hidden layer of the actor and the critics."""
    batch_size: int = Field(256, ge=1, le=65_536)
    """Transitions in one update."""
    updates_per_step: float = Field(0.25, ge=0, le=64)
    """Critic updates per robot step."""
    actor_interval: int = Field(2, ge=1)
    """Critic updates per actor update."""
    target_interval: int = Field(8, ge=1, le=100)
    """Critic updates per target update. Their batches are drawn together."""
    target_rate: Share = 0.08
    """How far the target networks move at each target update."""
    actor_rate: PositiveFloat = 1e-3
    """Adam's learning rate for the actor."""
    critic_rate: PositiveFloat = 1e-3
    """Adam's learning rate for the critics."""
    average_rate: Share = 0.01
    """How far the exported actor moves towards the learning one at each actor update."""
    discount: float = Field(0.97, gt=0, lt=1)
    """γ."""
    return_steps: int = Field(3, ge=1, le=20)
    """Steps of real reward before the critic's estimate takes over."""
    twin_target: Literal["mean", "min"] = "mean"
    """How the two target critics combine."""
    critic_output: Literal["value", "steps"] = "value"
    """`steps`: the network gives a step count d, and Q = -(1 - γ^d) / (1 - γ)."""
    value_scale: PositiveFloat = 10.0
    """Returns are learned in units of this."""
    lowest_return: float | None = Field(None, lt=0)
    """Clip targets from below at this."""
    target_noise: NonNegativeFloat = 0.1
    """Standard deviation of TD3's target smoothing, on actions scaled to ±1."""
    exploration_noise: NonNegativeFloat = 0.2
    """Standard deviation of the noise on training actions scaled to ±1."""
    random_share: Share = 0.05
    """Share of training actions that are uniformly random."""
    action_penalty: NonNegativeFloat = 0.0
    """Weight of the mean squared action in the actor's loss."""
    saturation_penalty: NonNegativeFloat = 1e-3
    """Weight of the mean squared output before the tanh."""
    relabel_share: Share = 0.8
    """Share of samples whose goal becomes a position reached later (HER)."""
    relabel_window: int = Field(50, ge=1)
    """How many steps later that position may be."""
    reach_radius: PositiveFloat | None = None
    """Metres within which the reward is 0 instead of -1 (δ). Unset: the robot's goal radius."""
    end_at_goal: bool = True
    """Treat reaching the goal as terminal. Otherwise the policy must also stay there."""
    rewards_headway: bool = False
    """Where an action is a step of the position: a tick costs only the share of a full step by
    which the goal came no nearer, so that even a far goal teaches something."""
    cost_weight: NonNegativeFloat = 1.0
    """Weight of the robot's own costs, such as tilt. 0 leaves the plain -1 reward."""
    failure_penalty: NonNegativeFloat = 2.0
    """A terminated episode is worth this many times never arriving."""
    replay_steps: int = Field(300_000, ge=1_000, le=50_000_000)
    """Transitions kept; the oldest go first."""
    threads: int = Field(1, ge=1, le=256)
    """Threads for the networks' products. Results repeat only at the same count."""
    device: str = Field("cpu", pattern=r"^(cpu|cuda(:\d+)?)$")
    """Where the networks learn: `cpu`, or `cuda` for large ones, which needs torch."""

    def corrects_prior(self, spec: RobotSpec) -> bool:
        """Whether the actor only corrects the robot's prior, so that it works untrained."""
        return spec.has_prior and self.features != "raw"

    @property
    def estimates_steps(self) -> bool:
        """Whether Q can be read as a distance: it must see position and count only steps."""
        return (self.features == "raw" or self.critic_sees_position) and self.cost_weight == 0


PRESETS: dict[Preset, dict[str, Any]] = {
    "fast": {},
    "paper": {
        "features": "raw",
        "hidden": [256, 256, 256],
        "batch_size": 1024,
        "updates_per_step": 1.0,
        "target_interval": 10,
        "target_rate": 0.005,
        "actor_rate": 1e-4,
        "average_rate": 1.0,
        "discount": 0.99,
        "return_steps": 1,
        "twin_target": "min",
        "critic_output": "steps",
        "value_scale": 1.0,
        "lowest_return": -80.0,
        "target_noise": 0.0,
        "exploration_noise": 0.1,
        "random_share": 0.2,
        "action_penalty": 0.01,
        "saturation_penalty": 0.0,
        "relabel_window": 150,
        "end_at_goal": False,
        "cost_weight": 0.0,
        "replay_steps": 2_500_000,
    },
}
