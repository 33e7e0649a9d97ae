"""Turning an actor into one ONNX file, with its features, scaling and metadata inside."""

import json
from collections.abc import Sequence

import numpy as np
import onnx

from beag_core.errors import BeagError
from beag_core.gait import ANGLES
from beag_core.spec import RobotSpec
from beag_core.storage import stamp
from beag_policy.devices import Array
from beag_policy.features import Features
from beag_policy.networks import Layers
from beag_policy.runtime import OnnxPolicy
from beag_policy.tracing import trace

TOLERANCE = 1e-5
"""The most ONNX Runtime may differ from numpy, as a share of the action scale."""


def flat_weights(layers: Layers) -> list[Array]:
    """Views of the first member's weights [inputs, outputs] and biases [outputs], in turn."""
    return [part for weights, biases in layers for part in (weights[0], biases[0, 0])]


def choose(
    features: Features, weights: Sequence[np.ndarray], body: np.ndarray, goal: np.ndarray
) -> np.ndarray:
    """The robot's action in ±1, from `flat_weights`."""
    values, view = features.aim(body, goal)
    for index in range(0, len(weights), 2):
        values = (values.clip(min=0) if index else values) @ weights[index] + weights[index + 1]
    return features.from_view(np.tanh(values), view)


def export(spec: RobotSpec, features: Features, layers: Layers) -> bytes:
    """From raw observations [N, observation size] and waypoints [N, k] to commands [N, actions]."""

    def command(observation: np.ndarray, waypoint: np.ndarray) -> list[np.ndarray]:
        action = choose(features, flat_weights(layers), features.body(observation), waypoint)
        return [features.actuate(observation, action)]

    observation, waypoint = _probe(spec)
    model = trace(command, {"observation": observation[:1], "waypoint": waypoint[:1]}, ["action"])
    onnx.helper.set_model_props(model, _metadata(spec))
    content: bytes = model.SerializeToString()
    difference = OnnxPolicy(content)(observation, waypoint) - command(observation, waypoint)[0]
    worst = np.abs(difference / spec.action_scale).max()
    if not worst <= TOLERANCE:
        raise BeagError(
            f"export failed: ONNX Runtime differs from numpy by {worst:.2g} of the action "
            f"scale, over the {TOLERANCE:g} allowed. Its weights have probably grown too large; "
            "train again with a lower policy.actor_rate"
        )
    return content


def _metadata(spec: RobotSpec) -> dict[str, str]:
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
    return {
        key: value if isinstance(value, str) else json.dumps(value)
        for key, value in metadata.items()
    }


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
