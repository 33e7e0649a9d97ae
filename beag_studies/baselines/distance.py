"""D(s, g): steps from a state to a goal under the shared actor, read from twin critics.

The shared learner's own critics cannot serve: they are blind to position, so to walls, and they
count the robot's costs as well as steps.
"""

import numpy as np
import torch
from torch import Tensor

from beag_core.storage import State
from beag_policy.feature_choice import make_features
from beag_policy.learner import Learner, steps_behind
from beag_policy.td3 import TD3
from beag_studies.baselines.guide import GuideSetup
from beag_studies.baselines.settings import DistanceSettings

_CHUNK = 4_096  # pairs at a time, which stay in the cache
_TARGET_RATE = 0.5  # values must travel further than the policy's do, in fewer updates
_COUNTING_STEPS = {
    "critic_sees_position": True,
    "cost_weight": 0.0,
    "failure_penalty": 1.0,
    "lowest_return": None,
    "end_at_goal": True,
    "twin_target": "mean",
}


class StepCritic:
    """Holds a copy of the actor, so it answers without a learner."""

    def __init__(
        self, setup: GuideSetup, settings: DistanceSettings, rng: np.random.Generator
    ) -> None:
        self._settings = policy = setup.policy.model_copy(
            update=_COUNTING_STEPS | settings.model_dump()
        )
        self._setup, self._rng, spec = setup, rng, setup.spec
        self._features = make_features(spec, policy).to(policy.device)
        self._length_scale = 4 / float(np.max(np.subtract(spec.goal_high, spec.goal_low)))
        body = setup.tensor(self.body(np.zeros((1, spec.observation_size))))
        actor_input, _, state = self._inputs(body, body[:, self._features.position])
        self._td3 = TD3(actor_input.shape[1], state.shape[1], spec.action_size, policy, rng)

    def body(self, observation: np.ndarray) -> np.ndarray:
        """States [B, S] as the replay stores them."""
        return self._features.body(self._setup.tensor(observation)).cpu().numpy()

    def steps(self, body: np.ndarray, goal: np.ndarray) -> np.ndarray:
        """The smaller twin's estimate, from `body` [..., S] to `goal` [..., k], broadcast."""
        shape = np.broadcast_shapes(body.shape[:-1], goal.shape[:-1])
        bodies, goals = (
            self._setup.tensor(part).expand(*shape, -1).reshape(-1, part.shape[-1]).split(_CHUNK)
            for part in (body, goal)
        )
        returns = []
        for chunk in zip(bodies, goals, strict=True):
            actor_input, _, state = self._inputs(*chunk)
            returns.append(self._td3.returns(actor_input, state).amax(0))
        steps = steps_behind(torch.cat(returns).cpu().numpy(), self._settings.discount)
        return steps.reshape(shape)

    def learn(self, tick: int, learner: Learner) -> None:
        """When due, as many updates as lie between two moves of the target."""
        settings, td3 = self._settings, self._td3
        if not self._setup.crosses(tick, settings.target_interval / settings.updates_per_step):
            return
        td3.actor.parameters.copy_(learner.td3.average_actor)
        td3.actor.target.copy_(learner.td3.average_actor)
        for batch in learner.batches_for(td3, self._inputs, settings, self._rng):
            td3.critic_gradient(batch)
            td3.critics.adam_step(settings.critic_rate)
        td3.critics.target.lerp_(td3.critics.parameters, _TARGET_RATE)

    def state(self) -> State:
        return self._td3.state()

    def restore(self, state: State) -> None:
        self._td3.restore(state)

    def _inputs(self, body: Tensor, goal: Tensor) -> tuple[Tensor, Tensor | None, Tensor]:
        features = self._features
        actor_input, symmetry = features.aim(body, goal)
        # The actor's own distance feature stops growing a few metres out.
        length = (goal - body[:, features.position]).norm(dim=1, keepdim=True) * self._length_scale
        state = torch.cat([features.critic_state(body, goal, actor_input), length], 1)
        return actor_input, symmetry, state
