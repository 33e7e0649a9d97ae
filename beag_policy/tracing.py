"""The actor as a torch module that ONNX can trace, and the tracing itself."""

import io
import warnings
from collections.abc import Sequence

import onnx
import torch
from torch import Tensor, nn

from beag_policy.features import Features
from beag_policy.networks import Layers

OPSET, IR_VERSION = 17, 8


def flat_weights(layers: Layers) -> list[Tensor]:
    """Views of the first member's weights [inputs, outputs] and biases [outputs], in turn."""
    return [part for weights, biases in layers for part in (weights[0], biases[0, 0])]


def choose(features: Features, weights: Sequence[Tensor], body: Tensor, goal: Tensor) -> Tensor:
    """The robot's action in ±1, from `flat_weights`."""
    values, view = features.aim(body, goal)
    for index in range(0, len(weights), 2):
        values = torch.addmm(weights[index + 1], values.relu() if index else values, weights[index])
    return features.from_view(values.tanh(), view)


def trace(
    module: nn.Module, inputs: dict[str, Tensor], outputs: list[str], any_batch: bool
) -> onnx.ModelProto:
    file = io.BytesIO()
    with warnings.catch_warnings():
        # The newer exporter that it recommends takes seconds and another dependency.
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            module,
            tuple(inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={name: {0: "robots"} for name in [*inputs, *outputs] if any_batch},
            opset_version=OPSET,
            do_constant_folding=False,
            dynamo=False,
        )
    model = onnx.load_from_string(file.getvalue())
    model.ir_version = IR_VERSION
    return model
