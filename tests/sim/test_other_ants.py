"""Features, servo and symmetries that are derived from an environment's MuJoCo model."""

import numpy as np
import pytest

from beag_core.errors import InputError
from beag_core.yaml_io import dump_yaml
from beag_policy.feature_choice import make_features
from beag_policy.settings import PolicySettings
from beag_sim.robots import load_robot
from beag_sim.simulation import Simulation


@pytest.fixture(scope="module")
def make(tmp_path_factory):
    def make(gym, **options):
        path = tmp_path_factory.mktemp("task") / "task.yaml"
        path.write_text(dump_yaml({"robot": {"gym": gym} | options}))
        return load_robot(path)

    return make


@pytest.fixture(scope="module")
def ogbench_ant(make):
    return make("antmaze-medium-v0")


def test_an_ogbench_maze_needs_only_its_name_and_repeats_from_a_seed(ogbench_ant):
    spec = ogbench_ant.spec
    assert (spec.goal_low, spec.goal_high, spec.goal_radius) == ([-2, -2], [22, 22], 0.5)
    np.random.seed(0)
    ticks = [Simulation(ogbench_ant, 1).start([np.random.default_rng(seed)]) for seed in (1, 1, 2)]
    assert np.random.random() == np.random.RandomState(0).random()
    assert np.array_equal(ticks[0].observation, ticks[1].observation)
    assert np.array_equal(ticks[0].goal, ticks[1].goal)
    assert not np.array_equal(ticks[0].goal, ticks[2].goal)


def test_the_derived_servo_is_near_the_one_made_for_the_same_body(ogbench_ant):
    derived, made = ogbench_ant.spec.features.servo, load_robot("ant_u").spec.features.servo
    np.testing.assert_allclose(derived.centre, made.centre, atol=0.02)
    for name in ("gain", "stiffness", "damping"):  # its actions are in units of 30 N·m
        ours, theirs = 30 * np.array(getattr(derived, name)), np.abs(getattr(made, name))
        np.testing.assert_allclose(ours, theirs, rtol=0.1)


def test_each_derived_symmetry_is_one_of_the_physics(make):
    robot = make("AntMaze_UMaze-v5")
    features, env = robot.spec.features, robot.make_environment()
    assert len(features.symmetries) == 8 and robot.spec.goal_high == [6, 6]
    ant, rng = env.unwrapped.ant_env, np.random.default_rng(0)
    hinges = np.argsort(np.array(features.servo.position_index))
    stance, action = np.array(features.servo.centre)[hinges], rng.uniform(-0.3, 0.3, 8)
    seen = make_features(robot.spec, PolicySettings())

    def outcome(action):
        ant.set_state(np.array([-4, -4, 5, 1, 0, 0, 0, *stance]), np.zeros(14))
        observation = ant.step(action)[0][None]
        return seen.body(observation)[0, :26]

    for symmetry in features.symmetries:
        turned = outcome(action[symmetry.action_order] * symmetry.action_sign)
        expected = outcome(action)[symmetry.feature_order] * symmetry.feature_sign
        np.testing.assert_allclose(turned, expected, atol=1e-3)


def test_a_task_may_declare_features_and_they_are_checked(make, ogbench_ant):
    declared = ogbench_ant.spec.features.model_dump(mode="json", exclude_defaults=True) | {"far": 3}
    assert make("antmaze-medium-v0", features=declared).spec.features.far == 3
    declared["servo"]["gain"].pop()
    with pytest.raises(InputError, match="servo: each list needs 8 numbers"):
        make("antmaze-medium-v0", features=declared)


@pytest.mark.parametrize("switch", ["servo", "symmetry", "heading_frame"])
def test_each_switch_turns_off_its_own_part(switch):
    spec, rng = load_robot("ant_u").spec, np.random.default_rng(0)
    features = make_features(spec, PolicySettings(**{switch: False}))
    observation = rng.normal(size=(1, 29)).repeat(3, 0)
    observation[:, :2], observation[:, 15:17] = 0, 0
    # The same state facing another way, with its waypoint to match; then with another waypoint.
    observation[:, 3:7] = np.array([[1, 0, 0, 0], [0.8, 0, 0, 0.6], [1, 0, 0, 0]])
    goals = np.array([[2, 1], [-0.4, 2.2], [-2, 1]])
    seen, _ = features.aim(features.body(observation), goals)
    torques = features.actuate(observation, np.zeros((3, 8)))
    holds = {
        "servo": bool(torques.any()),
        "symmetry": np.allclose(seen[0, 26:28], seen[2, 26:28]),
        "heading_frame": np.allclose(seen[0], seen[1], atol=1e-5),
    }
    assert [name for name, held in holds.items() if not held] == [switch]
