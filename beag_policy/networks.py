"""Small ReLU networks with an explicit backward pass.

At these sizes autograd's bookkeeping costs more than the arithmetic. Keeping all parameters in
one vector also makes Adam and target updates a few operations each.
"""

import math
from itertools import accumulate, pairwise

import numpy as np

from beag_core.storage import State
from beag_policy.devices import CPU, Array, Device

Layers = list[tuple[Array, Array]]
"""Per layer: weights [members, inputs, outputs] and biases [members, 1, outputs]."""


class Network:
    """`members` networks of one shape, run in one batched matmul per layer, with a target copy."""

    def __init__(
        self, widths: list[int], members: int, rng: np.random.Generator, device: Device = CPU
    ) -> None:
        self._device, self._library = device, device.library
        self._shapes = [
            (members, rows, outputs) for inputs, outputs in pairwise(widths) for rows in (inputs, 1)
        ]
        bounds = np.repeat([1 / math.sqrt(inputs) for inputs in widths[:-1]], 2)
        initial = np.concatenate(
            [
                rng.uniform(-bound, bound, math.prod(shape))
                for bound, shape in zip(bounds, self._shapes, strict=True)
            ]
        )
        self.parameters, self.target = device.put(initial), device.put(initial)
        self.gradient, *self._moments = device.put(np.zeros((3, len(initial))))
        self._adam_steps, self._zero = 0, device.put(np.zeros(()))
        self.layers = self.as_layers(self.parameters)
        self.target_layers = self.as_layers(self.target)
        self._gradient_layers = self.as_layers(self.gradient)

    def as_layers(self, vector: Array) -> Layers:
        """Views of a vector shaped like `parameters`."""
        spans = pairwise([0, *accumulate(map(math.prod, self._shapes))])
        views = [
            vector[start:stop].reshape(shape)
            for (start, stop), shape in zip(spans, self._shapes, strict=True)
        ]
        return list(zip(views[::2], views[1::2], strict=True))

    def run(self, inputs: Array, layers: Layers | None = None) -> list[Array]:
        """The input of each layer, then the output, all [members, B, width], from `inputs` [B, F].
        `layers` take the place of its own."""
        values = [inputs[None]]
        for depth, (weights, biases) in enumerate(layers or self.layers):
            if depth:
                self._library.maximum(values[-1], self._zero, out=values[-1])
            values.append(values[-1] @ weights)
            values[-1] += biases
        return values

    def backward(self, values: list[Array], slope: Array) -> None:
        """Fill `gradient`, from the `values` of a `run` and the loss's slope at the output."""
        over_batch = self._library.ones_like(slope[:1, None, :, 0])  # a product sums quickest
        for depth in reversed(range(len(self.layers))):
            weights, biases = self._gradient_layers[depth]
            self._library.matmul(values[depth].swapaxes(1, 2), slope, out=weights)
            self._library.matmul(over_batch, slope, out=biases)
            if depth:
                slope = _through_layer(slope, self.layers[depth][0], values[depth])

    def adam_step(self, rate: float) -> None:
        """With the usual constants (Kingma and Ba 2015)."""
        self._adam_steps += 1
        mean, square = self._moments
        approach(mean, self.gradient, 0.1)
        approach(square, self.gradient * self.gradient, 0.001)
        unbias = math.sqrt(1 - 0.999**self._adam_steps)
        step = rate * unbias / (1 - 0.9**self._adam_steps)
        self.parameters -= step * mean / (self._library.sqrt(square) + 1e-8 * unbias)
        if self._adam_steps % 100 == 0:
            # Moments of dead units decay into denormals, which many CPUs handle very slowly.
            for moment in self._moments:
                moment[abs(moment) < 1e-30] = 0

    def state(self) -> State:
        vectors = self._library.stack([self.parameters, self.target, *self._moments])
        return {"vectors": self._device.get(vectors), "adam_steps": self._adam_steps}

    def restore(self, state: State) -> None:
        vectors = (self.parameters, self.target, *self._moments)
        for vector, saved in zip(vectors, state["vectors"], strict=True):
            vector[:] = self._device.put(saved)
        self._adam_steps = state["adam_steps"]


def approach(vector: Array, goal: Array, share: float) -> None:
    """Move `vector` that share of the way, in place."""
    vector += share * (goal - vector)


def input_slope(layers: Layers, values: list[Array], slope: Array, count: int) -> Array:
    """The loss's slope [members, B, count] at the last `count` inputs."""
    for depth in range(len(layers) - 1, 0, -1):
        slope = _through_layer(slope, layers[depth][0], values[depth])
    return slope @ layers[0][0][:, -count:].swapaxes(1, 2)


def _through_layer(slope: Array, weights: Array, inputs: Array) -> Array:
    backwards = weights.swapaxes(1, 2)
    before = slope * backwards if slope.shape[-1] == 1 else slope @ backwards
    before *= inputs > 0
    return before
