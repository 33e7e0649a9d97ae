"""Features for a robot that declares a `Prior`: the networks see only corrections to it.

The prior depends on the goal, so replay keeps the whole action, and each relabelled goal sees
it as a different correction.
"""

import torch
from torch import Tensor

from beag_core.spec import RobotSpec
from beag_policy.features import DeclaredFeatures
from beag_policy.prior import head_for, prior_limits, within_one

_LEAST_NEARNESS = 0.25  # below this the goal is as good as reached, and dividing would blow up
_WIDEST_CORRECTION = 4.0


class CorrectingFeatures(DeclaredFeatures):
    """The view [B, actions + 1] that `aim` returns is a built-in controller's action, and the
    share that the actor may add to it."""

    _least_share: float

    def to_view(self, action: Tensor, symmetry: Tensor | None) -> Tensor:
        assert symmetry is not None
        share = symmetry[:, -1:].clamp(min=self._least_share)
        return ((action - symmetry[:, :-1]) / share).clamp(-_WIDEST_CORRECTION, _WIDEST_CORRECTION)

    def from_view(self, action: Tensor, symmetry: Tensor | None) -> Tensor:
        assert symmetry is not None
        return symmetry[:, :-1] + symmetry[:, -1:] * action


class PriorFeatures(CorrectingFeatures):
    """`body` ends with what the prior reads."""

    limits: Tensor

    def __init__(self, spec: RobotSpec, critic_sees_position: bool) -> None:
        super().__init__(spec, critic_sees_position)
        assert spec.features.prior is not None
        self._prior = spec.features.prior
        self._least_share = _LEAST_NEARNESS * self._prior.authority
        self._constant("limits", prior_limits(spec))

    def body(self, observation: Tensor) -> Tensor:
        starts = (self._prior.pending, self._prior.away)
        arrays = [observation[:, start : start + self._goal_size] for start in starts]
        return torch.cat([super().body(observation), *arrays], 1)

    def aim(self, body: Tensor, goal: Tensor) -> tuple[Tensor, Tensor | None]:
        pending, away = body[:, -2 * self._goal_size :].split(self._goal_size, 1)
        error = self.difference(body[:, self.position], goal) - pending
        action, unfaded = head_for(error, away, self.limits, self._prior, torch)
        share = unfaded * self._prior.authority
        return torch.cat([super().aim(body, goal)[0], action], 1), torch.cat([action, share], 1)

    def from_view(self, action: Tensor, symmetry: Tensor | None) -> Tensor:
        assert symmetry is not None
        prior, action = symmetry[:, :-1], super().from_view(action, symmetry)
        # A correction steers, and may hurry, but never holds the robot back: in a cell that it was
        # not trained in, that would only lose time.
        fastest, usual = (each.abs().amax(1, keepdim=True) for each in (action, prior))
        return within_one(action * (usual / fastest.clamp(min=1e-6)).clamp(min=1), torch)
