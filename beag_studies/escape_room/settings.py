"""Everything that decides an EscapeRoom run."""

from typing import Literal

from pydantic import Field

from beag_core.settings import Settings, Share

AgentName = Literal["random", "ppo", "ppo-bonus", "ppo-sketch", "hippo", "hippo-learned"]


class PpoSettings(Settings):
    hidden: int = Field(64, ge=1, le=1024)
    """Width of the input layer and the LSTM."""
    learning_rate: float = Field(2e-3, gt=0, le=1)
    """Adam's; the controller's falls linearly to zero over the run. The paper has 2.5e-4."""
    discount: Share = 0.9
    gae_lambda: Share = 0.95
    epochs: int = Field(2, ge=1, le=100)
    minibatches: int = Field(4, ge=1, le=1024)
    """Each holds whole sequences."""
    clip: float = Field(0.2, gt=0)
    entropy_weight: float = Field(0.01, ge=0)
    value_weight: float = Field(0.5, ge=0)
    max_gradient_norm: float = Field(0.5, gt=0)


class MetaPpoSettings(PpoSettings):
    entropy_weight: float = Field(0.05, ge=0)
    """Keeps every goal in use until the controller can reach it."""


class MetaSettings(Settings):
    """The learned meta-controller of stored `hippo-learned` runs. No other agent uses it."""

    patience: int = Field(16, ge=4, le=1000)
    """Steps after which a goal is given up, since the one chosen may not exist."""
    batch: int = Field(256, ge=1, le=100_000)
    """Goals in finished episodes that make one update."""
    ppo: MetaPpoSettings = Field(default_factory=MetaPpoSettings)


class EscapeRoomSettings(Settings):
    agent: AgentName = "hippo"
    seed: int = Field(0, ge=0)
    steps: int = Field(500_000, ge=1, le=1_000_000_000)
    """Training steps over all environments, rounded up to a rollout."""
    environments: int = Field(128, ge=1, le=1024)
    rollout: int = Field(16, ge=1, le=256)
    """Steps of each environment between updates, and the length of backpropagation in time."""
    evaluate_every: int = Field(50_000, ge=5)
    """Steps between points of the learning curve. The first such stretch gets five."""
    curve_episodes: int = Field(50, ge=1, le=10_000)
    """Fresh layouts for each point of the learning curve."""
    final_episodes: int = Field(500, ge=1, le=10_000)
    """Fresh layouts for the summary."""
    ppo: PpoSettings = Field(default_factory=PpoSettings)
    meta: MetaSettings = Field(default_factory=MetaSettings)
