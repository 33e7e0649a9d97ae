"""Choosing training actions.

The robots wait for this every tick, and on a handful of rows numpy spends its time dispatching.
So it is traced once and run by ONNX Runtime, on the learner's live weights.
"""

import numpy as np

from beag_core.spec import RobotSpec
from beag_policy.export import choose, flat_weights
from beag_policy.features import Features
from beag_policy.td3 import TD3
from beag_policy.tracing import Compiled


class Explorer:
    def __init__(self, spec: RobotSpec, features: Features, td3: TD3, robots: int) -> None:
        def explore(
            observation: np.ndarray,
            waypoint: np.ndarray,
            trust: np.ndarray,
            noise: np.ndarray,
            *weights: np.ndarray,
        ) -> list[np.ndarray]:
            body = features.body(observation)
            action = (trust * choose(features, weights, body, waypoint) + noise).clip(-1, 1)
            return [body, action, features.actuate(observation, action)]

        self._weights, self._get = flat_weights(td3.actor.layers), td3.device.get
        widths = (spec.observation_size, spec.goal_size, 1, features.choices)
        examples = [np.ones((robots, width)) for width in widths]
        self._explore = Compiled(
            explore, *examples, *map(self._get, self._weights), any_batch=False
        )

    def __call__(
        self, observation: np.ndarray, waypoint: np.ndarray, trust: np.ndarray, noise: np.ndarray
    ) -> list[np.ndarray]:
        """The body features, the action `trust * actor + noise` in ±1, and its command."""
        return self._explore(observation, waypoint, trust, noise, *map(self._get, self._weights))
