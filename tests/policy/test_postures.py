"""The learner, for a robot whose goals are postures."""

import math

import numpy as np
import pytest

from beag_core.schedule import Schedule
from beag_core.spec import FeatureSpec, Prior, RobotSpec, Term
from beag_core.tick import Tick
from beag_policy.learner import Learner
from beag_policy.runtime import OnnxPolicy
from beag_policy.settings import PolicySettings


def posture_spec(joints):
    """The observation is the posture, then zeros. Only the last joint is continuous."""
    steps = {"braking": [0.03] * joints, "dead_zone": [1e-4] * joints, "fade": 2, "authority": 0.1}
    prior = Prior(pending=joints, away=joints, shyness=0.5, **steps)
    return RobotSpec(
        name="arm",
        frame="base",
        joints=list("abcdefgh"[:joints]),
        observation_layout={"posture": joints, "zeros": joints},
        position_start=0,
        action_scale=[0.1] * joints,
        action_unit="rad per tick",
        control_period=0.05,
        goal_low=[-math.pi] * joints,
        goal_high=[math.pi] * joints,
        goal_radius=0.01,
        goal_space="postures",
        continuous=[joints - 1],
        features=FeatureSpec(
            terms=[Term(start=0, stop=joints - 1)],
            near=0.01,
            far=1,
            prior=prior,
        ),
    )


@pytest.mark.parametrize("joints", [5, 8])
def test_a_continuous_joint_takes_the_short_way_and_a_whole_turn_is_rewarded_as_none(joints):
    spec = posture_spec(joints)
    settings = PolicySettings(relabel_share=0, return_steps=1, critic_sees_position=True)
    learner = Learner(spec, settings, Schedule(robots=1), seed=0)
    policy, goal = OnnxPolicy(learner.export()), np.full((1, joints), -3.0)
    posture = -goal
    for _ in range(300):
        observation = np.hstack([posture, np.zeros_like(posture)])
        posture = posture + policy(observation, goal)
    assert posture[0] == pytest.approx([-3] * (joints - 1) + [math.tau - 3], abs=0.01)

    for index in range(3):
        learner.act(Tick.of(posture, goal, index=index, observation=observation), goal)
    assert not learner.replay.sample(8, np.random.default_rng(0)).reward.any()


def test_headway_is_rewarded_by_the_joint_that_has_furthest_to_go():
    settings = PolicySettings(relabel_share=0, return_steps=1, rewards_headway=True)
    learner, goal = Learner(posture_spec(2), settings, Schedule(robots=1), seed=0), np.ones((1, 2))
    for index in range(3):
        posture = np.array([0.03, 0.1]) * index
        observation = np.append(posture, [0, 0])
        learner.act(Tick.of(posture, goal, index=index, observation=observation), goal)
    rewards = learner.replay.sample(8, np.random.default_rng(0)).reward
    assert rewards == pytest.approx([-0.7] * 8, abs=1e-5)
