"""TD3 (Fujimoto et al. 2018) on ready-made features, with actions in ±1.

It takes and gives numpy arrays, wherever its networks are kept.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from beag_core.storage import State
from beag_policy.devices import Array, open_device
from beag_policy.networks import Network, approach, input_slope
from beag_policy.settings import PolicySettings

Actor = Callable[[np.ndarray], np.ndarray]
"""From features [B, F] to actions."""


class Pull(NamedTuple):
    """An extra loss of the actor, as its slope at the actions for some inputs."""

    actor_input: np.ndarray  # [B, F]
    slope: np.ndarray  # [B, actions]


class Batch(NamedTuple):
    actor_input: np.ndarray  # [B, F]
    critic_input: np.ndarray  # [B, C + actions], the action last
    target: np.ndarray  # [B, 1] returns in units of `value_scale`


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
        self.device = device = open_device(settings.device)
        self._library, self._put = device.library, device.put
        self.actor = Network([actor_inputs, *settings.hidden, actions], 1, rng, device)
        self.critics = Network([critic_inputs + actions, *settings.hidden, 1], 2, rng, device)
        self.average_actor = self.actor.parameters + 0
        self._first_critic = [(weights[:1], biases[:1]) for weights, biases in self.critics.layers]
        self.updates = 0
        self.extra_actor_loss: Callable[[Actor], Pull] | None = None

    def silence_actor(self) -> None:
        """Zero its last layer, so that it corrects nothing until it has learned to."""
        for vector in (self.actor.parameters, self.actor.target, self.average_actor):
            for part in self.actor.as_layers(vector)[-1]:
                part[:] = 0

    def act(self, actor_input: np.ndarray, averaged: bool = False) -> np.ndarray:
        layers = self.actor.as_layers(self.average_actor) if averaged else None
        return np.tanh(self.device.get(self.actor.run(self._put(actor_input), layers)[-1][0]))

    def returns(self, actor_input: np.ndarray, critic_state: np.ndarray) -> np.ndarray:
        """Each critic's estimate [2, B] of the return under the current actor."""
        inputs = np.concatenate([critic_state, self.act(actor_input)], 1)
        values = self._value(self.critics.run(self._put(inputs))[-1])
        return self.device.get(values[..., 0] * self._settings.value_scale)

    def smoothing(self, count: int) -> np.ndarray:
        """Noise [count, actions] for `targets`: uniform, so bounded like TD3's clipped Gaussian."""
        shape = (count, self._actions)
        if not self._settings.target_noise:
            return np.zeros(shape, np.float32)
        return self._rng.random(shape, np.float32) - 0.5

    def targets(
        self,
        reward: np.ndarray,
        discount: np.ndarray,
        next_actor_input: np.ndarray,
        next_critic_state: np.ndarray,
        smoothing: np.ndarray | None = None,
    ) -> np.ndarray:
        """`Batch.target`, from rewards and the discount on what follows them, both [B]."""
        settings, get = self._settings, self.device.get
        raw = get(self.actor.run(self._put(next_actor_input), self.actor.target_layers)[-1][0])
        noise = self.smoothing(len(raw)) if smoothing is None else smoothing
        action = (np.tanh(raw) + settings.target_noise * math.sqrt(12) * noise).clip(-1, 1)
        inputs = self._put(np.concatenate([next_critic_state, action], 1))
        one, other = get(self._value(self.critics.run(inputs, self.critics.target_layers)[-1]))
        future = (one + other) / 2 if settings.twin_target == "mean" else np.minimum(one, other)
        target = reward[:, None] / settings.value_scale + discount[:, None] * future
        lowest = settings.lowest_return and settings.lowest_return / settings.value_scale
        clipped: np.ndarray = target.clip(lowest, 0)
        return clipped

    def update(self, batch: Batch) -> None:
        settings = self._settings
        self.updates += 1
        self.critic_gradient(batch)
        self.critics.adam_step(settings.critic_rate)
        if self.updates % settings.actor_interval == 0:
            self.actor_gradient(batch)
            self.actor.adam_step(settings.actor_rate)
            approach(self.average_actor, self.actor.parameters, settings.average_rate)
        if self.updates % settings.target_interval == 0:
            for network in (self.actor, self.critics):
                approach(network.target, network.parameters, settings.target_rate)

    def critic_gradient(self, batch: Batch) -> None:
        """Of the sum of the two critics' mean squared errors."""
        values = self.critics.run(self._put(batch.critic_input))
        error = (self._value(values[-1]) - self._put(batch.target)) * (2 / len(batch.target))
        self.critics.backward(values, self._through_value(error, values[-1]))

    def actor_gradient(self, batch: Batch) -> None:
        """Of minus the first critic's mean value, plus the penalties and any extra loss."""
        settings, library, put, count = self._settings, self._library, self._put, len(batch.target)
        pull = self.extra_actor_loss(self.act) if self.extra_actor_loss else None
        seen = np.concatenate([batch.actor_input, pull.actor_input]) if pull else batch.actor_input
        values = self.actor.run(put(seen))
        raw = values[-1]
        action = library.tanh(raw)
        state = put(batch.critic_input[:, : -self._actions])
        inputs = library.concatenate([state, action[0, :count]], 1)
        judged = self.critics.run(inputs, self._first_critic)
        slope = self._through_value(library.full_like(judged[-1], -1 / count), judged[-1])
        slope = input_slope(self._first_critic, judged, slope, self._actions)
        of_mean_square = 2 / (count * self._actions)
        slope += of_mean_square * settings.action_penalty * action[:, :count]
        if pull:
            slope = library.concatenate([slope, put(pull.slope[None])], 1)
        slope *= 1 - action * action
        slope[:, :count] += of_mean_square * settings.saturation_penalty * raw[:, :count]
        self.actor.backward(values, slope)

    def is_finite(self) -> bool:
        return math.isfinite(self.actor.parameters.sum() + self.critics.parameters.sum())

    def state(self) -> State:
        return {
            "actor": self.actor.state(),
            "critics": self.critics.state(),
            "average_actor": self.device.get(self.average_actor).copy(),
            "updates": self.updates,
        }

    def restore(self, state: State) -> None:
        self.actor.restore(state["actor"])
        self.critics.restore(state["critics"])
        self.average_actor[:] = self._put(state["average_actor"])
        self.updates = state["updates"]

    def _value(self, output: Array) -> Array:
        if self._settings.critic_output == "value":
            return output
        return self._library.expm1(output * math.log(self._settings.discount)) * self._never()

    def _through_value(self, slope: Array, output: Array) -> Array:
        if self._settings.critic_output == "value":
            return slope
        log_discount = math.log(self._settings.discount)
        return slope * self._library.exp(output * log_discount) * (log_discount * self._never())

    def _never(self) -> float:
        """Minus the value of never arriving."""
        return 1 / (1 - self._settings.discount) / self._settings.value_scale
