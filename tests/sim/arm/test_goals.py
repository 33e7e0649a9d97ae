"""Every kind of goal, against the description's own kinematics and MuJoCo's own distances."""

import json
import os
from pathlib import Path

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from beag_core.errors import InputError
from beag_core.goals import Goal, GoalRefusedError
from beag_robots.arm.targets import read_context
from beag_robots.task import Task
from beag_sim.robots.arm import Arm

DOWN = [np.pi, 0, 0]


def random_arm(kinds, seed):
    """One joint for each letter: revolute, continuous or prismatic. Its only shape is its tip."""
    rng, parts = np.random.default_rng(seed), ['<link name="0"/>']
    for number, letter in enumerate(kinds, 1):
        kind = {"r": "revolute", "c": "continuous", "p": "prismatic"}[letter]
        low, high = rng.uniform([-2.9, 0.8], [-0.8, 2.9]) * (0.1 if letter == "p" else 1)
        xyz, rpy = (" ".join(map(str, rng.uniform(-most, most, 3))) for most in (0.2, 3))
        tip = '<collision><geometry><sphere radius="0.01"/></geometry></collision>'
        limit = f'<limit lower="{low}" upper="{high}" velocity="2" effort="99"/>'
        parts += [
            f'<link name="{number}">{tip * (number == len(kinds))}</link>',
            f'<joint name="j{number}" type="{kind}"><parent link="{number - 1}"/>'
            f'<child link="{number}"/><origin xyz="{xyz}" rpy="{rpy}"/><axis xyz="0.6 0 0.8"/>'
            f"{limit * (letter != 'c')}</joint>",
        ]
    robot = {"urdf": "-", "home": [0.0] * len(kinds)}
    task = Task(name="random", robot=robot, world={"table": False})
    return Arm.from_urdf(f'<robot name="random">{"".join(parts)}</robot>', task)


def tool_pose(arm, q):
    return arm.rig.chain.tree.frames(dict(zip(arm.joints, q, strict=True)))["beag_tool"]


def pose_goal(pose, **keys):
    quaternion = Rotation.from_matrix(pose[:3, :3]).as_quat()
    return Goal(position=pose[:3, 3].tolist(), quaternion=quaternion.tolist(), **keys)


def misses(pose, wanted):
    turn = Rotation.from_matrix(pose[:3, :3].T @ wanted[:3, :3])
    return np.linalg.norm(pose[:3, 3] - wanted[:3, 3]), turn.magnitude()


def least_room(arm, q):
    """The narrowest gap, as a share of its margin."""
    data, pairs = mujoco.MjData(arm.model), arm.rig.pairs
    data.qpos = arm.rig.chain.qpos(q)
    mujoco.mj_kinematics(arm.model, data)
    gaps = [mujoco.mj_geomDistance(arm.model, data, *pair, 1, None) for pair in pairs.geoms]
    return (gaps / pairs.margin).min()


@pytest.mark.parametrize("kinds", ["rrrrr", "rrrrrr", "crrcrc", "prrrrrr", "rrprrr", "rrrrrrr"])
def test_no_pose_that_the_arm_can_take_is_out_of_reach(kinds):
    arm, rng = random_arm(kinds, len(kinds)), np.random.default_rng(0)
    chain = arm.rig.chain
    for q in chain.sample(rng, 25):
        joint = rng.choice(np.flatnonzero(np.isfinite(chain.low)))
        near = rng.uniform(0, 0.02) * arm.limits.unit[joint]
        q[joint] = rng.choice([chain.low[joint] + near, chain.high[joint] - near])
        wanted = tool_pose(arm, q)
        for posture in arm.target(pose_goal(wanted)).postures:
            assert np.less(misses(tool_pose(arm, posture), wanted), [0.0031, 0.0121]).all()
            assert ((posture > chain.low) & (posture < chain.high)).all()
        along = arm.target(Goal(position=wanted[:3, 3].tolist(), axis=tuple(wanted[:3, 2])))
        assert tool_pose(arm, along.point)[:3, 2] @ wanted[:3, 2] > np.cos(0.061)
        assert arm.target(Goal(joints=q.tolist())).point == pytest.approx(q, abs=0.0031)


def test_all_eight_configurations_of_a_ur_are_found_and_the_nearest_comes_first(load):
    arm = load(robot={"name": "ur5e", "clearance": 0.002}, world={"table": False})
    goal = pose_goal(tool_pose(arm, [0.3, -1.2, 1.3, -0.9, -1.0, 0.4]))
    found = arm.workspace._ik.ignoring_shapes(arm.target(goal).aim, arm.home)
    configurations = np.unique(np.round(np.hstack([np.cos(found), np.sin(found)]), 2), axis=0)
    assert len(configurations) == 8
    for posture in arm.target(goal).postures:
        assert arm.target(goal, posture).point == pytest.approx(posture, abs=1e-3)


def test_a_place_that_needs_the_shoulder_flipped_is_reached_with_room(wall):
    for low in np.random.default_rng(0).uniform([0.4, 0.06, 0.08], [0.65, 0.2, 0.2], (10, 3)):
        target = wall.target(Goal(position=low.tolist()))
        direct, others = read_context(target.context, 6)
        assert not direct
        for q in (target.point, *others):
            assert tool_pose(wall, q)[:3, 3] == pytest.approx(low, abs=0.009)
            assert least_room(wall, q) > 0.999


def test_a_pose_whose_only_clear_postures_lie_at_a_limit_is_found(load):
    if "BEAG_TEST_DATA" not in os.environ:
        pytest.skip("BEAG_TEST_DATA is unset, so MotionBenchMaker's problems are not at hand")
    folder = Path(os.environ["BEAG_TEST_DATA"], "mbm")
    problem = json.loads((folder / "problems.json").read_text())["table_pick_032"]
    robot = {"urdf": str(folder / "panda.urdf"), "packages": {"meshes": str(folder / "meshes")}}
    robot |= {"tool": "panda_hand", "home": problem["start"], "clearance": 0.004}
    arm = load(robot=robot, world=problem["world"] | {"table": False})
    assert least_room(arm, arm.target(pose_goal(tool_pose(arm, problem["goal"]))).point) > 0.999


def test_a_yaw_turns_a_tool_that_points_down(wall):
    place = [0.45, -0.3, 0.3]
    by_yaw = tool_pose(wall, wall.target(Goal(position=place, yaw=0.7)).point)
    assert by_yaw[:3, :3] == pytest.approx(
        Rotation.from_euler("xyz", [np.pi, 0, 0.7]).as_matrix(), abs=1e-3
    )


@pytest.mark.parametrize(
    ("goal", "reason"),
    [
        ({"position": [0.5, 0.3]}, "needs x, y and z"),
        ({"position": [0.5, -0.3, 0.09], "axis": "up"}, "at best, .* the table"),
        ({"position": [0.65, 0.48, 0.62], "axis": [-1, -1, -1]}, "with the tool along that axis"),
        ({"position": [0.65, 0.48, 0.62], "rpy": DOWN}, "with the tool in that orientation"),
        ({"position": [0.5, -0.3, 0.3], "axis": "dwon"}, "down"),
        ({"position": [0.5, -0.3, 0.3], "axis": [0, 0, 0]}, "no direction"),
        ({"position": [0.5, -0.3, 0.3], "axis": [1, 0, 0], "yaw": 1}, "no yaw"),
        ({"position": [0.5, -0.3, 0.3], "tolerance": 1e-5}, "less than 0.001"),
        ({"joints": [0, 0, 0]}, "one value for each of shoulder_pan_joint"),
        ({"joints": {"elbow": 1}}, "elbow_joint"),
        ({"joints": [0, -1.5, 3.3, 0, 0, 0]}, "elbow_joint is at 3.300, outside -3.142 to 3.142"),
        ({"joints": [3, 0.5, 0, 0, 0, 0]}, "touches the table"),
        ({"pose": "hoem"}, "home"),
        ({"position": [0.5, -0.3, 0.09], "line": True}, "no straight line: .*boxes.0, .* after"),
    ],
)
def test_a_goal_that_cannot_be_met_is_refused_with_its_reason(wall, goal, reason):
    with pytest.raises(GoalRefusedError, match=reason):
        wall.target(Goal(**goal))


def test_a_start_in_collision_is_refused(wall):
    with pytest.raises(GoalRefusedError, match=r"cannot start .* touches the table"):
        wall.target(Goal(pose="home"), np.array([3, 0.5, 0, 0, 0, 0]))


def test_a_posture_just_inside_the_clearance_is_met_within_its_tolerance(wall):
    q = wall.home.copy()
    while least_room(wall, q) > 0.97:
        q[1] += 0.001
    target = wall.target(Goal(joints=q.tolist()))
    assert least_room(wall, target.point) >= 1
    assert np.abs(target.point - q).max() <= 0.006
    assert not target.is_met(q - 0.011 * np.eye(6)[1])


def test_a_task_lists_any_kind_of_goal_and_keeps_them_in_its_run(load, tmp_path):
    stow = [1.0, -2.0, 2.0, -1.5, -1.5, 0.0]
    goals = [[0.5, 0, 0.3], {"position": [-0.4, 0.2, 0.3], "rpy": DOWN}, {"pose": "stow"}]
    arm = load(robot="ur5e", poses={"stow": stow}, goals=goals)
    assert arm.target(arm.task.goals[2]).point.tolist() == stow
    stored = arm.bundle(tmp_path)
    assert (stored["goals"], stored["poses"]) == (goals, {"stow": stow})
    with pytest.raises(InputError, match=r"poses\.stow: needs one value"):
        load(robot="ur5e", poses={"stow": [1]})
    with pytest.raises(InputError, match=r"goals\.1: out of reach"):
        load(robot="ur5e", goals=[goals[0], [2, 0, 0.3]])
    with pytest.raises(InputError, match=r"goals\.0: this robot takes no joints"):
        load(robot="reacher3d", goals=[{"joints": stow}])


def test_only_a_message_with_an_orientation_of_its_own_fixes_the_tool(wall):
    for unset in ([0.0, 0.0, 0.0, 1.0], [0.0] * 4):
        assert wall.pose_goal([0.5, 0.3, 0.3], unset) == {"position": [0.5, 0.3, 0.3]}
    assert wall.pose_goal([0.5, 0.3, 0.3], [1, 0, 0, 0])["quaternion"] == [1, 0, 0, 0]
