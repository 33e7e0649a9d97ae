"""Traced functions against numpy itself, at other batch sizes than they were traced with."""

import numpy as np
import onnx
import pytest

from beag_policy.feature_choice import make_features
from beag_policy.settings import PolicySettings
from beag_policy.tracing import Compiled, rows, trace
from beag_sim.robots import load_robot

TABLE = np.array([[2, 0, 1], [1, 1, 0], [0, 2, 2]])
CASES = {
    "arithmetic": lambda x: (2 - x) * -x / (1 + abs(x)) ** 2 + np.float64(0.5),
    "constants on the left": lambda x: np.arange(3) * x + np.ones((2, 2)) @ x,
    "functions": lambda x: np.sin(x) + np.cos(x) * np.tanh(x) + np.arctan(np.log(np.sqrt(x * x))),
    "rounding": lambda x: np.rint(3 * x) * np.sign(x),
    "bounds": lambda x: x.clip(min=0) + x.clip(max=0.5) + x.clip(-1, 1) + np.minimum(x, [0, 1, 2]),
    "reductions": lambda x: x.sum(1) + x.max(1) - x.min(1) + x.max(2, keepdims=True).sum(1),
    "slices": lambda x: x[:, -1, None, :-1] + x[..., 1:] + x[:, ::2, ::2],
    "lists": lambda x: x[..., [2, 2, 0]][:, [1, 0]][..., None][:, 0],
    "shapes": lambda x: np.concatenate([x, 2 * x], 2).transpose(0, 2, 1).reshape(-1, 12),
    "lookups": lambda x: np.take_along_axis(x[:, 0], rows(TABLE, x[:, 1].argmax(1)), 1),
    "casts": lambda x: (3 * x).astype(np.int64).astype(np.float32),
}


@pytest.mark.parametrize("case", CASES)
def test_a_traced_function_gives_what_numpy_does(case):
    def function(x):
        return [CASES[case](x)]

    example = np.ones((1, 2, 3))
    onnx.checker.check_model(trace(function, {"x": example}), full_check=True)
    compiled = Compiled(function, example)
    for count in (1, 2, 50):
        x = np.random.default_rng(count).standard_normal((count, 2, 3), np.float32)
        np.testing.assert_allclose(compiled(x)[0], CASES[case](x), atol=1e-5)


@pytest.mark.parametrize(
    "function",
    [np.exp, np.add.reduce, np.sort, lambda x: x if x else -x, lambda x: np.ones(3)[x], len],
)
def test_what_cannot_be_traced_fails_and_is_never_taken_for_a_constant(function):
    with pytest.raises((TypeError, IndexError)):
        trace(lambda x: [x + function(x)], {"x": np.ones((1, 3))})


@pytest.mark.parametrize("task", ["ant_u", "reacher3d_wall", "ur5e_wall", "base_office"])
def test_each_kind_of_features_is_the_same_traced(task):
    spec, rng = load_robot(task).spec, np.random.default_rng(0)
    features = make_features(spec, PolicySettings(critic_sees_position=True))

    def everything(observation, goal, choice):
        actor_input, view, state = features.inputs(features.body(observation), goal)
        action = features.from_view(choice, view)
        return [
            actor_input,
            state,
            features.to_view(action, view),
            features.actuate(observation, action),
        ]

    widths = (spec.observation_size, spec.goal_size, features.choices)
    given = [rng.uniform(-1, 1, (300, width)).astype(np.float32) for width in widths]
    traced = Compiled(everything, *(part[:1] for part in given))(*given)
    for ours, numpys in zip(traced, everything(*given), strict=True):
        np.testing.assert_allclose(ours, numpys, atol=1e-4)
