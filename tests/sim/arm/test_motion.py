"""The untrained policy behind the command path, on servos that lag and sag."""

import numpy as np
import pytest

from beag_core.goals import Goal, GoalRefusedError
from beag_policy.correction import PriorFeatures
from beag_policy.prior import PriorPolicy
from beag_robots.arm.control.shaper import PERIOD

WORST_GAINS = np.array([[0.7, 1.3] * 3, [1.3, 0.7] * 3])  # every other joint lags 3.4 times as much


def drive(arm, body, goal):
    """The exact postures [T, n] on the way to a goal that needs no planner."""
    policy, target = PriorPolicy(arm.spec), arm.target(goal, body.read().observation[3:9])
    body.begin(target)
    postures = [body.plant.position]
    while not body.settled():
        reading = body.read()
        assert len(postures) < arm.episode_steps and not reading.collided
        body.step(policy(reading.observation[None], target.point[None])[0])
        postures.append(body.plant.position)
    return np.array(postures)


def standing(arm, q, seed=0):
    body = arm.make_body()
    body.start(q, np.random.default_rng(seed))
    return body


@pytest.mark.parametrize(("speed", "acceleration"), [(0.8, 5), (0.3, 20), (0.4, 1)])
def test_the_prior_is_as_quick_as_the_limits_allow_and_never_overshoots(load, speed, acceleration):
    arm = load(robot={"name": "ur5e", "max_speed": speed, "max_acceleration": acceleration})
    policy, path, ticks = PriorPolicy(arm.spec), arm.command_path(), 0
    move = np.array([1.5, -0.2, -0.3, 0.5, 0, 1])
    while (left := (arm.home + move - path.position)[0]) > 0.001:
        path.step(
            policy(path.observe(path.position)[None], arm.home[None] + move)[0], path.position
        )
        ticks += 1
    assert left >= 0
    assert ticks * PERIOD < 1.05 * (1.5 / speed + speed / acceleration)


@pytest.mark.parametrize(
    "goal",
    [
        {"position": [0.45, 0.4, 0.15]},
        {"position": [0.3, -0.3, 0.6], "axis": [1, 0, -1]},
        {"position": [0.6, 0.3, 0.4], "rpy": [2.8, 0.2, -1]},
        {"joints": [0.5, -1.4, 1.3, -1.2, -1.3, 0.8]},
    ],
)
def test_a_line_is_kept_to_within_2_mm_however_the_servos_lag(wall, goal):
    for gains in (WORST_GAINS, WORST_GAINS[::-1]):
        body = standing(wall, wall.home)
        body.plant.set_errors(gains, 0.5)
        body._set_delay(0.06)
        for _ in range(10):
            body.step(np.zeros(6))
        postures, kinematics = drive(wall, body, Goal(**goal, line=True)), wall.kinematics()
        offsets = np.array([kinematics.tool(q) for q in postures]) - kinematics.tool(postures[0])
        line = body.path.target.place - kinematics.tool(postures[0])
        along = (offsets @ line / (line @ line)).clip(0, 1)
        assert np.linalg.norm(offsets - np.outer(along, line), axis=1).max() < 0.002
        assert body.path.target.is_met(postures[-1])


def test_a_line_waits_for_the_policy_and_goes_on_exactly_after_a_restore(wall):
    body, twin, policy = standing(wall, wall.home), wall.make_body(), PriorPolicy(wall.spec)
    body.begin(target := wall.target(Goal(position=[0.45, 0.4, 0.15], line=True)))
    for waypoint in [target.point] * 30 + [wall.home] * 30:
        body.step(policy(body.read().observation[None], waypoint[None])[0])
    assert np.abs(body.plant.velocity).max() < 0.01
    assert target.distance(body.plant.position) > 0.2
    rng = np.random.default_rng()
    rng.bit_generator.state = body._rng.bit_generator.state
    twin.restore(body.state(), rng)
    for _ in range(20):
        action = policy(body.read().observation[None], target.point[None])[0]
        body.step(action)
        twin.step(action)
    assert np.array_equal(body.read().observation, twin.read().observation)


def test_the_prior_veers_off_what_is_near_and_still_ends_beside_it(load):
    arm = load(robot={"name": "ur5e", "clearance": 0.004})
    start = arm.target(Goal(position=[0.5, 0.1, 0.01], axis="down")).point
    postures = drive(arm, standing(arm, start), Goal(joints=(start + 2 * np.eye(6)[0]).tolist()))
    heights = arm.places.points(postures)[:, 2]
    assert heights[-1] == pytest.approx(0.01, abs=0.002)
    assert heights[len(heights) // 2] > 0.025


def test_a_line_is_refused_while_the_arm_moves(wall):
    body, target = (
        standing(wall, wall.home),
        wall.target(Goal(position=[0.45, 0.4, 0.2], line=True)),
    )
    body.step(np.eye(6)[0])
    with pytest.raises(GoalRefusedError, match="starts from rest"):
        body.begin(target)


def test_a_sagging_arm_still_arrives(wall):
    body, goal = standing(wall, wall.home), Goal(position=[0.55, 0.3, 0.5], rpy=(np.pi, 0, -1))
    body.plant.set_errors(np.array([[0.175] * 6, [0.7] * 6]), 2.5)
    drive(wall, body, goal)
    assert not body.path.target.is_met(body.path.position)
    assert body.path.target.distance(body.plant.position) < 0.005


def test_only_a_goal_takes_a_joint_to_within_20_mrad_of_its_limit(load):
    arm = load(robot={"name": "ur5e", "joint_limits": {"shoulder_pan_joint": [-1, 0.5]}})
    body, at_limit = standing(arm, arm.home), arm.home + 0.5 * np.eye(6)[0]
    for _ in range(60):
        body.step(np.eye(6)[0])
    assert body.plant.position[0] == pytest.approx(0.48, abs=0.001)
    postures = drive(arm, body, Goal(joints=at_limit.tolist()))
    assert 0.49 < postures[-1, 0] <= postures[:, 0].max() < 0.5


def test_the_learner_and_the_plain_policy_give_one_prior_and_a_correction_can_be_read_back(wall):
    rng, features = np.random.default_rng(0), PriorFeatures(wall.spec, False)
    observation = rng.normal(0, 0.02, (50, wall.spec.observation_size)).astype(np.float32)
    goal = (rng.normal(0, 1, (50, 6)) * np.geomspace(1e-3, 3, 50)[:, None]).astype(np.float32)
    _, view = features.aim(features.body(observation), goal)
    action = features.from_view(np.zeros((50, 6)), view) * features.action_scale
    assert action == pytest.approx(PriorPolicy(wall.spec)(observation, goal), abs=1e-6)
    view, correction = np.array([[0.1] * 6 + [0.2]]), np.linspace(-1, 1, 6)[None]
    read_back = features.to_view(features.from_view(correction, view), view)
    assert np.allclose(read_back, correction, atol=1e-5)
    at_full_speed = np.array([[1.0, 0.5, 0, 0, 0, 0, 0.25]])
    assert abs(features.from_view(-np.ones((1, 6)), at_full_speed)).max() == pytest.approx(1)


def test_listed_goals_in_a_row_come_in_turn_and_none_is_met_by_standing_still(load):
    def row(*goals):
        arm, rng = load(robot="ur5e", goals=list(goals)), np.random.default_rng(0)
        body, trips = arm.make_body(evaluating=True), []
        posture = body.reset(rng, "task")
        for _ in range(4):
            body.start(posture, rng)
            posture = body.next_goal(rng)
            from_home = np.allclose(body.plant.position, arm.home)
            trips.append((body.target(posture).place[1].round(1), from_home))
        return trips

    left, right = [0.5, 0.3, 0.3], [0.5, -0.3, 0.3]
    assert row(left) == [(0.3, True)] * 4
    trips = row(left, right)
    assert sorted(trips[:2]) == [(-0.3, False), (0.3, False)] and trips[2:] == trips[:2]
    through_the_base = row([-0.4, -0.2, 0.15], {"position": [0.4, 0.2, 0.15], "line": True})
    assert set(through_the_base) == {(-0.2, False), (0.2, True)}
