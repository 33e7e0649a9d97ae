import json
import shutil
import subprocess
import sys

import mujoco
import numpy as np
import pytest

from beag import __version__
from beag.cli import main
from beag.run.config import user_settings
from beag.run.preparing import plan_run
from beag_core.storage import save_state
from beag_planner import Planner
from beag_policy.runtime import OnnxPolicy


@pytest.fixture
def beag(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["beag", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        return ended.value.code, printed.out + printed.err

    return call


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train ant_uu", "Did you mean 'ant_u'"),
        ("train missing.yaml", "missing.yaml: No such file"),
        ("train --set planner.intervall=1", "Did you mean 'interval'"),
        ("train --set planner.interval=0.001", "limit"),
        ("train --set planner.offset=[1,2,3]", "planner.offset"),
        ("train --set planner.weights=learned", "critic_sees_position"),
        ("train --set policy.discount=1", "policy.discount"),
        ("train --set policy", "section.key=value"),
        ("train --set task.start=[0,8]", "inside a wall"),
        ("train --preset quick", "'fast' or 'paper'"),
        ("train --method beeg", "Did you mean 'beag'"),
        ("train --steps 0", "train.steps"),
        ("train --seed -1", "seed"),
        ("train --resume", "folder"),
        ("train --policy nowhere", "not a run folder"),
        ("eval .", "not a run folder"),
        ("eval . --record .", "is a folder"),
        ("export . --out missing/ant.onnx", "the folder missing does not exist"),
        ("preview ant_u --out missing/a.png", "the folder missing does not exist"),
        ("difficulty ant_u --out missing/a.png", "the folder missing does not exist"),
        ("difficulty ant_u --out a.jpg", "ending in .png"),
    ],
)
def test_bad_input_exits_2_before_anything_is_written(beag, tmp_path, arguments, message):
    code, printed = beag(*arguments.split())
    assert code == 2 and message in printed
    assert not list(tmp_path.iterdir())


def test_presets_can_be_taken_separately_and_the_user_has_the_last_word():
    asked = user_settings(None, ["planner.preset=paper", "planner.timeout_steps=50"])
    config = plan_run("ant_u", asked)[1]
    assert (config.planner.failure_limit, config.planner.timeout_steps) == (3, 50)
    assert (config.policy.hidden, config.train.random_steps) == ([64, 64], 1000)
    config = plan_run("ant_u", user_settings(None, ["planner.preset=fast"], preset="paper"))[1]
    assert (config.policy.batch_size, config.train.random_steps) == (1024, 120_000)
    assert config.planner.edge_evidence and not config.sim.end_when_disabled


def test_off_is_a_choice_or_a_switch_as_the_setting_needs():
    asked = user_settings(None, ["planner.refinement=off", "planner.diagonals=off"])
    planner = plan_run("ant_u", asked)[1].planner
    assert (planner.refinement, planner.diagonals) == ("off", False)


def test_the_version(beag):
    assert beag("--version") == (0, f"beag {__version__}\n")


def test_a_library_that_a_robots_install_lacks_is_named(beag, monkeypatch, tiny_run):
    for module in ("files", "page", "rendering"):
        monkeypatch.delitem(sys.modules, f"beag.views.report.{module}", raising=False)
    monkeypatch.setitem(sys.modules, "jinja2", None)
    code, printed = beag("report", tiny_run.path)
    assert code == 2 and "needs jinja2" in printed


def test_tasks_lists_the_built_in_ones(beag):
    code, printed = beag("tasks")
    assert code == 0
    assert {"ant_u", "ant_complex", "reacher3d_wall"} <= {
        line.split()[0] for line in printed.splitlines()
    }


def test_a_moved_run_evaluates_and_its_recording_replays(beag, tiny_run, tmp_path):
    shutil.copytree(tiny_run.path, "moved run")
    code, printed = beag("eval", "moved run", "--episodes", 3, "--json", "--record", "steps.npz")
    assert code == 0
    assert json.loads(printed).items() >= {"episodes": 3, "strict_success": 0}.items()
    recorded = dict(np.load(tmp_path / "steps.npz"))
    assert recorded["episode"].tolist() == [0] * 30 + [1] * 30 + [2] * 30
    model = tiny_run.robot.model
    data = mujoco.MjData(model)
    for row in range(30, 59):
        data.qpos, data.qvel, data.ctrl = (recorded[name][row] for name in ("qpos", "qvel", "ctrl"))
        mujoco.mj_step(model, data, 5)
        assert data.qpos == pytest.approx(recorded["qpos"][row + 1], abs=1e-6)


def test_eval_refuses_another_robot_and_damaged_files(beag, tiny_run):
    assert beag("eval", tiny_run.path, "--task", "reacher3d")[0] == 2
    for name in ("grid.npz", "policy.onnx", "robot.json"):
        copy = shutil.copytree(tiny_run.path, f"without {name}")
        with open(f"{copy}/{name}", "r+b") as file:  # noqa: PTH123
            file.truncate(200)
        code, printed = beag("eval", copy)
        assert code == 2 and f"{name} is damaged" in printed


def test_eval_refuses_the_grid_of_another_maze(beag, tiny_run, tmp_path):
    copy = shutil.copytree(tiny_run.path, tmp_path / "copy")
    save_state(copy / "grid.npz", "grid", Planner((0, 0), (24, 24), 0.5).state())
    code, printed = beag("eval", copy)
    assert code == 2 and "grid.npz does not fit this run: it is the grid of another box" in printed


def test_export_writes_the_latest_actor_and_never_overwrites(beag, tiny_run, tmp_path):
    assert beag("export", tiny_run.path, "--out", "ant.onnx")[0] == 0
    inputs = np.random.default_rng(0).normal(size=(4, 29)), np.ones((4, 2))
    assert np.array_equal(
        OnnxPolicy.load(tmp_path / "ant.onnx")(*inputs), tiny_run.load_policy()(*inputs)
    )
    assert beag("export", tiny_run.path, "--out", "ant.onnx")[0] == 2


def test_help_evaluation_and_training_import_only_what_they_need(tiny_run):
    script = f"""
import sys
from beag.cli import make_app
make_app()
assert not {{"numpy", "pydantic"}} & sys.modules.keys()
from beag.run import Run
Run({str(tiny_run.path)!r}).evaluator().episodes(1)
assert "onnx" not in sys.modules
from beag.training.team import LocalTeam
team = LocalTeam(Run({str(tiny_run.path)!r}))
assert team.advance({tiny_run.config.train.random_ticks + 5})["updates"] and team.learner.export()
assert not {{"torch", "rclpy"}} & sys.modules.keys()
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
