"""The arm's planning benchmark, on problems of our own."""

import json

import numpy as np
import pytest

from beag.bench.arm_motion import motion_figures
from beag.bench.arm_planning import planning_figures
from beag.bench.arm_problems import read_problems
from beag_core.errors import InputError

WALL = {"boxes": [{"center": [0.55, 0, 0.1], "size": [0.4, 0.02, 0.4]}]}
OVER = {"start": [0.8, -0.1, 0.3, 0], "goal": [-0.8, -0.1, 0.3, 0], "world": WALL}


@pytest.fixture
def folder(tmp_path, small_urdf):
    (tmp_path / "small.urdf").write_text(small_urdf)
    (tmp_path / "robot.yaml").write_text("{urdf: small.urdf, tool: tip}")
    inside = OVER | {"goal": [0, 0, 0, 0]}
    (tmp_path / "problems.json").write_text(json.dumps({"wall_1": OVER, "wall_2": inside}))
    return tmp_path


def test_each_problem_is_counted_as_solved_or_refused(folder, monkeypatch):
    monkeypatch.setattr("beag.bench.arm_planning._SERVED", 4)
    monkeypatch.setattr("beag.bench.arm_planning._NEW", 2)
    figures = planning_figures(folder, with_peer=True, note=lambda text: None)
    for name in ("joint_goal", "joint_goal_smoothed", "ompl_with_mujoco", "ompl_with_our_check"):
        assert figures[name]["problems"] == figures[name]["solved"] == 1
    assert figures["joint_goals_refused"] == 1
    for kind in ("joint_goal", "pose_goal"):
        assert list(figures["after_4_goals"][kind]) == ["wall", "all"]
    assert (figures["pose_goal_smoothed"]["problems"], figures["pose_goal_smoothed"]["solved"]) == (
        2,
        1,
    )


def test_the_peer_is_given_the_same_shapes_and_clearance(folder):
    from beag.bench.arm_peer import mujoco_checker

    rig = next(read_problems(folder)).arm.rig
    postures = np.random.default_rng(0).normal([0.1, 0, 0.2, 0], [0.03, 0.2, 0.2, 1], (2000, 4))
    free = rig.collisions.free(postures)
    assert 200 < free.sum() < 1800
    assert list(map(mujoco_checker(rig), postures.tolist())) == free.tolist()


def test_a_problem_for_another_arm_is_refused_by_name(folder):
    (folder / "problems.json").write_text(json.dumps({"short": OVER | {"goal": [0, 0]}}))
    with pytest.raises(InputError, match=r"short.*a value for each of"):
        list(read_problems(folder))


def test_a_route_is_polished_further_while_the_arm_moves(folder, monkeypatch):
    boxes = [{"center": [0.6, y, 0.2], "size": [0.6, 0.02, 0.4]} for y in (-0.18, 0.18)]
    left, right = ([pan, -1.2, 2.1, -2.5, -1.57, 0] for pan in (0.75, -1.3))
    problem = {"start": left, "goal": right, "world": {"table": True, "boxes": boxes}}
    (folder / "robot.yaml").write_text("{name: ur5e}")
    (folder / "problems.json").write_text(json.dumps({f"over_{n}": problem for n in range(3)}))
    usual = motion_figures(folder, None, False, print)["joint_goal"]
    monkeypatch.setattr("beag_planner.foreseeing._MORE_PASSES", 0)
    once = motion_figures(folder, None, False, print)["joint_goal"]
    assert usual["reached"] == once["reached"] == 3
    assert usual["mean_s"] < once["mean_s"]
    # The base turns 2.05 rad at 0.8 rad/s, and takes 0.16 s to gather and lose that speed.
    assert usual["median_s"] / usual["median_over_unobstructed"] == pytest.approx(2.72, abs=0.02)
