"""From one draw of replay to the batches that TD3 learns from."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from beag_policy.features import Features
from beag_policy.td3 import TD3, Batch

Inputs = Callable[[Tensor, Tensor], tuple[Tensor, Tensor | None, Tensor]]
"""As `Learner.inputs`, for critics that may see more than the learner's own."""


class Draw(NamedTuple):
    """`Transitions` as tensors, and the smoothing of their targets. Nothing in it is left to
    chance, so its rows give the same batches at any time until the target networks move."""

    body: Tensor
    action: Tensor
    goal: Tensor
    reward: Tensor
    discount: Tensor
    next_body: Tensor
    smoothing: Tensor

    def rows(self, chosen: slice) -> "Draw":
        return Draw(*(column[chosen] for column in self))

    def batches(self, size: int, td3: TD3, features: Features, inputs: Inputs) -> list[Batch]:
        actor_input, symmetry, critic_state = inputs(self.body, self.goal)
        next_actor_input, _, next_critic_state = inputs(self.next_body, self.goal)
        critic_input = torch.cat([critic_state, features.to_view(self.action, symmetry)], 1)
        target = td3.targets(
            self.reward, self.discount, next_actor_input, next_critic_state, self.smoothing
        )
        parts = (actor_input.split(size), critic_input.split(size), target.split(size))
        return [Batch(*batch) for batch in zip(*parts, strict=True)]
