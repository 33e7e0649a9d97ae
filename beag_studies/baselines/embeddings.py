"""HIGL's two small networks: which places are adjacent, and which states are novel."""

import numpy as np

from beag_core.storage import State
from beag_policy.networks import Network, input_slope
from beag_policy.tracing import single
from beag_studies.baselines.guide import GuideSetup

ADJACENT, APART = 1.0, 1.2  # embedding distances that the hinge losses ask for
_RATE, _BATCH = 1e-3, 128


class Adjacency:
    """Embeds positions so that those a few steps apart lie within `ADJACENT` of each other."""

    def __init__(self, setup: GuideSetup, cell: float, rng: np.random.Generator) -> None:
        self._cell, self._rng = cell, rng
        self._centre = np.add(setup.spec.goal_low, setup.spec.goal_high) / 2
        self.network = Network([setup.spec.goal_size, 64, 64, 16], 1, rng)

    def gap(self, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Embedding distance [B] between positions [B, k], and its slope [B, k] by `second`."""
        values, gap, slope = self._compare(first, second)
        by_input = input_slope(self.network.layers, values, slope, second.shape[1])
        return gap, by_input[0, len(first) :] / self._cell

    def fit(self, pairs: np.ndarray, updates: int = 150) -> None:
        """`pairs` [P, 2, k] are positions a few steps apart. No other two cells are adjacent."""
        rounded = (pairs / self._cell).round().reshape(-1, pairs.shape[2])
        cells, number = np.unique(rounded, axis=0, return_inverse=True)
        first, second = number.reshape(-1, 2).T
        count, places = len(cells), cells * self._cell
        same = np.arange(count) * (count + 1)
        adjacent = np.unique(np.concatenate([first * count + second, second * count + first, same]))
        for _ in range(updates):
            any_two = self._rng.integers(count**2, size=_BATCH)
            drawn = np.concatenate([self._rng.choice(adjacent, _BATCH), any_two])
            self.learn(places[drawn // count], places[drawn % count], np.isin(drawn, adjacent))

    def learn(self, first: np.ndarray, second: np.ndarray, near: np.ndarray) -> None:
        """One step on the mean of how far `near` pairs are over `ADJACENT`, and others under
        `APART`."""
        values, gap, slope = self._compare(first, second)
        by_gap = np.where(near, 1.0 * (gap > ADJACENT), -1.0 * (gap < APART)) / len(gap)
        self.network.backward(values, slope * single(np.tile(by_gap, 2)[:, None]))
        self.network.adam_step(_RATE)

    def state(self) -> State:
        return self.network.state()

    def restore(self, state: State) -> None:
        self.network.restore(state)

    def _compare(
        self, first: np.ndarray, second: np.ndarray
    ) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
        """The network's values for both, their gaps [B], and a gap's slope by each embedding."""
        inputs = (np.concatenate([first, second]) - self._centre) / self._cell
        values = self.network.run(single(inputs))
        apart = np.subtract(*np.split(values[-1], 2, axis=1))
        gap = np.linalg.norm(apart, axis=2, keepdims=True)
        direction = apart / gap.clip(min=1e-12)
        return values, gap.ravel(), np.concatenate([direction, -direction], 1)


class Novelty:
    """Random network distillation, and a queue of the states that it predicts worst."""

    def __init__(self, setup: GuideSetup, body_size: int, rng: np.random.Generator) -> None:
        self._rng = rng
        self._fixed, self._predictor = (Network([body_size, 64, 64], 1, rng) for _ in range(2))
        self.body = np.empty((0, body_size), np.float32)
        self.position = np.empty((0, setup.spec.goal_size), np.float32)

    def score(self, body: np.ndarray) -> np.ndarray:
        score: np.ndarray = np.square(self._predict(body)[1][0]).mean(1)
        return score

    def fit(self, body: np.ndarray, updates: int = 30) -> None:
        for _ in range(updates):
            values, errors = self._predict(self._rng.choice(body, _BATCH))
            self._predictor.backward(values, 2 * errors / errors.size)
            self._predictor.adam_step(_RATE)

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

    def _predict(self, body: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        """The predictor's values, and its errors [1, B, 64]."""
        values = self._predictor.run(single(body))
        return values, values[-1] - self._fixed.run(single(body))[-1]
