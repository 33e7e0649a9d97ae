"""From one draw of replay to the batches that TD3 learns from."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from beag_policy.features import Features, View
from beag_policy.td3 import TD3, Batch
from beag_policy.tracing import Compiled

Inputs = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, View, np.ndarray]]
"""As `Features.inputs`, for critics that may see more than the learner's own."""


class Draw(NamedTuple):
    """`Transitions`, and the smoothing of their targets. Nothing in it is left to chance, so its
    rows give the same batches at any time until the target networks move."""

    body: np.ndarray
    action: np.ndarray
    goal: np.ndarray
    reward: np.ndarray
    discount: np.ndarray
    next_body: np.ndarray
    smoothing: np.ndarray

    def rows(self, chosen: slice) -> "Draw":
        return Draw(*(column[chosen] for column in self))


class Batcher:
    def __init__(self, features: Features, inputs: Inputs) -> None:
        def prepare(
            body: np.ndarray, action: np.ndarray, goal: np.ndarray, next_body: np.ndarray
        ) -> list[np.ndarray]:
            actor_input, view, critic_state = inputs(body, goal)
            next_actor_input, _, next_critic_state = inputs(next_body, goal)
            critic_input = np.concatenate([critic_state, features.to_view(action, view)], 1)
            return [actor_input, critic_input, next_actor_input, next_critic_state]

        body, goal = features.example()
        self._prepare = Compiled(prepare, body, np.ones((1, features.choices)), goal, body)

    def batches(self, drawn: Draw, size: int, td3: TD3) -> list[Batch]:
        actor_input, critic_input, next_input, next_state = self._prepare(
            drawn.body, drawn.action, drawn.goal, drawn.next_body
        )
        target = td3.targets(drawn.reward, drawn.discount, next_input, next_state, drawn.smoothing)
        return split(Batch(actor_input, critic_input, target), size)


def split(whole: Batch, size: int) -> list[Batch]:
    starts = range(0, len(whole.target), size)
    return [Batch(*(part[start : start + size] for part in whole)) for start in starts]
