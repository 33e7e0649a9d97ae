"""The shaper and the shield, against hostile actions and MuJoCo's own collision check."""

import mujoco
import numpy as np
import pytest

from beag_robots.arm.control.shaper import PERIOD

EPSILON = 1e-8


def touches(arm, poses):
    data = mujoco.MjData(arm.model)
    for q in poses:
        data.qpos = arm.rig.chain.qpos(q)
        mujoco.mj_kinematics(arm.model, data)
        mujoco.mj_collision(arm.model, data)
        if data.ncon:
            return True
    return False


def hostile(rng, joints, ticks):
    """Oversized actions, each held long enough to ram something."""
    for _ in range(ticks // 40):
        action = rng.normal(0, 0.2, joints)
        for _ in range(40):
            yield action if rng.random() > 0.02 else action * np.nan


def ram(arm, seed, ticks):
    """Check every command on the way; return how many the shield had to bend."""
    rng, limits, path = np.random.default_rng(seed), arm.limits, arm.command_path()
    position, velocity, measured = arm.home, 0 * arm.home, arm.home
    bent = 0
    for action in hostile(rng, len(position), ticks):
        command = path.step(action, measured)
        assert np.allclose(command.position, position + command.velocity * PERIOD)
        assert (np.abs(command.velocity) <= limits.speed + EPSILON).all()
        assert (np.abs(command.velocity - velocity) <= limits.acceleration * PERIOD + EPSILON).all()
        assert (
            np.abs(command.velocity) <= limits.acceleration * command.braking_time + EPSILON
        ).all()
        for point in (command.position, command.stop):
            assert ((point >= limits.low - EPSILON) & (point <= limits.high + EPSILON)).all()
            assert (np.abs(point - measured) <= 0.2 * limits.unit).all()
        assert not touches(arm, np.linspace(position, command.stop, 8))
        position, velocity = command.position, command.velocity
        measured = measured + 0.4 * (position - measured)
        bent += path.deflection > 0.01
    return bent


@pytest.mark.parametrize("seed", range(3))
def test_every_command_keeps_the_limits_and_is_safe_as_the_last(wall, seed):
    assert ram(wall, seed, 400) > 40


def test_so_does_an_arm_with_narrow_limits_and_a_sliding_joint(small):
    slide = '<axis xyz="1 0 0"/><limit lower="0" upper="0.1" velocity="0.1" effort="50"/>'
    arm = small(
        ('name="roll" type="continuous"', 'name="roll" type="prismatic"'),
        ('<origin xyz="0.25 0 0"/>', '<origin xyz="0.25 0 0"/>' + slide),
        world={"cylinders": [{"center": [0.3, 0.2, 0.4], "radius": 0.002, "height": 0.8}]},
    )
    assert ram(arm, 0, 600) > 40


def test_the_proof_alone_keeps_the_arm_clear(wall, monkeypatch):
    monkeypatch.setattr("beag_robots.arm.control.shield.bend", lambda wish, *_: wish)
    assert ram(wall, 0, 400) > 40


def test_a_sweep_never_passes_through_anything(wall):
    rng, clearance, verdicts = np.random.default_rng(0), wall.rig.clearance(), []
    for _ in range(100):
        start = wall.workspace.draw(rng).point
        end = start + rng.normal(0, 0.3, 6)
        clearance.near(start)
        verdicts.append(clearance.sweeps_clear(start, end))
        assert not (verdicts[-1] and touches(wall, np.linspace(start, end, 100)))
    assert 20 < sum(verdicts) < 90


def test_gradients_match_finite_differences(wall):
    rng, clearance = np.random.default_rng(1), wall.rig.clearance()
    errors = []
    for _ in range(20):
        q, step = wall.workspace.draw(rng).point, rng.normal(0, 1e-3, 6)
        before, after = clearance.near(q), clearance.near(q + step)
        _, old, new = np.intersect1d(before.pair, after.pair, return_indices=True)
        errors += list(after.distance[new] - before.distance[old] - before.gradient[old] @ step)
    assert len(errors) > 100
    assert np.percentile(np.abs(errors), 90) < 2e-5


def test_a_simulated_arm_with_delay_and_gain_errors_touches_nothing(wall):
    body, rng = wall.make_body(), np.random.default_rng(0)
    for _ in range(5):
        body.reset(rng, "task")
        for action in hostile(rng, 6, 160):
            body.step(action)
            assert not body.read().collided
    assert not body.unstable()
    body.plant.place(wall.home)
    assert body.plant.track(np.linspace(wall.home, wall.home + np.eye(6)[1] * 1.5, 200))


def test_a_command_never_runs_away_from_an_arm_that_ignores_it(wall):
    path = wall.command_path()
    leads = [path.step(np.eye(6)[0], wall.home).stop[0] - wall.home[0] for _ in range(100)]
    assert 0.15 < max(leads) <= 0.2


def test_a_hold_stays_on_the_way_to_the_last_stop(wall):
    path = wall.command_path()
    for _ in range(6):
        last = path.step(np.array([0.04, -0.02, 0, 0.01, 0, 0]), path.position)
    holds = [path.brake() for _ in range(4)]
    for hold in holds:
        share = (hold.stop - last.position)[0] / (last.stop - last.position)[0]
        assert 0 < share <= 1
        assert hold.stop == pytest.approx(last.position + share * (last.stop - last.position))
    assert not holds[-1].velocity.any()


def test_the_speed_scale_caps_speed_and_keeps_the_direction(wall):
    path, action = wall.command_path(), np.array([0.04, -0.02, 0, 0.01, 0, 0])
    path.speed_scale = 0.1
    for _ in range(5):
        command = path.step(action, path.position)
    assert command.velocity == pytest.approx(action / PERIOD * 0.1, abs=1e-6)


def test_a_wrapped_angle_is_no_jump(small):
    arm = small()
    path = arm.command_path()
    path.seed(arm.home + np.array([3.0, 0, 0, 0]))
    for _ in range(20):
        measured = path.position
        measured[0] = (measured[0] + np.pi) % (2 * np.pi) - np.pi
        assert path.observe(measured) == pytest.approx(path.observe(path.position))
        command = path.step(np.array([0.03, 0, 0, 0]), measured)
    assert command.velocity[0] == pytest.approx(0.6)
    assert command.position[0] > 3.5


def test_an_arm_left_inside_the_clearance_can_leave_but_not_approach(wall):
    q = wall.home.copy()
    while wall.rig.clearance().near(q).distance.min() > 0.005:
        q[1] += 0.003
    start = wall.rig.clearance().near(q).distance.min()
    for direction in (1, -1):
        path = wall.command_path()
        path.seed(q)
        for _ in range(15):
            path.step(direction * 0.04 * np.eye(6)[1], path.position)
        gap = wall.rig.clearance().near(path.position).distance.min()
        assert gap >= (start - 1e-4 if direction == 1 else 0.01)


def test_a_restored_body_goes_on_exactly(wall):
    rng, body, twin = np.random.default_rng(0), wall.make_body(), wall.make_body()
    actions = list(hostile(rng, 6, 120))
    body.reset(rng, "task")
    for action in actions[:70]:
        body.step(action)
    twin_rng = np.random.default_rng()
    twin_rng.bit_generator.state = rng.bit_generator.state
    twin.restore(body.state(), twin_rng)
    for action in actions[70:]:
        body.step(action)
        twin.step(action)
        assert np.array_equal(body.read().observation, twin.read().observation)
