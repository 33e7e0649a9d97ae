import json

import numpy as np
import pytest
from matplotlib.image import imread, imsave
from typer.testing import CliRunner

from beag.cli import make_app
from beag.run.folder import RunFolder
from beag_core.errors import InputError
from beag_core.yaml_io import dump_yaml
from beag_studies.difficulty.measure import MAX_GOALS, measure_task
from beag_studies.difficulty.patches import Patches
from beag_studies.difficulty.prediction import predictive_power


def beag(*arguments):
    words = ["difficulty", *map(str, arguments)]
    result = CliRunner().invoke(make_app(), words, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def maze_task(folder, *rows, cell=4.0, **keys):
    border = ["#" * (len(rows[0]) + 2)]
    maze = "\n".join(border + [f"#{row}#" for row in rows] + border)
    path = folder / "task.yaml"
    path.write_text(dump_yaml({"robot": "ant", "world": {"maze": maze, "cell": cell}} | keys))
    return path


def steps_to(patches, start, goal):
    targets = np.arange(len(patches.areas)) == patches.number[goal]
    return patches.walk_steps(targets)[patches.number[start]]


def test_hitting_time_agrees_with_simulated_walks():
    region = np.pad(np.ones((5, 7), bool), 1)
    region[3, :6] = False
    rng, moves = np.random.default_rng(0), np.array([(0, 1), (1, 0), (0, -1), (-1, 0)])
    at, lengths, step = np.tile([1, 1], (2000, 1)), [], 0
    while len(at):
        step += 1
        tried = at + moves[rng.integers(4, size=len(at))]
        at = np.where(region[*tried.T, None], tried, at)
        there = (at == (5, 1)).all(axis=1)
        lengths += [step] * there.sum()
        at = at[~there]
    error = np.std(lengths) / np.sqrt(len(lengths))
    assert abs(steps_to(Patches.cover(region), (1, 1), (5, 1)) - np.mean(lengths)) < 3 * error


def test_times_from_the_start_equal_one_solve_for_each_place():
    region = np.ones((9, 11), bool)
    region[4, :8] = False
    patches = Patches.cover(region, 30)
    one_by_one = [
        patches.walk_steps(target)[3] for target in np.eye(len(patches.areas), dtype=bool)
    ]
    np.testing.assert_allclose(patches.walk_steps_from(3), one_by_one)
    assert Patches.cover(np.ones((1, 1), bool)).walk_steps_from(0) == [0]


def test_coarsening_keeps_a_thin_wall_and_a_narrow_door():
    region = np.ones((120, 120), bool)
    region[62, :-2] = False
    fine, coarse = Patches.cover(region), Patches.cover(region, 600)
    assert (fine.side, coarse.side) == (1, 5)
    start, goal = (61, 2), (82, 2)
    disc = np.linalg.norm(fine.centres - goal, axis=1) < 1.2
    exact = fine.walk_steps(disc)[fine.number[start]]
    # A patch wider than the door misses the crowding at its mouth.
    assert 0.8 * exact < steps_to(coarse, start, goal) < exact
    for patches in fine, coarse:
        distance = patches.distances_from(patches.number[start])[patches.number[goal]]
        assert distance == pytest.approx(116 + np.hypot(116, 20), rel=0.05)


def test_a_long_corridor_matches_the_diffusion_formula(tmp_path):
    figures = measure_task(maze_task(tmp_path, "S" + "." * 24 + "G")).figures()
    # Half the steps go along the corridor, whose end wall stands 2 - 0.7 m behind the start.
    assert figures["hitting_time"] == pytest.approx(2 * (101.3**2 - 1.3**2), rel=0.03)
    assert figures["path_length"] == pytest.approx(100, abs=0.5)


def test_a_gate_adds_hitting_time_but_no_path_length(tmp_path):
    wide, gated = (measure_task(maze_task(tmp_path, row, cell=8)) for row in ("S.G", "S=G"))
    assert gated.mean("path_length") == pytest.approx(wide.mean("path_length"), abs=0.5)
    assert gated.mean("hitting_time") > 1.2 * wide.mean("hitting_time")


@pytest.mark.parametrize(
    ("row", "keys", "cause"),
    [
        ("S#g", {}, "walled off from the start"),
        ("S=G", {}, "gap too narrow"),
        ("S#.", {"goals": [[4, 0]]}, "inside a wall"),
    ],
)
def test_an_unreachable_goal_is_stated_plainly(tmp_path, row, keys, cause):
    difficulty = measure_task(maze_task(tmp_path, row, **keys))
    assert cause in difficulty.goals[0].problem
    assert (difficulty.figures()["reachable"], difficulty.mean("hitting_time")) == (False, None)


def test_the_command_measures_what_it_can_and_draws_it(tmp_path):
    task = maze_task(tmp_path, "GS#G", name="$\\costly$")
    text = beag(task, "--out", tmp_path / "heat.png")
    assert "Goal (8, 0) cannot be reached: it is walled off from the start." in text
    assert "Goal (-4, 0): hitting time" in text
    red, green, _, _ = imread(tmp_path / "heat.png").T
    assert np.mean(red - green > 0.2) > 0.02


def test_without_goals_a_sample_of_the_floor_is_measured(tmp_path):
    figures = measure_task(maze_task(tmp_path, "S.#.")).figures()
    assert (figures["sampled"], figures["reachable"]) == (True, True)
    assert len(figures["goals"]) == MAX_GOALS
    assert max(goal["goal"][0] for goal in figures["goals"]) < 6


def test_a_turned_map_measures_as_the_upright_one(tmp_path):
    image = np.pad(np.ones((60, 80)), 2)
    image[30:33, :60] = 0
    imsave(tmp_path / "map.png", image, cmap="gray")
    times = []
    for yaw, start, goal in (
        (0, [0.61, 0.61], [0.61, 2.61]),
        (np.pi / 2, [-0.61, 0.61], [-2.61, 0.61]),
    ):
        nav2 = {"image": "map.png", "resolution": 0.05, "origin": [0, 0, yaw], "negate": 0}
        nav2 |= {"occupied_thresh": 0.65, "free_thresh": 0.25}
        task = {
            "robot": "diff_drive",
            "world": {"map": "map.yaml"},
            "start": start,
            "goals": [goal],
        }
        (tmp_path / "map.yaml").write_text(dump_yaml(nav2))
        (tmp_path / "task.yaml").write_text(dump_yaml(task))
        difficulty = measure_task(tmp_path / "task.yaml")
        assert 5 < difficulty.mean("path_length") < 7
        times.append(difficulty.mean("hitting_time"))
    assert times[0] == pytest.approx(times[1], rel=0.01)


def test_a_task_without_a_floor_plan_is_refused(tmp_path):
    (tmp_path / "arm.yaml").write_text("robot: reacher3d\n")
    with pytest.raises(InputError, match="a maze or a map"):
        measure_task(tmp_path / "arm.yaml")


def test_predictive_power_of_a_power_law_and_of_too_little():
    power = predictive_power([1, 2, 4, 8, 16], [3, 12, 48, 192, np.inf])
    assert list(power.values()) == pytest.approx([1, 1, 1])
    # Left out in turn, the three are predicted as 4, 2 and 16.
    assert predictive_power([1, 2, 4], [1, 4, 4])["error_factor"] == pytest.approx(32 ** (1 / 3))
    assert set(predictive_power([1, 2], [1, 2]).values()) == {None}


def test_runs_are_grouped_by_task_and_failures_rank_last(tmp_path):
    outcomes = {"SG": [1000, 3000, None], "S.G": [4000], "S..G": [None]}
    for row, results in outcomes.items():
        for seed, steps in enumerate(results):
            run = RunFolder.create(tmp_path / f"{len(row)}_{seed}", "")
            run.save_settings({"seed": seed})
            run.save_summary({"finished": True, "steps_to_80": steps})
            maze_task(run.path, row)
    comparison = json.loads(beag("--runs", *tmp_path.iterdir(), "--json"))
    rows = [(row["runs"], row["steps_to_80"]) for row in comparison["tasks"]]
    assert rows == [(3, 3000), (1, 4000), (1, None)]
    assert comparison["predictors"]["hitting_time"]["spearman"] == pytest.approx(1)
    assert "3,000" in beag("--runs", *tmp_path.iterdir())

    run = RunFolder(tmp_path / "2_1")
    run.save_settings({"seed": 1, "method": "her"})
    with pytest.raises(InputError, match="one task in different ways"):
        beag("--runs", *tmp_path.iterdir())
