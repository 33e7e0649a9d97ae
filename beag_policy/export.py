"""Turning an actor into one ONNX file, with its features, scaling and metadata inside."""

import json

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from beag_core.errors import BeagError
from beag_core.gait import ANGLES
from beag_core.spec import RobotSpec
from beag_core.storage import stamp
from beag_policy.features import Features
from beag_policy.networks import Layers
from beag_policy.runtime import OnnxPolicy
from beag_policy.tracing import choose, flat_weights, trace

TOLERANCE = 1e-5
"""The most ONNX Runtime may differ from torch, as a share of the action scale."""


class DeployedActor(nn.Module):
    """Raw observations [N, observation size] and waypoints [N, k] to commands [N, actions]."""

    def __init__(self, features: Features, layers: Layers) -> None:
        super().__init__()
        self.features = features
        self.weights = nn.ParameterList(part.clone() for part in flat_weights(layers))
        self.requires_grad_(False)

    def forward(self, observation: Tensor, waypoint: Tensor) -> Tensor:
        action = choose(
            self.features, list(self.weights), self.features.body(observation), waypoint
        )
        return self.features.actuate(observation, action)


class Exporter:
    """Traces the graph once; later exports only replace its weights."""

    def __init__(self, spec: RobotSpec, features: Features) -> None:
        self._spec, self._features = spec, features
        self._model: onnx.ModelProto | None = None

    def export(self, layers: Layers) -> bytes:
        actor = DeployedActor(self._features, layers)
        probe = _probe(self._spec)
        inputs = tuple(torch.from_numpy(array) for array in probe)
        self._model = self._model or self._trace(actor, inputs)
        parameters = dict(actor.named_parameters())
        for stored in self._model.graph.initializer:
            if stored.name in parameters:
                weights = parameters[stored.name].numpy()
                stored.CopyFrom(onnx.numpy_helper.from_array(weights, stored.name))
        content: bytes = self._model.SerializeToString()
        difference = OnnxPolicy(content)(*probe) - actor(*inputs).numpy()
        worst = np.abs(difference / self._spec.action_scale).max()
        if not worst <= TOLERANCE:
            raise BeagError(
                f"export failed: ONNX Runtime differs from torch by {worst:.2g} of the action "
                f"scale, over the {TOLERANCE:g} allowed"
            )
        return content

    def _trace(self, actor: DeployedActor, inputs: tuple[Tensor, ...]) -> onnx.ModelProto:
        named = dict(zip(["observation", "waypoint"], inputs, strict=True))
        model = trace(actor, named, ["action"], any_batch=True)
        spec = self._spec
        metadata = stamp("policy") | {
            "robot": spec.name,
            "joint_order": spec.joints,
            "observation_layout": spec.observation_layout,
            "action_scale": spec.action_scale,
            "action_unit": spec.action_unit,
            "control_period": spec.control_period,
            "frame": spec.frame,
            "spec": spec.model_dump(mode="json"),
        }
        if gait := spec.features.gait:
            metadata |= {"stiffness": gait.stiffness, "damping": gait.damping, "clock": gait.ticks}
        onnx.helper.set_model_props(
            model,
            {
                key: value if isinstance(value, str) else json.dumps(value)
                for key, value in metadata.items()
            },
        )
        return model


def _probe(spec: RobotSpec, count: int = 256) -> tuple[np.ndarray, np.ndarray]:
    """Observations of the size that the features expect, and waypoints around them."""
    rng = np.random.default_rng(0)
    observation = rng.normal(0, 0.5, (count, spec.observation_size))
    for term in spec.features.terms:
        if term.kind != "gravity":
            values = observation[:, term.start : term.stop]
            values[:] = values / np.maximum(np.abs(term.scale), 1e-3) + term.offset
    if (start := spec.features.orientation) is not None:
        quaternion = observation[:, start : start + 4]
        quaternion[:, 1:3] *= 0.1
        quaternion /= np.linalg.norm(quaternion, axis=1, keepdims=True)
    if gait := spec.features.gait:
        observation[:, ANGLES:][:, : len(gait.ready)] = rng.normal(
            gait.ready, 0.2, (count, len(gait.ready))
        )
    position = rng.uniform(spec.goal_low, spec.goal_high, (count, spec.goal_size))
    observation[:, spec.position_slice] = position
    waypoint = rng.normal(position, spec.features.far / 2)
    return observation.astype(np.float32), waypoint.astype(np.float32)
