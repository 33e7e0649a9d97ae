"""An arm keeps the way its shoulder leans and its elbow bends, for as long as it can."""

import numpy as np

from beag.bench.arm_planning import blank_planner
from beag_core.goals import Goal
from beag_core.tick import Progress, Tick


def lean_and_bend(q):
    """A UR5e's, from its published lengths."""
    lift, elbow, wrist = np.cumsum(q[..., 1:4], axis=-1).T
    out = 0.425 * np.cos(lift) + 0.3922 * np.cos(elbow) - 0.0997 * np.sin(wrist)
    return np.stack([out / 0.9, np.sin(q[..., 2])], axis=-1)


def test_flips_are_those_of_a_ur_s_own_formulas(wall):
    postures = wall.rig.chain.sample(np.random.default_rng(0), 300)
    postures = postures[(np.abs(lean_and_bend(postures)) > [0.25, 0.45]).all(axis=1)]
    expected = (lean_and_bend(postures) * lean_and_bend(wall.home) < 0).sum(axis=1)
    assert set(expected) == {0, 1, 2}
    assert wall.rig.configurations.flips(wall.home, postures).tolist() == expected.tolist()


def test_an_arm_of_four_joints_has_an_elbow_and_a_shoulder_too(small):
    arm = small(('lower="-0.1" upper="2.6"', 'lower="-2.6" upper="2.6"'))
    others = np.array([[2.5, -0.5, 0.6, 3], [0, 0.2, -1.2, 0], [0, -2, -1, 0]])
    assert arm.rig.configurations.flips(np.array([0, -1, 1.2, 0]), others).tolist() == [0, 1, 2]


def test_no_route_ends_flipped_in_an_open_cell(load):
    arm, rng = load(robot="ur5e"), np.random.default_rng(0)
    planner, q = blank_planner(arm, 0), arm.home
    for episode in range(40):
        heading, out, up, yaw = rng.uniform([-3, 0.35, 0.1, -3], [3, 0.7, 0.5, 3])
        position = [out * np.cos(heading), out * np.sin(heading), up]
        target = arm.target(Goal(position=position, yaw=yaw), q)
        tick = Tick.of(q, target.point, episode=episode, paused=True, context=target.context)
        while planner.step(tick).progress[0] == Progress.PLANNING:
            pass
        q = planner.plan()[-1]
        assert (lean_and_bend(q) * lean_and_bend(arm.home) > 0).all()


def test_flipped_postures_stay_on_offer_for_when_no_way_leads_to_the_others(load):
    arm = load(robot={"name": "ur5e", "clearance": 0.002}, world={"table": False})
    postures = arm.target(Goal(position=[0.5, 0.2, 0.3], yaw=1)).postures
    sides = np.sign(lean_and_bend(postures) * lean_and_bend(arm.home))
    assert sides[0].tolist() == [1, 1] and len(np.unique(sides, axis=0)) == 4
