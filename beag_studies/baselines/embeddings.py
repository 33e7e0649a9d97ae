"""HIGL's two small networks: which places are adjacent, and which states are novel."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from beag_core.storage import State
from beag_policy.networks import Network, run_layers
from beag_studies.baselines.guide import GuideSetup

ADJACENT, APART = 1.0, 1.2  # embedding distances that the hinge losses ask for
_RATE, _BATCH = 1e-3, 128

Embed = Callable[[Tensor], Tensor]


def _run(network: Network, inputs: Tensor) -> Tensor:
    return run_layers(network.layers, inputs)[-1][0]


def _descend(network: Network, loss: Callable[[Embed], Tensor]) -> None:
    parameters = network.parameters.detach().requires_grad_()
    layers = network.as_layers(parameters)
    value = loss(lambda inputs: run_layers(layers, inputs)[-1][0])
    network.gradient.copy_(torch.autograd.grad(value, parameters)[0])
    network.adam_step(_RATE)


class Adjacency:
    """Embeds positions so that those a few steps apart lie within `ADJACENT` of each other."""

    def __init__(self, setup: GuideSetup, cell: float, rng: np.random.Generator) -> None:
        self._setup, self._cell, self._rng = setup, cell, rng
        self._centre = setup.tensor(np.add(setup.spec.goal_low, setup.spec.goal_high) / 2)
        self._network = Network([setup.spec.goal_size, 64, 64, 16], 1, rng, setup.policy.device)

    def gap(self, first: Tensor, second: Tensor, embed: Embed | None = None) -> Tensor:
        """Embedding distance [B] between positions [B, k]."""
        inputs = (torch.cat([first, second]) - self._centre) / self._cell
        one, other = (embed(inputs) if embed else _run(self._network, inputs)).chunk(2)
        distance: Tensor = (one - other).norm(dim=1)
        return distance

    def fit(self, pairs: np.ndarray, updates: int = 150) -> None:
        """`pairs` [P, 2, k] are positions a few steps apart. No other two cells are adjacent."""
        rounded = (pairs / self._cell).round().reshape(-1, pairs.shape[2])
        cells, number = np.unique(rounded, axis=0, return_inverse=True)
        first, second = number.reshape(-1, 2).T
        count, places = len(cells), self._setup.tensor(cells * self._cell)
        same = np.arange(count) * (count + 1)
        adjacent = np.unique(np.concatenate([first * count + second, second * count + first, same]))
        for _ in range(updates):
            any_two = self._rng.integers(count**2, size=_BATCH)
            drawn = np.concatenate([self._rng.choice(adjacent, _BATCH), any_two])
            near = self._setup.tensor(np.isin(drawn, adjacent))
            self._learn(places[drawn // count], places[drawn % count], near)

    def state(self) -> State:
        return self._network.state()

    def restore(self, state: State) -> None:
        self._network.restore(state)

    def _learn(self, first: Tensor, second: Tensor, near: Tensor) -> None:
        def hinges(embed: Embed) -> Tensor:
            gap = self.gap(first, second, embed)
            return (near * (gap - ADJACENT).relu() + (1 - near) * (APART - gap).relu()).mean()

        _descend(self._network, hinges)


class Novelty:
    """Random network distillation, and a queue of the states that it predicts worst."""

    def __init__(self, setup: GuideSetup, body_size: int, rng: np.random.Generator) -> None:
        self._setup, self._rng = setup, rng
        self._fixed, self._predictor = (
            Network([body_size, 64, 64], 1, rng, setup.policy.device) for _ in range(2)
        )
        self.body = np.empty((0, body_size), np.float32)
        self.position = np.empty((0, setup.spec.goal_size), np.float32)

    def score(self, body: np.ndarray) -> np.ndarray:
        inputs = self._setup.tensor(body)
        errors = _run(self._predictor, inputs) - _run(self._fixed, inputs)
        return errors.square().mean(1).cpu().numpy()

    def fit(self, body: np.ndarray, updates: int = 30) -> None:
        for _ in range(updates):
            self._learn(self._setup.tensor(self._rng.choice(body, _BATCH)))

    def offer(self, body: np.ndarray, position: np.ndarray, most: int, radius: float) -> None:
        """Drop the entries that these new states pass within `radius` of; keep the most novel."""
        stays = (np.linalg.norm(self.position[:, None] - position, axis=2) > radius).all(1)
        body = np.concatenate([self.body[stays], body])
        position = np.concatenate([self.position[stays], position])
        best = np.argsort(-self.score(body), kind="stable")[:most]
        self.body, self.position = body[best], position[best]

    def state(self) -> State:
        networks = {"fixed": self._fixed.state(), "predictor": self._predictor.state()}
        return networks | {"body": self.body, "position": self.position}

    def restore(self, state: State) -> None:
        self._fixed.restore(state["fixed"])
        self._predictor.restore(state["predictor"])
        self.body, self.position = state["body"], state["position"]

    def _learn(self, inputs: Tensor) -> None:
        wanted = _run(self._fixed, inputs)
        _descend(self._predictor, lambda predict: (predict(inputs) - wanted).square().mean())
