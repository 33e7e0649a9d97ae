"""Whatever else is in the description: a second arm, a wall, a long part."""

import re

import numpy as np
import pytest
from scipy.spatial import ConvexHull

from beag_core.errors import InputError
from beag_robots.arm.geometry.model import owner
from beag_robots.description.meshes import outline
from beag_robots.description.tree import transformed
from tests.sim.arm.conftest import SMALL_ARM

PARKED = {"b_yaw": [1.5, 1.6], "b_lift": [-1.1, -1], "b_bend": [1, 1.1]}


def second_arm(apart):
    parts = re.sub(r'(name|link|joint)="', r'\1="b_', SMALL_ARM.partition(">")[2])
    joint = f"""<joint name="beside" type="fixed"><parent link="base"/><child link="b_base"/>
        <origin xyz="0 {apart} 0"/></joint>"""
    return "</robot>", joint + parts


def shielded(arm):
    return {frozenset(owner(arm.model, geom) for geom in pair) for pair in arm.rig.pairs.geoms}


def test_every_pose_of_the_other_arm_lies_in_what_is_shielded(small):
    arm, rng = small(second_arm(1.1)), np.random.default_rng(0)
    theirs = {name: j for name, j in arm.description.joints.items() if name.startswith("b_")}
    low, high = np.clip([(j.low, j.high) for j in theirs.values()], -np.pi, np.pi).T
    tree, frames = arm.rig.chain.tree, arm.rig.chain.tree.frames({})
    poses = [dict(zip(theirs, q, strict=True)) for q in rng.uniform(low, high, (300, len(low)))]
    poses = [arm.description.frames(pose) for pose in poses]
    for link in ("b_upper", "b_fore", "b_left"):
        kept = transformed(frames[link], tree.links[link].shapes[0].points)
        corners = outline(arm.description.links[link].shapes[0])
        points = np.vstack([transformed(pose[link], corners) for pose in poses])
        faces = ConvexHull(kept).equations
        assert (points @ faces[:, :3].T + faces[:, 3]).max() < 1e-4
        assert np.ptp(kept, axis=0) == pytest.approx(np.ptp(points, axis=0), rel=0.2)
    assert "b_" in arm.pose_problem(np.array([np.pi / 2, 0, 0, 0]))


def test_an_arm_in_the_others_travel_is_refused_until_that_is_narrowed(small):
    with pytest.raises(InputError, match=r"b_\w+ overlap in nearly every pose.*joint_limits"):
        small(second_arm(0.4))
    pairs = shielded(small(second_arm(0.4), robot={"joint_limits": PARKED}))
    for ours in ("turret", "upper", "fore", "hand", "left"):
        for theirs in ("b_base", "b_turret", "b_upper", "b_fore", "b_hand", "b_left"):
            assert {ours, theirs} in pairs or (ours, theirs) == ("turret", "b_base")


def test_a_wall_in_the_description_counts_though_it_is_mostly_in_the_way(small):
    wall = """<link name="wall"><collision><origin xyz="{} 0.5"/>
        <geometry><box size="2 2 1"/></geometry></collision></link>
        <joint name="to_wall" type="fixed"><parent link="base"/><child link="wall"/></joint>"""
    walls = wall.format("-1.06 0") + wall.format("0 1.06").replace("wall", "side")
    arm = small(("</robot>", walls + "</robot>"))
    assert all({link, "wall"} in shielded(arm) for link in ("upper", "fore", "hand"))


def test_a_part_is_kept_off_the_link_before_the_last_joint(load):
    hook = {"center": [0.12, 0, -0.08], "size": [0.02, 0.02, 0.3]}
    arm = load(robot={"name": "ur5e", "attached": {"boxes": [hook]}}, world={"table": False})
    assert {"tool0", "wrist_1_link"} in shielded(arm)
    hook["center"][0] = 0.055
    arm = load(robot={"name": "ur5e", "attached": {"boxes": [hook]}}, world={"table": False})
    assert {"tool0", "wrist_2_link"} in shielded(arm)
