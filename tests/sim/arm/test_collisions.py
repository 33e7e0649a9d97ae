"""The compiled checks, against MuJoCo's own distances."""

import itertools
import math
from pathlib import Path

import mujoco
import numpy as np
import pytest

from beag_robots.arm.foresight import ArmForesight
from beag_sim.robots import load_robot

CELL = {
    "boxes": [{"center": [0.4, 0.2, 0.2], "size": [0.004, 0.3, 0.4], "rpy": [0.2, 0, 0.4]}],
    "cylinders": [{"center": [-0.3, 0, 0.3], "radius": 0.03, "height": 0.5, "rpy": [0.5, 0, 0]}],
}
SLIDING = ('name="roll" type="continuous">', 'name="roll" type="prismatic">')
TRAVEL = (
    '<origin xyz="0.25 0 0"/>',
    '<origin xyz="0.25 0 0"/><limit lower="0" upper="0.2" velocity="1"/>',
)
CAPSULE = ('<box size="0.25 0.03 0.03"/>', '<capsule radius="0.02" length="0.1"/>')


@pytest.fixture(params=["ur5e", "sliding", "mounted", "meshes"])
def rig(request, small, load):
    if request.param == "ur5e":
        return load_robot(Path(__file__).with_name("clutter.yaml")).rig
    if request.param == "sliding":
        return small(SLIDING, TRAVEL, CAPSULE, world=CELL).rig
    if request.param == "mounted":
        mount = {"position": [0, 0, 0.6], "rpy": [0, 2.0, 0.3]}
        return small(robot={"mount": mount}, world=CELL | {"table": False}).rig
    urdf = request.getfixturevalue("so101_urdf")
    box = {"center": [0.25, 0, 0.1], "size": [0.02, 0.2, 0.2]}
    return load(robot={"urdf": urdf, "tool": "gripper_frame_link"}, world={"boxes": [box]}).rig


def margins(rig, postures):
    """[B] the least distance at each posture, in units of its pair's margin, up to 2."""
    kinematics, least = rig.kinematics(), []
    pairs = list(zip(rig.pairs.geoms.tolist(), rig.pairs.margin.tolist(), strict=True))
    for q in postures:
        kinematics.move(q)
        model, data = kinematics.model, kinematics.data
        gaps = [mujoco.mj_geomDistance(model, data, *pair, 2 * m, None) / m for pair, m in pairs]
        least.append(min(gaps))
    return np.array(least)


def test_postures_and_lines_are_open_just_where_mujoco_finds_the_margin_kept(rig):
    rng, foresight = np.random.default_rng(0), ArmForesight(rig)
    postures = rig.chain.sample(rng, 300)
    room, free = margins(rig, postures), rig.collisions.free(postures)
    clear_cut = np.abs(room - 1) > 0.002
    assert np.array_equal(free[clear_cut], room[clear_cut] > 1) and 20 < free.sum() < 290

    tails = postures[free][:30]
    heads = tails + rng.normal(0, 0.5, tails.shape) * rig.limits.unit
    heads = heads.clip(rig.chain.low, rig.chain.high)
    costs, blocked = foresight.costs(0, tails, heads), foresight.blocked(0, tails, heads)
    along = np.array(
        [margins(rig, np.linspace(*ends, 60)).min() for ends in zip(tails, heads, strict=True)]
    )
    assert along[~blocked].min() > 0.8 and along[np.isfinite(costs)].min() > 0.8
    assert 0 < blocked.sum() < len(tails) and along[blocked].max() < 1.1
    assert not (foresight.plainly_blocked(0, tails, heads) & ~blocked).any()
    assert (costs >= 1).all()


def test_a_thin_plate_is_not_missed_between_the_postures_that_a_glance_looks_at(small):
    plate = {"center": [0.62, 0, 0.2], "size": [0.05, 0.001, 0.3]}
    arm = small(robot={"home": [1, 0, 0, 0], "clearance": 0.002}, world={"boxes": [plate]})
    foresight, tail, head = ArmForesight(arm.rig), [[-0.35, 0, 0, 0]], [[2.65, 0, 0, 0]]
    assert not foresight.plainly_blocked(0, tail, head)[0] and foresight.blocked(0, tail, head)[0]


def test_an_arm_inside_its_clearance_may_leave_but_not_go_nearer_and_room_is_cheaper(small):
    foresight = ArmForesight(small(robot={"clearance": 0.02}).rig)

    def lifted(*heights):
        """Postures at which the fingertips' lower edge is so high over the table."""
        turns = [
            np.arcsin((0.2 - height) / np.hypot(0.64, 0.005)) - 0.005 / 0.64 for height in heights
        ]
        return np.array([[0, turn, 0, 0] for turn in turns])

    tails, heads = lifted(0.01, 0.01), lifted(0.1, 0.005)
    assert foresight.blocked(0, tails, heads).tolist() == [True, True]
    assert foresight.blocked(0, tails, heads, leaving=True).tolist() == [False, True]
    starts = lifted(0.03, 0.05, 0.1)
    costs = foresight.costs(0, starts, np.add(starts, [1, 0, 0, 0]))
    assert costs == pytest.approx(
        [0.06 / 0.03, 0.06 / 0.05, 1], abs=0.03
    )  # three margins are roomy


def test_a_way_that_grazes_is_eased_off_between_the_same_ends(small):
    post = {"center": [0.67, 0, 0.2], "radius": 0.01, "height": 0.3}
    arm = small(robot={"home": [1, 0, 0, 0], "clearance": 0.004}, world={"cylinders": [post]})
    foresight, way = ArmForesight(arm.rig), np.array([[-1.0, -0.1, 0.2, 0], [1, -0.1, 0.2, 0]])
    eased = next(foresight.eased(0, way))
    assert np.array_equal(eased[[0, -1]], way)
    lines = np.concatenate([np.linspace(*ends, 30) for ends in itertools.pairwise(eased)])
    kinematics = arm.kinematics()

    def from_post(postures):
        return min(math.dist(kinematics.tool(q)[:2], (0.67, 0)) - 0.01 for q in postures)

    assert from_post(lines) > 1.3 * from_post(np.linspace(*way, 101))


def test_an_eased_way_stops_where_commands_do_short_of_a_joints_limit(small):
    post = {"center": [0.67, 0, 0.2], "radius": 0.01, "height": 0.3}
    narrow = {"lift": [-0.125, 0.5], "bend": [-0.1, 0.225]}
    robot = {"home": [1, 0, 0, 0], "clearance": 0.004, "joint_limits": narrow}
    foresight = ArmForesight(small(robot=robot, world={"cylinders": [post]}).rig)
    way = np.array([[-1.0, -0.1, 0.2, 0], [1, -0.1, 0.2, 0]])
    postures = np.concatenate(list(foresight.eased(0, way)))
    assert postures[:, 1].min() >= -0.105 - 1e-9 and postures[:, 2].max() <= 0.205 + 1e-9
