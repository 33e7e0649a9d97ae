"""Goals, homes and goal boxes, and the preview that shows them."""

import imageio.v3 as imageio
import numpy as np
import pytest
import trimesh
from typer.testing import CliRunner

from beag.cli import make_app
from beag_core.goals import Goal
from beag_robots.arm.geometry.tool import Tool
from beag_sim.robots import load_robot


@pytest.mark.parametrize(
    ("goal", "reason"),
    [
        ([0.5, 0.3, 0], "on or under the table"),
        ([0.5, 0, 0.2], "in an obstacle (world.boxes.0)"),
        ([0.5, -0.02, 0.2], "mm of an obstacle"),
        ([1.5, 0, 0.4], "out of reach"),
        ([1e308, 1e308, 1e308], "out of reach"),
        ([0.2, 0.5, 0.4], "outside the goal box"),
        ([np.nan, 0, 0.4], "not a finite"),
    ],
)
def test_a_refused_goal_has_its_reason(wall, goal, reason):
    assert reason in wall.goal_problem(np.array(goal))


def test_drawn_goals_fill_the_box_and_have_a_clear_pose(wall):
    rng = np.random.default_rng(0)
    targets = [wall.workspace.draw(rng) for _ in range(150)]
    goals, poses = np.array([one.place for one in targets]), [one.point for one in targets]
    assert goals.min(axis=0) == pytest.approx([0.25, -0.48, 0.08], abs=0.03)
    assert goals.max(axis=0) == pytest.approx([0.65, 0.48, 0.62], abs=0.03)
    below_the_top = goals[goals[:, 2] < 0.35, 1]
    assert min((below_the_top > 0).sum(), (below_the_top < 0).sum()) > 20
    for goal, q in zip(goals[:20], poses, strict=False):
        assert np.linalg.norm(wall.kinematics().tool(q) - goal) < 1e-3
        assert wall.pose_problem(q) is None
        assert wall.goal_problem(goal) is None


def test_a_fixed_tool_axis_rules_out_goals_and_counts_in_success(wall):
    down, goal = load_robot("ur5e_down"), np.array([0.5, -0.035, 0.15])
    assert wall.goal_problem(goal) is None
    assert "out of reach" in down.goal_problem(goal)
    target = down.target(Goal(position=down.kinematics().tool(down.home).tolist(), tolerance=0.1))
    assert target.is_met(down.home + 0.09 * np.eye(6)[3])
    assert not target.is_met(down.home + 0.11 * np.eye(6)[3])


def test_the_default_goal_box_takes_in_all_sides_of_obstacles_in_reach(load):
    near = {"center": [-0.1, 0.55, 0.1], "size": [0.2, 0.1, 0.2]}
    far = {"center": [0, -3, 0.1], "size": [0.2, 0.1, 0.2]}
    spec = load(robot="ur5e", world={"boxes": [near, far]}).spec.shown
    assert spec.low[0] < -0.3
    assert spec.high[1] > 0.7
    assert spec.low[1] > -0.5


def test_a_home_is_found_when_the_usual_one_is_taken(load, wall):
    block = {"center": [0.5, 0.1, 0.45], "size": [0.2, 0.3, 0.3]}
    arm = load(robot="ur5e", world={"boxes": [block]})
    assert arm.pose_problem(wall.home) is not None
    near = arm.rig.clearance().near(arm.home)
    assert (near.distance >= near.margin).all()


def test_a_bin_given_as_a_mesh_stays_open(tmp_path, load):
    trimesh.creation.annulus(0.2, 0.22, 0.15, sections=12).export(tmp_path / "bin.stl")
    arm = load(robot="ur5e", world={"meshes": [{"file": "bin.stl", "center": [0.55, 0, 0.075]}]})
    assert arm.goal_problem(np.array([0.55, 0, 0.1])) is None
    assert "obstacle (world.meshes.0)" in arm.goal_problem(np.array([0.76, 0, 0.1]))


@pytest.mark.parametrize("task", ["ur5e_boards", "ant_u"])
def test_preview_draws_the_goal_box(tmp_path, task):
    result = CliRunner().invoke(make_app(), ["preview", task, "--out", str(tmp_path / "a.png")])
    assert result.exit_code == 0, result.exception
    red, green, _ = imageio.imread(tmp_path / "a.png")[..., :3].astype(int).T
    assert (green - red > 80).sum() > 300
    assert ("home: [0.0, -1.571" in result.output) == (task == "ur5e_boards")


def test_a_map_of_places_spends_no_long_search_on_those_out_of_reach(wall, monkeypatch):
    seeds, descend = [], Tool.descend
    monkeypatch.setattr(
        Tool, "descend", lambda *given: seeds.append(len(given[2])) or descend(*given)
    )
    places = np.array([[0.5, 0.3, 0.2], [0.5, 0, 0.2], [2, 0, 0.2], [0.3, 0.55, 0.2]])
    assert wall.surely_takes(places).tolist() == [True, False, False, False]
    assert sum(seeds) < 1000  # one thorough search has 4,704
