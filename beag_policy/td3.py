"""TD3 (Fujimoto et al. 2018) on ready-made features, with actions in ±1."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from beag_core.storage import State
from beag_policy.networks import Network, input_slope, run_layers
from beag_policy.settings import PolicySettings

Actor = Callable[[Tensor], Tensor]
ActorLoss = Callable[[Actor], Tensor]
"""An extra scalar loss, given a differentiable actor from features [B, F] to actions."""


class Batch(NamedTuple):
    actor_input: Tensor  # [B, F]
    critic_input: Tensor  # [B, C + actions], the action last
    target: Tensor  # [B, 1] returns in units of `value_scale`


class TD3:
    def __init__(
        self,
        actor_inputs: int,
        critic_inputs: int,
        actions: int,
        settings: PolicySettings,
        rng: np.random.Generator,
    ) -> None:
        self._settings, self._rng, self._actions = settings, rng, actions
        hidden, device = settings.hidden, settings.device
        self.actor = Network([actor_inputs, *hidden, actions], 1, rng, device)
        self.critics = Network([critic_inputs + actions, *hidden, 1], 2, rng, device)
        self.average_actor = self.actor.parameters.clone()
        self._first_critic = [(weights[:1], biases[:1]) for weights, biases in self.critics.layers]
        self.updates = 0
        self.extra_actor_loss: ActorLoss | None = None

    def silence_actor(self) -> None:
        """Zero its last layer, so that it corrects nothing until it has learned to."""
        for vector in (self.actor.parameters, self.actor.target, self.average_actor):
            for part in self.actor.as_layers(vector)[-1]:
                part.zero_()

    def act(self, actor_input: Tensor) -> Tensor:
        return run_layers(self.actor.layers, actor_input)[-1][0].tanh_()

    def returns(self, actor_input: Tensor, critic_state: Tensor) -> Tensor:
        """Each critic's estimate [2, B] of the return under the current actor."""
        inputs = torch.cat([critic_state, self.act(actor_input)], 1)
        output = run_layers(self.critics.layers, inputs)[-1]
        return self._value(output)[..., 0] * self._settings.value_scale

    def smoothing(self, count: int) -> Tensor:
        """Noise [count, actions] for `targets`: uniform, so bounded like TD3's clipped Gaussian."""
        shape = (count, self._actions)
        if not self._settings.target_noise:
            return torch.zeros(shape, device=self._settings.device)
        return torch.from_numpy(self._rng.random(shape, np.float32) - 0.5).to(self._settings.device)

    def targets(
        self,
        reward: Tensor,
        discount: Tensor,
        next_actor_input: Tensor,
        next_critic_state: Tensor,
        smoothing: Tensor | None = None,
    ) -> Tensor:
        """`Batch.target`, from rewards and the discount on what follows them, both [B]."""
        settings = self._settings
        action = run_layers(self.actor.target_layers, next_actor_input)[-1][0].tanh_()
        noise = self.smoothing(len(action)) if smoothing is None else smoothing
        action.add_(noise, alpha=settings.target_noise * math.sqrt(12)).clamp_(-1, 1)
        inputs = torch.cat([next_critic_state, action], 1)
        twins = self._value(run_layers(self.critics.target_layers, inputs)[-1])
        future = twins.mean(0) if settings.twin_target == "mean" else twins.amin(0)
        target = torch.addcmul(reward[:, None] / settings.value_scale, discount[:, None], future)
        lowest = settings.lowest_return and settings.lowest_return / settings.value_scale
        return target.clamp_(lowest, 0)

    def update(self, batch: Batch) -> None:
        settings = self._settings
        self.updates += 1
        self.critic_gradient(batch)
        self.critics.adam_step(settings.critic_rate)
        if self.updates % settings.actor_interval == 0:
            self.actor_gradient(batch)
            self.actor.adam_step(settings.actor_rate)
            self.average_actor.lerp_(self.actor.parameters, settings.average_rate)
        if self.updates % settings.target_interval == 0:
            for network in (self.actor, self.critics):
                network.target.lerp_(network.parameters, settings.target_rate)

    def critic_gradient(self, batch: Batch) -> None:
        """Of the sum of the two critics' mean squared errors."""
        values = run_layers(self.critics.layers, batch.critic_input)
        error = (self._value(values[-1]) - batch.target).mul_(2 / len(batch.target))
        self.critics.backward(values, self._through_value(error, values[-1]))

    def actor_gradient(self, batch: Batch) -> None:
        """Of minus the first critic's mean value, plus the penalties and any extra loss."""
        settings = self._settings
        values = run_layers(self.actor.layers, batch.actor_input)
        raw = values[-1]
        action = raw.tanh()
        inputs = torch.cat([batch.critic_input[:, : -self._actions], action[0]], 1)
        judged = run_layers(self._first_critic, inputs)
        slope = self._through_value(torch.full_like(judged[-1], -1 / len(inputs)), judged[-1])
        slope = input_slope(self._first_critic, judged, slope, self._actions)
        slope.add_(action, alpha=2 * settings.action_penalty / action.numel())
        slope.addcmul_(slope, action.square(), value=-1)
        slope.add_(raw, alpha=2 * settings.saturation_penalty / action.numel())
        self.actor.backward(values, slope)
        if self.extra_actor_loss is not None:
            self.actor.gradient.add_(self._gradient_of(self.extra_actor_loss))

    @torch.inference_mode(False)
    def _gradient_of(self, actor_loss: ActorLoss) -> Tensor:
        parameters = self.actor.parameters.detach().requires_grad_()
        layers = self.actor.as_layers(parameters)
        loss = actor_loss(lambda inputs: run_layers(layers, inputs)[-1][0].tanh())
        return torch.autograd.grad(loss, parameters)[0]

    def is_finite(self) -> bool:
        return math.isfinite(self.actor.parameters.sum() + self.critics.parameters.sum())

    def state(self) -> State:
        return {
            "actor": self.actor.state(),
            "critics": self.critics.state(),
            "average_actor": self.average_actor.cpu().numpy().copy(),
            "updates": self.updates,
        }

    def restore(self, state: State) -> None:
        self.actor.restore(state["actor"])
        self.critics.restore(state["critics"])
        self.average_actor.copy_(torch.from_numpy(state["average_actor"]))
        self.updates = state["updates"]

    def _value(self, output: Tensor) -> Tensor:
        if self._settings.critic_output == "value":
            return output
        return torch.expm1(output * math.log(self._settings.discount)) * self._never()

    def _through_value(self, slope: Tensor, output: Tensor) -> Tensor:
        if self._settings.critic_output == "value":
            return slope
        log_discount = math.log(self._settings.discount)
        return slope * torch.exp(output * log_discount) * (log_discount * self._never())

    def _never(self) -> float:
        """Minus the value of never arriving."""
        return 1 / (1 - self._settings.discount) / self._settings.value_scale
