"""The hand-written gradients and optimiser against autograd and torch.optim."""

import numpy as np
import pytest
import torch

from beag_policy import td3 as td3_module
from beag_policy.devices import Device
from beag_policy.learner import steps_behind
from beag_policy.networks import Network
from beag_policy.settings import PolicySettings
from beag_policy.td3 import TD3, Batch, Pull


def forward(network, parameters, member, inputs):
    for depth, (weights, biases) in enumerate(network.as_layers(parameters)):
        inputs = (inputs.relu() if depth else inputs) @ weights[member] + biases[member]
    return inputs


def make(**changes):
    settings = PolicySettings(**{"hidden": [16, 12], "action_penalty": 0.3} | changes)
    rng = np.random.default_rng(0)
    batch = Batch(*(rng.standard_normal((32, width), np.float32) for width in (5, 7 + 3, 1)))
    td3 = TD3(5, 7, 3, settings, rng)
    td3.extra_actor_loss = lambda actor: Pull(2 * batch.actor_input, actor(2 * batch.actor_input))
    return td3, batch


@pytest.mark.parametrize("output", ["value", "steps"])
def test_gradients_match_autograd(output):
    td3, given = make(critic_output=output, saturation_penalty=0.2)
    batch = Batch(*map(torch.tensor, given))

    def value(parameters, member, inputs):
        out = forward(td3.critics, parameters, member, inputs)
        return out if output == "value" else -(1 - 0.97**out) / (1 - 0.97) / 10

    critics = torch.tensor(td3.critics.parameters, requires_grad=True)
    errors = [value(critics, member, batch.critic_input) - batch.target for member in (0, 1)]
    sum(error.square().mean() for error in errors).backward()
    td3.critic_gradient(given)
    np.testing.assert_allclose(td3.critics.gradient, critics.grad, atol=1e-6, rtol=1e-4)

    actor = torch.tensor(td3.actor.parameters, requires_grad=True)
    raw = forward(td3.actor, actor, 0, batch.actor_input)
    judged = value(critics, 0, torch.cat([batch.critic_input[:, :7], raw.tanh()], 1))
    extra = forward(td3.actor, actor, 0, batch.actor_input * 2).tanh().square().sum() / 2
    (
        -judged.mean() + 0.3 * raw.tanh().square().mean() + 0.2 * raw.square().mean() + extra
    ).backward()
    td3.actor_gradient(given)
    np.testing.assert_allclose(td3.actor.gradient, actor.grad, atol=1e-6, rtol=1e-4)


def test_adam_matches_torch():
    rng = np.random.default_rng(0)
    network = Network([3, 4, 2], 2, rng)
    reference = torch.tensor(network.parameters)
    optimiser = torch.optim.Adam([reference], lr=0.01)
    for _ in range(120):
        network.gradient[:] = rng.normal(size=len(reference))
        reference.grad = torch.tensor(network.gradient)
        network.adam_step(0.01)
        optimiser.step()
    np.testing.assert_allclose(network.parameters, reference, atol=1e-5)


@pytest.mark.parametrize("output", ["value", "steps"])
def test_networks_kept_by_torch_learn_as_numpys_do_and_either_restores_the_other(
    output, monkeypatch
):
    """This is the code that a GPU runs, on torch's CPU device."""
    plain, batch = make(critic_output=output)
    monkeypatch.setattr(td3_module, "open_device", lambda _: Device(torch, "cpu"))
    other, _ = make(critic_output=output)
    assert isinstance(other.actor.parameters, torch.Tensor)
    seen, state = batch.actor_input, batch.critic_input[:, :7]
    for td3 in (plain, other):
        td3.silence_actor()
        td3.extra_actor_loss = lambda actor: Pull(state[:, 2:], actor(state[:, 2:]) - 0.5)
        for _ in range(110):
            targets = td3.targets(-np.ones(32), np.full(32, 0.9), seen, state)
            td3.update(batch._replace(target=targets))
    assert other.is_finite() and abs(plain.act(seen)).max() > 0.01
    assert other.returns(seen, state) == pytest.approx(plain.returns(seen, state), abs=1e-3)
    assert other.act(seen, averaged=True) == pytest.approx(plain.act(seen, averaged=True), abs=1e-4)
    before = other.state()
    other.restore(plain.state())
    np.testing.assert_equal(other.state(), plain.state())
    plain.restore(before)
    np.testing.assert_equal(plain.state(), before)


@pytest.mark.parametrize(
    ("twins", "expected"), [("min", [-0.4, -0.1, -0.5]), ("mean", [-0.3, -0.1, -0.5])]
)
def test_targets_combine_the_twins_and_are_clipped(twins, expected):
    td3, _ = make(twin_target=twins, lowest_return=-5)
    weights, biases = td3.critics.target_layers[-1]
    weights[:], biases[:, 0, 0] = 0, [-0.2, -0.6]
    rewards, discounts = np.array([-1.0, -1, -9]), np.array([0.5, 0, 0.5])
    targets = td3.targets(rewards, discounts, np.zeros((3, 5)), np.zeros((3, 7)))
    assert targets[:, 0].tolist() == pytest.approx(expected)


def test_actor_and_targets_move_on_their_own_schedules():
    td3, batch = make(actor_interval=2, target_interval=3)
    moved = []
    for _ in range(6):
        actor, target = td3.actor.parameters.copy(), td3.critics.target.copy()
        td3.update(batch)
        moved.append(((td3.actor.parameters != actor).any(), (td3.critics.target != target).any()))
    assert moved == [(0, 0), (1, 0), (0, 1), (1, 0), (0, 0), (1, 1)]


def test_equation_one_undoes_the_discounted_sum_and_stays_finite():
    returns = np.array([-sum(0.99**step for step in range(n)) for n in (0, 1, 37)] + [-500, 3])
    steps = steps_behind(returns, 0.99)
    assert steps[[0, 1, 2, 4]] == pytest.approx([0, 1, 37, 0])
    assert 300 < steps[3] < 1000
