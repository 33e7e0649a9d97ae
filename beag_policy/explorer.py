"""Choosing training actions.

The robots wait for this every tick, and on a handful of rows torch spends its time dispatching.
So the same modules are traced once and run by ONNX Runtime, on the learner's live weights.
"""

import numpy as np
import torch
from torch import Tensor, nn

from beag_core.spec import RobotSpec
from beag_policy.features import Features
from beag_policy.networks import Layers
from beag_policy.runtime import open_session
from beag_policy.tracing import choose, flat_weights, trace


class _NoisyActor(nn.Module):
    def __init__(self, features: Features) -> None:
        super().__init__()
        self.features = features

    def forward(
        self, observation: Tensor, waypoint: Tensor, trust: Tensor, noise: Tensor, *weights: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        body = self.features.body(observation)
        action = (trust * choose(self.features, weights, body, waypoint) + noise).clamp(-1, 1)
        return body, action, self.features.actuate(observation, action)


class Explorer:
    def __init__(self, spec: RobotSpec, features: Features, layers: Layers, robots: int) -> None:
        self._weights = {f"weights{n}": part for n, part in enumerate(flat_weights(layers))}
        self._widths = {
            "observation": spec.observation_size,
            "waypoint": spec.goal_size,
            "trust": 1,
            "noise": features.choices,
        }
        example = {name: torch.ones(robots, width) for name, width in self._widths.items()}
        example |= {name: part.cpu() for name, part in self._weights.items()}
        model = trace(_NoisyActor(features), example, ["body", "action", "command"], False)
        self._on_cpu = layers[0][0].is_cpu
        self._arrays = self._read_weights()  # on the CPU these are views, and stay up to date
        self._session = open_session(model.SerializeToString())

    def __call__(
        self, observation: np.ndarray, waypoint: np.ndarray, trust: np.ndarray, noise: np.ndarray
    ) -> list[np.ndarray]:
        """The body features, the action `trust * actor + noise` in ±1, and its command."""
        arrays = zip(self._widths, (observation, waypoint, trust, noise), strict=True)
        inputs = {name: array.astype(np.float32) for name, array in arrays}
        inputs |= self._arrays if self._on_cpu else self._read_weights()
        outputs: list[np.ndarray] = self._session.run(None, inputs)
        return outputs

    def _read_weights(self) -> dict[str, np.ndarray]:
        return {name: part.numpy(force=True) for name, part in self._weights.items()}
