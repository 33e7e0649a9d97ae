"""One recurrent PPO, for every agent and for the learned meta-controller."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from beag_core.errors import BeagError
from beag_core.storage import State
from beag_studies.escape_room.settings import PpoSettings


class RecurrentNetwork(nn.Module):
    """An input layer, an LSTM, and one head for the action logits and the value."""

    def __init__(self, features: int, actions: int, hidden: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.input = nn.Linear(features, hidden)
        self.lstm = nn.LSTM(hidden, hidden)
        self.head = nn.Linear(hidden, actions + 1)
        generator = torch.Generator().manual_seed(int(rng.integers(2**63)))
        for name, parameter in self.named_parameters():
            if "bias" in name:
                nn.init.zeros_(parameter)
            else:
                nn.init.orthogonal_(parameter, 0.01 if "head" in name else 1.0, generator)

    def blank_memory(self, count: int) -> np.ndarray:
        """[count, 2, hidden]: the LSTM's output and cell at the start of an episode."""
        return np.zeros((count, 2, self.lstm.hidden_size), np.float32)

    def forward(
        self, features: torch.Tensor, memory: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Log-probabilities [T, N, A], values [T, N] and memory after `features` [T, N, F]."""
        seen = torch.relu(self.input(features))
        recalled, state = self.lstm(seen, memory.transpose(0, 1).contiguous().split(1))
        # The shortcut lets reflexes form before the LSTM has learned to pass its input on.
        output = self.head(seen + recalled)
        return output[..., 1:].log_softmax(-1), output[..., 0], torch.cat(state).transpose(0, 1)

    @torch.inference_mode()
    def act(
        self, features: np.ndarray, memory: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Sampled actions [N], their log-probabilities [N], values [N] and the next memory."""
        outputs = self(torch.from_numpy(features)[None], torch.from_numpy(memory))
        (log_chances,), (values,), memory = (output.numpy() for output in outputs)
        actions = (log_chances + rng.gumbel(size=log_chances.shape)).argmax(axis=1)
        return actions, log_chances[np.arange(len(actions)), actions], values, memory


@dataclass
class Sequences:
    """Experience as [T, N, ...]. A sequence stays within one episode, and may end early."""

    features: np.ndarray
    actions: np.ndarray
    log_chances: np.ndarray
    rewards: np.ndarray
    values: np.ndarray  # [T + 1, N]: the entry after a sequence's last step is its bootstrap
    ends: np.ndarray  # no later reward counts towards this step; false at a time limit
    valid: np.ndarray

    @classmethod
    def blank(cls, length: int, count: int, features: int) -> "Sequences":
        shape = (length, count)
        return cls(
            features=np.zeros((*shape, features), np.float32),
            actions=np.zeros(shape, np.int64),
            log_chances=np.zeros(shape, np.float32),
            rewards=np.zeros(shape, np.float32),
            values=np.zeros((length + 1, count), np.float32),
            ends=np.zeros(shape, bool),
            valid=np.zeros(shape, bool),
        )

    def advantages(self, discount: float, gae_lambda: float) -> np.ndarray:
        """[T, N] generalised advantage estimates; zero where not valid."""
        carried = discount * ~self.ends
        errors = self.rewards + carried * self.values[1:] - self.values[:-1]
        advantages = np.zeros_like(self.values)
        for t in reversed(range(len(errors))):
            advantages[t] = self.valid[t] * (
                errors[t] + carried[t] * gae_lambda * advantages[t + 1]
            )
        return advantages[:-1]


class Ppo:
    def __init__(
        self, network: RecurrentNetwork, settings: PpoSettings, rng: np.random.Generator
    ) -> None:
        self.network, self.settings, self.rng = network, settings, rng
        self.optimiser = torch.optim.Adam(
            network.parameters(), settings.learning_rate, eps=1e-5, fused=True
        )

    def state(self) -> State:
        """Adam's moments and the random stream. The network belongs to its agent."""
        moments = self.optimiser.state_dict()["state"].values()
        return {
            "moments": [{key: own[key].numpy().copy() for key in own} for own in moments],
            "rng": self.rng.bit_generator.state,
        }

    def restore(self, state: State) -> None:
        moments = [{key: torch.tensor(own[key]) for key in own} for own in state["moments"]]
        # Fused Adam trusts the shapes that it is given.
        for own, parameter in zip(moments, self.network.parameters(), strict=bool(moments)):
            if not own["exp_avg"].shape == own["exp_avg_sq"].shape == parameter.shape:
                raise ValueError("it holds the optimiser of another network")
        self.optimiser.load_state_dict(
            self.optimiser.state_dict() | {"state": dict(enumerate(moments))}
        )
        self.rng.bit_generator.state = state["rng"]

    def anneal(self, share_left: float) -> None:
        self.optimiser.param_groups[0]["lr"] = self.settings.learning_rate * share_left

    def update(self, batch: Sequences, memory: np.ndarray) -> None:
        """Learn from `batch`, whose sequences began with `memory`."""
        settings = self.settings
        advantages = batch.advantages(settings.discount, settings.gae_lambda)
        returns = advantages + batch.values[:-1]
        counted = advantages[batch.valid]
        advantages = (advantages - counted.mean()) / (counted.std() + 1e-8)
        arrays = (
            batch.features,
            batch.actions,
            batch.log_chances,
            advantages,
            returns,
            batch.valid,
        )
        for _ in range(settings.epochs):
            order = self.rng.permutation(len(memory))
            for columns in np.array_split(order, min(settings.minibatches, len(order))):
                minibatch = [memory[columns], *(array.take(columns, axis=1) for array in arrays)]
                loss = self._loss(*map(torch.from_numpy, minibatch))
                self.optimiser.zero_grad()
                loss.backward()
                parameters = self.network.parameters()
                norm = nn.utils.clip_grad_norm_(parameters, settings.max_gradient_norm)
                if not (loss.detach() + norm).isfinite():
                    raise BeagError(
                        "learning diverged (the loss is not finite); lower ppo.learning_rate"
                    )
                self.optimiser.step()

    def _loss(
        self,
        memory: torch.Tensor,
        features: torch.Tensor,
        actions: torch.Tensor,
        old_log_chances: torch.Tensor,
        advantages: torch.Tensor,
        returns: torch.Tensor,
        valid: torch.Tensor,
    ) -> torch.Tensor:
        settings = self.settings
        log_chances, values, _ = self.network(features, memory)
        ratio = (log_chances.gather(-1, actions[..., None])[..., 0] - old_log_chances).exp()
        clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
        gain = torch.minimum(ratio * advantages, clipped * advantages)
        entropy = -(log_chances.exp() * log_chances).sum(-1)
        losses = settings.value_weight * (values - returns) ** 2
        return (losses - gain - settings.entropy_weight * entropy)[valid].mean()
