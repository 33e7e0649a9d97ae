"""The hand-written gradients and optimiser against autograd and torch.optim."""

import numpy as np
import pytest
import torch

from beag_policy.learner import steps_behind
from beag_policy.networks import Network
from beag_policy.settings import PolicySettings
from beag_policy.td3 import TD3, Batch


def forward(network, parameters, member, inputs):
    for depth, (weights, biases) in enumerate(network.as_layers(parameters)):
        inputs = (inputs.relu() if depth else inputs) @ weights[member] + biases[member]
    return inputs


def make(**changes):
    torch.manual_seed(0)
    settings = PolicySettings(**{"hidden": [16, 12], "action_penalty": 0.3} | changes)
    batch = Batch(torch.randn(32, 5), torch.randn(32, 7 + 3), torch.randn(32, 1))
    return TD3(5, 7, 3, settings, np.random.default_rng(0)), batch


@pytest.mark.parametrize("output", ["value", "steps"])
def test_gradients_match_autograd(output):
    td3, batch = make(critic_output=output, saturation_penalty=0.2)
    td3.extra_actor_loss = lambda actor: actor(batch.actor_input * 2).sum() / 50

    def value(parameters, member, inputs):
        out = forward(td3.critics, parameters, member, inputs)
        return out if output == "value" else -(1 - 0.97**out) / (1 - 0.97) / 10

    critics = td3.critics.parameters.clone().requires_grad_()
    errors = [value(critics, member, batch.critic_input) - batch.target for member in (0, 1)]
    sum(error.square().mean() for error in errors).backward()
    td3.critic_gradient(batch)
    torch.testing.assert_close(td3.critics.gradient, critics.grad, atol=1e-6, rtol=1e-4)

    actor = td3.actor.parameters.clone().requires_grad_()
    raw = forward(td3.actor, actor, 0, batch.actor_input)
    judged = value(td3.critics.parameters, 0, torch.cat([batch.critic_input[:, :7], raw.tanh()], 1))
    extra = forward(td3.actor, actor, 0, batch.actor_input * 2).tanh().sum() / 50
    (
        -judged.mean() + 0.3 * raw.tanh().square().mean() + 0.2 * raw.square().mean() + extra
    ).backward()
    td3.actor_gradient(batch)
    torch.testing.assert_close(td3.actor.gradient, actor.grad, atol=1e-6, rtol=1e-4)


def test_adam_matches_torch():
    network = Network([3, 4, 2], 2, np.random.default_rng(0))
    reference = network.parameters.clone()
    optimiser = torch.optim.Adam([reference], lr=0.01)
    for _ in range(120):
        reference.grad = network.gradient.normal_().clone()
        network.adam_step(0.01)
        optimiser.step()
    torch.testing.assert_close(network.parameters, reference, atol=1e-5, rtol=0)


@pytest.mark.parametrize(
    ("twins", "expected"), [("min", [-0.4, -0.1, -0.5]), ("mean", [-0.3, -0.1, -0.5])]
)
def test_targets_combine_the_twins_and_are_clipped(twins, expected):
    td3, _ = make(twin_target=twins, lowest_return=-5)
    weights, biases = td3.critics.target_layers[-1]
    weights.zero_()
    biases[:, 0, 0] = torch.tensor([-0.2, -0.6])
    rewards, discounts = torch.tensor([-1.0, -1, -9]), torch.tensor([0.5, 0, 0.5])
    targets = td3.targets(rewards, discounts, torch.zeros(3, 5), torch.zeros(3, 7))
    assert targets[:, 0].tolist() == pytest.approx(expected)


def test_actor_and_targets_move_on_their_own_schedules():
    td3, batch = make(actor_interval=2, target_interval=3)
    moved = []
    for _ in range(6):
        actor, target = td3.actor.parameters.clone(), td3.critics.target.clone()
        td3.update(batch)
        moved.append((not td3.actor.parameters.equal(actor), not td3.critics.target.equal(target)))
    assert moved == [(0, 0), (1, 0), (0, 1), (1, 0), (0, 0), (1, 1)]


def test_equation_one_undoes_the_discounted_sum_and_stays_finite():
    returns = np.array([-sum(0.99**step for step in range(n)) for n in (0, 1, 37)] + [-500, 3])
    steps = steps_behind(returns, 0.99)
    assert steps[[0, 1, 2, 4]] == pytest.approx([0, 1, 37, 0])
    assert 300 < steps[3] < 1000
