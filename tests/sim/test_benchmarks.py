"""The benchmark robots and mazes, against Gymnasium's ant and the published figures."""

from pathlib import Path

import gymnasium
import mujoco
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from beag_sim.envs import GoalEnv
from beag_sim.robots import load_robot


def reference_ant():
    """Gymnasium's model with the three published differences."""
    path = Path(gymnasium.__file__).parent / "envs/mujoco/assets/ant.xml"
    model = mujoco.MjModel.from_xml_path(str(path))
    model.opt.timestep = 0.02
    model.actuator_gear[:, 0], model.actuator_ctrlrange[:] = 1, (-30, 30)
    model.geom_solimp[:, :3] = (0.8, 0.8, 0.01)
    return model


def test_the_ant_moves_exactly_as_the_benchmarks():
    rng = np.random.default_rng(0)
    body, model = load_robot("ant_u").make_body(), reference_ant()
    body.reset(rng, "task")
    data = mujoco.MjData(model)
    for _ in range(40):
        data.qpos, data.qvel = body.data.qpos, body.data.qvel
        data.ctrl = torque = rng.uniform(-40, 40, 8)
        mujoco.mj_step(model, data, 5)
        body.step(torque)
        assert body.read().observation == pytest.approx([*data.qpos, *data.qvel], abs=1e-6)


def test_a_state_saved_by_an_ant_with_gymnasiums_bodies_is_restored():
    model, body = reference_ant(), load_robot("ant_u").make_body()
    data, kind = mujoco.MjData(model), mujoco.mjtState.mjSTATE_INTEGRATION
    data.ctrl = torque = np.linspace(-9, 9, 8)
    mujoco.mj_step(model, data, 20)
    mujoco.mj_getState(model, data, saved := np.empty(mujoco.mj_stateSize(model, kind)), kind)
    assert len(saved) > len(body.state()["integration"])
    body.restore({"integration": saved}, None)
    body.step(torque)
    mujoco.mj_step(model, data, 5)
    assert body.read().observation == pytest.approx([*data.qpos, *data.qvel], abs=1e-6)


@pytest.mark.parametrize(
    ("task", "low", "high", "steps", "goals", "free_cells", "route"),
    [
        ("ant_u", [-4, -4], [20, 20], 600, [[0, 16]], 7, 48),
        ("ant_u_easy", [-4, -4], [20, 20], 600, [[16, 0]], 7, 16),
        ("ant_u_moderate", [-4, -4], [20, 20], 600, [[16, 16]], 7, 32),
        ("ant_bottleneck", [-4, -4], [20, 20], 600, [[0, 16]], 7, 48),
        ("ant_pi", [-12, -4], [28, 36], 1000, [[16, 0]], 17, 112),
        ("ant_s", [-4, -4], [36, 36], 1000, [[32, 32]], 17, 128),
        ("ant_complex", [-4, -4], [52, 52], 2000, [[16, 32], [16, 48], [40, 8], [40, 48]], 31, 144),
    ],
)
def test_mazes_are_as_published(task, low, high, steps, goals, free_cells, route):
    robot = load_robot(task)
    assert (robot.spec.goal_low, robot.spec.goal_high, robot.episode_steps) == (low, high, steps)
    assert sorted(robot.ground.plan.goals.tolist()) == goals
    assert len(robot.coverage_goals(np.random.default_rng(0))) == 10 * free_cells
    assert 0.5 * route <= robot.ground.longest_route() <= route


def test_the_gate_is_two_metres_wide_and_grippy():
    model = load_robot("ant_bottleneck").model
    posts = np.flatnonzero(
        (model.geom_type == mujoco.mjtGeom.mjGEOM_BOX) & (model.geom_size[:, 0] < 4)
    )
    assert (model.geom_pos - model.geom_size)[posts].tolist() == [[12, 7, 0], [17, 7, 0]]
    assert (model.geom_pos + model.geom_size)[posts].tolist() == [[15, 9, 4], [20, 9, 4]]
    assert model.geom_friction[posts].tolist() == [[2, 0.1, 0.002]] * 2


def test_walls_stop_the_ant():
    body = load_robot("ant_u").make_body()
    body.reset(np.random.default_rng(0), "task")
    for _ in range(40):
        body.data.qvel[1] = 3.0
        body.step(np.zeros(8))
    assert 2.5 < body.data.qpos[1] < 4


@pytest.mark.parametrize(("task", "spread"), [("ant_u", 0.1 / 3**0.5), ("ant_bottleneck", 0)])
def test_resets_have_the_published_noise(task, spread):
    body, rng = load_robot(task).make_body(), np.random.default_rng(0)
    starts = np.array([(body.reset(rng, "task"), body.read().observation)[1] for _ in range(400)])
    assert starts[:, :2].std() == pytest.approx(spread, abs=0.005)
    assert starts[:, 2].mean() == pytest.approx(0.75, abs=0.01)
    assert np.abs(starts[:, 7:15]).max() == pytest.approx(0.1, abs=0.002)
    assert starts[:, 15:].std() == pytest.approx(0.1, abs=0.005)


def test_the_published_success_rules():
    ant = load_robot("ant_u").make_body()
    assert ant.success(np.array([9, 4.9]), strict=False)
    assert not ant.success(np.array([0, 5.1]), strict=True)
    assert (
        not load_robot("ant_u", {"world": {"cell": 4}}).make_body().success(np.array([2.6]), True)
    )
    reacher = load_robot("reacher3d").make_body()
    assert reacher.success(np.array([1, 0.24]), True)
    assert reacher.success(np.array([0.2] * 11 + [1]), True)
    assert not reacher.success(np.array([0.2] * 10 + [1]), True)


def test_reacher_starts_as_published_and_only_its_fingers_meet_the_wall():
    body = load_robot("reacher3d_wall").make_body()
    assert body.reset(np.random.default_rng(0), "task").tolist() == [0, 0.4, 0]
    assert body.read().observation == pytest.approx(
        [0] * 7 + [0.989, -0.188, 0] + [0] * 7, abs=1e-3
    )
    touched = set()
    for _ in range(60):
        body.step(np.array([20.0, 0, 0, 0, 0, 0, 0]))
        touched |= set(body.data.contact.geom.ravel().tolist())
    assert {body.model.geom_size[geom, 0] for geom in touched} == {1.0, 0.01}


def test_plain_reacher_goals_are_spread_as_published():
    body, rng = load_robot("reacher3d").make_body(), np.random.default_rng(0)
    goals = np.array([body.reset(rng, "task") for _ in range(500)])
    assert goals.mean(0) == pytest.approx([0, 0.25, 0], abs=0.02)
    assert goals.std(0) == pytest.approx([0.1] * 3, abs=0.015)


@pytest.mark.filterwarnings("ignore:.*infinity")
@pytest.mark.parametrize("task", ["ant_u", "ant_complex", "reacher3d_wall", "ur5e_wall"])
def test_tasks_are_valid_gymnasium_environments(task):
    check_env(gymnasium.make(f"beag/{task}-v0").unwrapped)


def test_the_environment_rewards_arrival_and_ends_on_time():
    env = GoalEnv("reacher3d")
    env.reset(seed=0)
    steps = [env.step(np.zeros(7, np.float32)) for _ in range(100)]
    assert [(step[1], step[2], step[3]) for step in steps] == [(-1, False, False)] * 99 + [
        (-1, False, True)
    ]
    assert env.compute_reward(np.array([[0, 0, 0.24], [0, 0, 0.26]]), np.zeros(3), {}).tolist() == [
        0,
        -1,
    ]
