"""Small ReLU networks with an explicit backward pass.

At these sizes autograd's bookkeeping costs more than the arithmetic. Keeping all parameters in
one vector also makes Adam and target updates a few operations each.
"""

import math
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from beag_core.storage import State

Layers = list[tuple[Tensor, Tensor]]
"""Per layer: weights [members, inputs, outputs] and biases [members, 1, outputs]."""


def run_layers(layers: Layers, inputs: Tensor) -> list[Tensor]:
    """The input of each layer, then the output, all [members, B, width], from `inputs` [B, F]."""
    values = [inputs.expand(len(layers[0][0]), -1, -1)]
    for weights, biases in layers[:-1]:
        values.append(torch.baddbmm(biases, values[-1], weights).relu_())
    weights, biases = layers[-1]
    values.append(torch.baddbmm(biases, values[-1], weights))
    return values


class Network:
    """`members` networks of one shape, run in one batched matmul per layer, with a target copy."""

    def __init__(
        self, widths: list[int], members: int, rng: np.random.Generator, device: str = "cpu"
    ) -> None:
        self._shapes = [
            (members, rows, outputs) for inputs, outputs in pairwise(widths) for rows in (inputs, 1)
        ]
        bounds = np.repeat([1 / math.sqrt(inputs) for inputs in widths[:-1]], 2)
        initial = [
            rng.uniform(-bound, bound, math.prod(shape))
            for bound, shape in zip(bounds, self._shapes, strict=True)
        ]
        self.parameters = torch.tensor(np.concatenate(initial), dtype=torch.float32, device=device)
        self.target = self.parameters.clone()
        self.gradient = torch.zeros_like(self.parameters)
        self._moments = (torch.zeros_like(self.parameters), torch.zeros_like(self.parameters))
        self._adam_steps = 0
        self.layers = self.as_layers(self.parameters)
        self.target_layers = self.as_layers(self.target)
        self._gradient_layers = self.as_layers(self.gradient)

    def as_layers(self, vector: Tensor) -> Layers:
        """Views of a vector shaped like `parameters`."""
        pieces = vector.split([math.prod(shape) for shape in self._shapes])
        views = [piece.view(shape) for piece, shape in zip(pieces, self._shapes, strict=True)]
        return list(zip(views[::2], views[1::2], strict=True))

    def backward(self, values: list[Tensor], slope: Tensor) -> None:
        """Fill `gradient`, from `run_layers`' values and the loss's slope at the output."""
        for depth in reversed(range(len(self.layers))):
            weights, biases = self._gradient_layers[depth]
            torch.bmm(values[depth].mT, slope, out=weights)
            torch.sum(slope, 1, keepdim=True, out=biases)
            if depth:
                slope = _through_layer(slope, self.layers[depth][0], values[depth])

    def adam_step(self, rate: float) -> None:
        """Adam with torch's defaults. `torch.optim` would add over a second of imports."""
        self._adam_steps += 1
        mean, square = self._moments
        mean.lerp_(self.gradient, 0.1)
        square.lerp_(self.gradient.square(), 0.001)
        unbias = math.sqrt(1 - 0.999**self._adam_steps)
        step = rate * unbias / (1 - 0.9**self._adam_steps)
        self.parameters.addcdiv_(mean, square.sqrt().add_(1e-8 * unbias), value=-step)
        if self._adam_steps % 100 == 0:
            # Moments of dead units decay into denormals, which many CPUs handle very slowly.
            for moment in self._moments:
                moment.masked_fill_(moment.abs() < 1e-30, 0)

    def state(self) -> State:
        vectors = torch.stack([self.parameters, self.target, *self._moments])
        return {"vectors": vectors.cpu().numpy(), "adam_steps": self._adam_steps}

    def restore(self, state: State) -> None:
        vectors = (self.parameters, self.target, *self._moments)
        for vector, saved in zip(vectors, state["vectors"], strict=True):
            vector.copy_(torch.from_numpy(saved))
        self._adam_steps = state["adam_steps"]


def input_slope(layers: Layers, values: list[Tensor], slope: Tensor, count: int) -> Tensor:
    """The loss's slope [members, B, count] at the last `count` inputs."""
    for depth in range(len(layers) - 1, 0, -1):
        slope = _through_layer(slope, layers[depth][0], values[depth])
    return torch.bmm(slope, layers[0][0][:, -count:].mT)


def _through_layer(slope: Tensor, weights: Tensor, inputs: Tensor) -> Tensor:
    before = slope * weights.mT if slope.shape[-1] == 1 else torch.bmm(slope, weights.mT)
    through_relu: Tensor = torch.ops.aten.threshold_backward.default(before, inputs, 0)
    return through_relu
