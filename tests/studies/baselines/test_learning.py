"""What each baseline learns from, on a point robot."""

import io

import numpy as np
import pytest
import torch

from beag_core.storage import read_state, write_state
from beag_core.tick import Tick
from beag_policy.feature_choice import make_features
from beag_policy.settings import PolicySettings
from beag_sim.robots import load_robot
from beag_studies.baselines import settings
from beag_studies.baselines.dhrl import Dhrl
from beag_studies.baselines.distance import StepCritic
from beag_studies.baselines.embeddings import Adjacency, Novelty
from beag_studies.baselines.high_level import HighLevel, HighLevelSteps
from beag_studies.baselines.higl import Higl
from beag_studies.baselines.hiro import Hiro, likeliest_subgoals
from beag_studies.baselines.pig import Pig
from beag_studies.baselines.ring import RingBuffer

EAST = np.column_stack([np.arange(21) * 0.1, np.zeros(21)])  # 0.1 m a step


def test_the_distance_across_a_wall_exceeds_the_same_distance_in_the_open(points):
    world = points(
        robots=32, episode_steps=100, random_steps=640, batch_size=128, updates_per_step=0.04
    )
    rng = np.random.default_rng(0)
    critic = StepCritic(world.setup, settings.DistanceSettings(), rng)
    for index in range(1_000):
        tick = world.tick()
        if index % 10 == 0:
            waypoints = rng.uniform(-4, 4, tick.goal.shape)
        world.move(world.learner.act(tick, waypoints))
        world.learner.update()
        critic.learn(index, world.learner)

    def steps(start, goal):
        return critic.steps(critic.body(np.array([[*start, 0]])), np.array(goal))[0]

    across = [steps([-1, -3], [1, -3]), steps([1, -2], [-1, -2])]
    beside = [steps([-1, 3], [1, 3]), steps([-3, -3], [-1, -3]), steps([3, -2], [1, -2])]
    # 2 m take 4 steps at full speed, and 17 or 13 round the wall.
    assert min(across) > 1.5 * max(beside)
    assert all(2 < steps < 10 for steps in beside)


def test_off_policy_correction_finds_the_subgoal_behind_the_actions():
    rng = np.random.default_rng(0)
    body, candidates = rng.normal(size=(6, 3, 2)), rng.normal(size=(6, 10, 2))
    true = candidates[range(6), [4, 0, 9, 2, 2, 7]]
    action = np.tanh(true[:, None] - body)
    found = likeliest_subgoals(candidates, body, action, lambda body, goal: np.tanh(goal - body))
    assert found.tolist() == true.tolist()


def test_hiro_holds_a_subgoal_for_c_steps_within_its_reach(points):
    world = points(random_steps=0)
    guide = Hiro(world.setup, settings.HiroSettings(high={"reach_radii": 4}))
    start = world.tick().position
    waypoints = world.train(guide, 30)
    assert (np.flatnonzero(np.diff(waypoints, axis=0).any((1, 2))) + 1).tolist() == [10, 20]
    assert np.abs(waypoints[0] - start).max() <= 1 + 1e-9


def test_hiro_is_paid_a_tenth_of_the_summed_task_reward(points):
    world = points(robots=1)
    world.walk(EAST)
    guide = Hiro(world.setup, settings.HiroSettings(reward_radii=1))
    goal = np.array([[1.0, 0], [9, 9]])
    guide.high.chosen.add(step=np.array([0, 10]), goal=goal, subgoal=goal)
    choices = guide.recall(world.learner, np.array([1, 0, 0]))
    # 0.8, 0.9 and 1.0 are within 0.25 m of the first goal.
    assert choices.reward == pytest.approx([-1, -0.7, -0.7])
    assert choices.next_position[:, 0] == pytest.approx([2, 1, 1])


def test_dhrl_relabels_goals_and_penalises_missed_subgoals(points):
    world = points(robots=1)
    world.walk(EAST)
    world.walk(-EAST, episode=1)
    guide = Dhrl(world.setup, settings.DhrlSettings(high={"interval": 10}))
    guide.high.chosen.add(
        step=np.zeros(3, int),
        subgoal=np.array([[1.2, 0], [3, 0], [4, 0]]),
        off_graph=np.array([False, False, True]),
    )
    choices = guide.recall(world.learner.replay, np.arange(3_000) % 3)
    seen = np.column_stack([choices.subgoal[:, 0], choices.goal[:, 0], choices.reward]).round(3)
    assert set(map(tuple, seen.tolist())) == {
        *((subgoal, goal, 1 - goal) for subgoal in (1, 1.2) for goal in (1, 2)),
        *((3, goal, -1.3) for goal in (1, 2)),
        *((4, goal, -5) for goal in (1, 2)),
    }
    assert np.mean(seen[:, 0] == 1) == pytest.approx(0.8, abs=0.03)


def test_the_high_level_learns_the_subgoal_that_pays(points):
    world, rng = points(robots=1, random_steps=0), np.random.default_rng(0)
    world.walk(EAST)
    own = settings.HighLevelSettings(reach_radii=None, updates_per_step=8, discount=0.5)
    high = HighLevel(world.setup, own, rng)
    high.chosen.add(step=np.array([0]))

    def recall(rows):
        position, goal, subgoal = rng.uniform(-4, 4, (3, len(rows), 2))
        return HighLevelSteps(
            position, goal, subgoal, -np.linalg.norm(subgoal + goal / 2, axis=1) / 4, position
        )

    for tick in range(1, 100):
        high.learn(tick, world.learner.replay, recall)
    goals = np.array([[3.0, 3], [-3, 2]])
    action = high.td3.act(high.inputs(np.zeros((2, 2)), goals))
    assert 4 * action == pytest.approx(-goals / 2, abs=0.6)


def test_pig_pulls_the_action_for_the_goal_towards_those_for_its_path(points):
    guide = Pig(points().setup, settings.PigSettings(imitation_weight=10))
    path = np.array([[[3, 0], [0, 3], [-3, 0], *[[3, 0]] * 8]], np.float32)
    guide.paths.add(body=np.zeros((1, 3), np.float32), path=path, nodes=np.array([2]))
    pull = guide.imitation_loss(lambda features: features[:, 1:3])
    # Half a metre east, against north and west: squares of 0.25 and 0.5, averaged over two axes.
    assert guide.imitation == pytest.approx(0.375)
    assert np.allclose(pull.actor_input[:, 1:3], [1, 0])
    assert pull.slope.sum(0) == pytest.approx([0.375, -0.125])


@pytest.mark.parametrize("task", ["ant_u", "base_office"])
def test_a_slope_by_the_robots_action_is_carried_back_to_the_actors(task):
    """Against finite differences, through the ant's symmetries and a base's steering."""
    spec, rng = load_robot(task).spec, np.random.default_rng(0)
    features = make_features(spec, PolicySettings())
    body = features.body(rng.normal(size=(200, spec.observation_size)))
    view = features.aim(body, rng.normal(size=(200, 2)))[1]
    slope, nudge = rng.normal(size=(2, 200, features.choices))
    before, after = (features.from_view(size * nudge, view) for size in (-1e-4, 1e-4))
    unclipped = (abs(before) < 1).all(1) & (abs(after) < 1).all(1)
    measured = ((after - before) * slope).sum(1) / 2e-4
    expected = (features.slope_in_view(slope, view) * nudge).sum(1)
    assert unclipped.sum() > 10 and measured[unclipped] == pytest.approx(expected[unclipped])


def test_adjacencys_slopes_match_autograd(points):
    rng = np.random.default_rng(0)
    adjacency, near = Adjacency(points().setup, 0.2, rng), np.arange(40) < 20
    first, second = rng.uniform(-4, 4, (2, 40, 2))
    weights = torch.tensor(adjacency.network.parameters, dtype=torch.float64, requires_grad=True)
    moved = torch.tensor(second, requires_grad=True)

    def embed(values):
        for depth, (matrix, bias) in enumerate(adjacency.network.as_layers(weights)):
            values = (values.relu() if depth else values / 0.2) @ matrix[0] + bias[0]
        return values

    gap = (embed(torch.tensor(first)) - embed(moved)).norm(dim=1)
    by_position = torch.autograd.grad(gap.sum(), moved, retain_graph=True)[0]
    assert adjacency.gap(first, second)[1] == pytest.approx(by_position.numpy(), abs=1e-4)
    hinges = torch.cat([gap[:20] - 1, 1.2 - gap[20:]]).relu()
    assert 0 < hinges[:20].count_nonzero() < 20 and hinges[20:].any()
    adjacency.learn(first, second, near)
    by_weight = torch.autograd.grad(hinges.mean(), weights)[0]
    assert adjacency.network.gradient == pytest.approx(by_weight.numpy(), abs=1e-4)


def test_adjacency_separates_the_two_sides_of_a_wall(points):
    world = points()
    corridor = np.array(
        [*([-1, y] for y in range(-3, 2)), [0, 1], *([1, y] for y in range(1, -4, -1))], float
    )
    adjacency = Adjacency(world.setup, 1.0, np.random.default_rng(0))
    adjacency.fit(np.stack([corridor[:-1], corridor[1:]], 1), updates=300)
    assert adjacency.gap(corridor[:-1], corridor[1:])[0].max() < 1.1
    assert adjacency.gap(corridor[:4], corridor[:-5:-1])[0].min() > 1.1


def test_novelty_keeps_unseen_states_until_they_are_visited(points):
    rng = np.random.default_rng(0)
    novelty, seen = Novelty(points().setup, 2, rng), rng.normal(size=(200, 2))
    novelty.fit(seen, updates=100)
    states = np.vstack([seen, [[9, 9], [-9, 9]]])
    novelty.offer(states, states, most=2, radius=0.2)
    assert sorted(novelty.position.tolist()) == [[-9, 9], [9, 9]]
    novelty.offer(seen[:1], np.array([[9.1, 9]]), most=2, radius=0.2)
    assert novelty.position.tolist() == [[-9, 9], [9.1, 9]]


def test_higl_penalises_only_subgoals_that_are_not_adjacent_to_the_plan(points):
    guide = Higl(points().setup, settings.HiglSettings(landmark_weight=20))
    guide.adjacency.gap = lambda first, second: (abs(second - first)[:, 0], np.sign(second - first))
    guide.plans.add(position=np.ones((1, 2)), goal=np.zeros((1, 2)), point=np.array([[3.0, 1]]))

    def slope(east):
        """Of the loss, by metres east."""
        action = np.array([east / guide.high.scale[0], 0])
        pull = guide.landmark_loss(lambda inputs: np.tile(action, (len(inputs), 1)))
        return pull.slope[:, 0].sum() * guide.high.policy.value_scale / guide.high.scale[0]

    assert (slope(1), slope(-1), slope(4)) == pytest.approx((0, -20, 20))


def test_a_ring_keeps_the_latest_rows_across_a_restore():
    ring, other = RingBuffer(3), RingBuffer(3)
    for pair in ([0, 1], [2, 3]):
        ring.add(value=np.array(pair))
    other.restore(ring.state())
    other.add(value=np.array([4]))
    assert sorted(other["value"]) == [2, 3, 4]


GRAPH = {
    "graph": {"nodes": 12, "candidates": 50, "start_steps": 300, "rebuild_steps": 320, "near": 0.1}
}
HIGH = {"high": {"interval": 5, "batch_size": 8}}


@pytest.mark.parametrize(
    ("kind", "own"),
    [
        (Dhrl, settings.DhrlSettings(**GRAPH, **HIGH, frontier_shifting=True)),
        (Pig, settings.PigSettings(**GRAPH)),
        (Higl, settings.HiglSettings(**GRAPH, **HIGH)),
        (Hiro, settings.HiroSettings(**HIGH)),
    ],
)
def test_a_saved_guide_goes_on_exactly_and_its_frozen_copy_never_changes(points, kind, own):
    def stored(state):
        write_state(file := io.BytesIO(), "test", state)
        return read_state(file, "test", "test")

    world, twin = points(), points()
    guide, restored = kind(world.setup, own), kind(twin.setup, own)
    world.train(guide, 87)
    assert kind is Hiro or len(guide.graph) >= 12
    restored.restore(stored(guide.state()))
    twin.learner.restore(stored(world.learner.state()))
    twin.index, twin.position, twin.goal = world.index, world.position, world.goal

    frozen = guide.frozen()
    before, tick = stored(frozen.state()), world.tick()
    together = frozen.step(tick).waypoint
    alone = Tick.of(tick.position[3], tick.goal[3], observation=tick.observation[3])
    assert guide.frozen().step(alone).waypoint[0] == pytest.approx(together[3], abs=1e-4)
    np.testing.assert_equal(stored(frozen.state()) | {"journeys": []}, before)

    assert np.array_equal(world.train(guide, 25), twin.train(restored, 25))
    np.testing.assert_equal(world.learner.td3.state(), twin.learner.td3.state())
