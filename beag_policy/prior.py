"""Features for a robot that declares a `Prior`: the networks see only corrections to it.

The prior depends on the goal, so replay keeps the whole action, and each relabelled goal sees
it as a different correction.
"""

import torch
from torch import Tensor

from beag_core.spec import RobotSpec
from beag_policy.features import DeclaredFeatures

_LEAST_NEARNESS = 0.25  # below this the goal is as good as reached, and dividing would blow up
_WIDEST_CORRECTION = 4.0


class PriorFeatures(DeclaredFeatures):
    """`body` ends with the prior's arrays. The view [B, actions + 1] that `aim` returns is the
    prior's action and the actor's share."""

    def __init__(self, spec: RobotSpec, critic_sees_position: bool) -> None:
        super().__init__(spec, critic_sees_position)
        assert spec.features.prior is not None
        self._prior = prior = spec.features.prior
        actions, size = spec.action_size, spec.goal_size
        self._starts = [prior.inverse_jacobian or 0, prior.pending, prior.bias, prior.drift]
        inverse_size = 0 if prior.inverse_jacobian is None else size * actions
        self._sizes = [inverse_size, size, actions, actions]

    def body(self, observation: Tensor) -> Tensor:
        spans = zip(self._starts, self._sizes, strict=True)
        arrays = [observation[:, start : start + size] for start, size in spans]
        return torch.cat([super().body(observation), *arrays], 1)

    def aim(self, body: Tensor, goal: Tensor) -> tuple[Tensor, Tensor | None]:
        prior = self._prior
        inverse, pending, bias, drift = body[:, -sum(self._sizes) :].split(self._sizes, 1)
        error = self.difference(body[:, self.position], goal) - pending
        distance = error.square().sum(1, keepdim=True).sqrt().clamp(min=prior.dead_zone)
        beyond = distance - prior.dead_zone
        step = error * ((prior.gain * beyond).clamp(max=prior.longest_step) / distance)
        nearness = (beyond / prior.fade).clamp(max=1)
        if prior.inverse_jacobian is not None:
            step = (step[:, :, None] * inverse.reshape(-1, self._goal_size, self._sizes[-1])).sum(1)
        action = _within_one(step / self.action_scale)
        action = _within_one(action + (bias + nearness * drift) / self.action_scale)
        features = torch.cat([super().aim(body, goal)[0], action], 1)
        return features, torch.cat([action, nearness * prior.authority], 1)

    def to_view(self, action: Tensor, symmetry: Tensor | None) -> Tensor:
        assert symmetry is not None
        share = symmetry[:, -1:].clamp(min=_LEAST_NEARNESS * self._prior.authority)
        return ((action - symmetry[:, :-1]) / share).clamp(-_WIDEST_CORRECTION, _WIDEST_CORRECTION)

    def from_view(self, action: Tensor, symmetry: Tensor | None) -> Tensor:
        assert symmetry is not None
        return _within_one(symmetry[:, :-1] + symmetry[:, -1:] * action)


def _within_one(action: Tensor) -> Tensor:
    """Shrink the whole action, since clipping single joints would turn the tool off its line."""
    return action / action.abs().amax(1, keepdim=True).clamp(min=1)
