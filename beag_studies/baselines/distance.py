"""D(s, g): steps from a state to a goal under the shared actor, read from twin critics.

The shared learner's own critics cannot serve: they are blind to position, so to walls, and they
count the robot's costs as well as steps.
"""

from functools import cached_property

import numpy as np

from beag_core.storage import State
from beag_policy.batches import Batcher
from beag_policy.feature_choice import make_features
from beag_policy.features import View, length
from beag_policy.learner import Learner, steps_behind
from beag_policy.networks import approach
from beag_policy.td3 import TD3
from beag_policy.tracing import Compiled, single
from beag_studies.baselines.guide import GuideSetup
from beag_studies.baselines.settings import DistanceSettings

_CHUNK = 512  # pairs at a time, which stay in the cache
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
        self._features = make_features(spec, policy)
        self._length_scale = 4 / float(np.max(np.subtract(spec.goal_high, spec.goal_low)))
        example = self._features.example()
        actor_input, _, state = self._inputs(*example)
        self._td3 = TD3(actor_input.shape[1], state.shape[1], self._features.choices, policy, rng)
        self._seen = Compiled(lambda body, goal: self._inputs(body, goal)[::2], *example)

    def body(self, observation: np.ndarray) -> np.ndarray:
        """States [B, S] as the replay stores them."""
        return self._features.body(single(observation))

    def steps(self, body: np.ndarray, goal: np.ndarray) -> np.ndarray:
        """The smaller twin's estimate, from `body` [..., S] to `goal` [..., k], broadcast."""
        shape = np.broadcast_shapes(body.shape[:-1], goal.shape[:-1])
        bodies, goals = (
            np.broadcast_to(part, (*shape, part.shape[-1])).reshape(-1, part.shape[-1])
            for part in (body, goal)
        )
        returns = np.empty(len(bodies), np.float32)
        for start in range(0, len(bodies), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            returns[chunk] = self._td3.returns(*self._seen(bodies[chunk], goals[chunk])).max(0)
        return steps_behind(returns, self._settings.discount).reshape(shape)

    def learn(self, tick: int, learner: Learner) -> None:
        """When due, as many updates as lie between two moves of the target."""
        settings, td3 = self._settings, self._td3
        if not self._setup.crosses(tick, settings.target_interval / settings.updates_per_step):
            return
        td3.actor.parameters[:] = td3.actor.target[:] = learner.td3.average_actor
        drawn = learner.draw(td3, settings, self._rng)
        for batch in self._batcher.batches(drawn, settings.batch_size, td3):
            td3.critic_gradient(batch)
            td3.critics.adam_step(settings.critic_rate)
        approach(td3.critics.target, td3.critics.parameters, _TARGET_RATE)

    def state(self) -> State:
        return self._td3.state()

    def restore(self, state: State) -> None:
        self._td3.restore(state)

    @cached_property
    def _batcher(self) -> Batcher:
        """Not before it learns, which an evaluation's frozen copies never do."""
        return Batcher(self._features, self._inputs)

    def _inputs(self, body: np.ndarray, goal: np.ndarray) -> tuple[np.ndarray, View, np.ndarray]:
        actor_input, view, state = self._features.inputs(body, goal)
        # The actor's own distance feature stops growing a few metres out.
        far = length(goal - body[:, self._features.position]) * self._length_scale
        return actor_input, view, np.concatenate([state, far], 1)
