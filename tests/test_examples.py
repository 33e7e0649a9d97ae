"""The examples, and the Python API and plug-in loading that they show."""

import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import beag
from beag.cli import make_app
from beag.run.config import user_settings
from beag.run.preparing import prepare_run
from beag_core.errors import InputError
from beag_core.user_code import TRUSTED

EXAMPLES = Path(__file__).parents[1] / "examples"
PUCK = EXAMPLES / "own_environment.yaml"
BRIEF = {"train": {"random_steps": 200, "evaluation_episodes": 1, "final_episodes": 1}}
TELLTALE = "\nimport pathlib\npathlib.Path('imported').touch()\n"


@pytest.fixture(autouse=True)
def own_folder_and_no_trust(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(TRUSTED, "")


def drive(navigator, goal):
    position = np.array([1.0, 1.0])
    navigator.go_to(goal)
    for step in range(2_000):
        ahead = position + (navigator.waypoint(position) - position).clip(-0.1, 0.1)
        position = position if 4 < ahead[0] < 6 and ahead[1] < 7 else ahead
        if navigator.arrived:
            return step
    raise AssertionError("it never arrived")


def test_the_planner_example_learns_the_way_without_torch_or_mujoco():
    script = f"""
import runpy, sys
runpy.run_path({str(EXAMPLES / "planner_only.py")!r})
assert not {{"torch", "mujoco", "rclpy"}} & set(sys.modules)"""
    printed = subprocess.check_output(
        [sys.executable, "-c", script], cwd=EXAMPLES.parent, text=True, timeout=300
    )
    first, _, last = map(int, re.findall(r"(\d+) steps", printed))
    assert 120 <= last < 0.7 * first  # over the wall and back down takes 120 steps at the least


def test_the_training_example_solves_the_example_environment(capsys):
    runpy.run_path(str(EXAMPLES / "train_and_evaluate.py"))
    assert float(re.search(r"success ([\d.]+)", capsys.readouterr().out)[1]) >= 0.9


def test_the_stable_baselines_example_runs(capsys, monkeypatch):
    pytest.importorskip("stable_baselines3")
    monkeypatch.setattr(sys, "argv", ["", str(PUCK), "0.5", "1"])
    runpy.run_path(str(EXAMPLES / "compare_sb3.py"))
    assert re.search(r"success [01]\.00 after [\d,]+ steps", capsys.readouterr().out)


def test_a_navigator_keeps_what_it_learned_in_a_file():
    first, second = (beag.Navigator([0, 0], [10, 10], interval=1) for _ in range(2))
    exploring = drive(first, [9, 1])
    first.save("grid.npz")
    second.load("grid.npz")
    assert drive(second, [9, 1]) == drive(first, [9, 1]) < exploring
    with pytest.raises(InputError, match="another box"):
        beag.Navigator([0, 0], [10, 10], interval=0.5).load("grid.npz")


def test_a_navigator_refuses_bad_input():
    with pytest.raises(InputError, match="Did you mean 'interval'"):
        beag.Navigator([0, 0], [1, 1], intervall=1)
    with pytest.raises(InputError, match="goal: give 2 finite numbers"):
        beag.Navigator([0, 0], [1, 1]).go_to([0, np.nan])


def test_own_rules_make_the_decisions_with_their_own_settings():
    def navigator(patience):
        rules = f"{EXAMPLES / 'own_rules.py'}:Curious"
        options = {"patience": patience}
        return beag.Navigator([0, 0], [10, 10], interval=1, rules=rules, rule_options=options)

    hasty, patient = navigator(3), navigator(40)
    assert drive(hasty, [9, 1]) < drive(patient, [9, 1])
    assert {failure.cause for failure in hasty.planner.failures} == {"lost patience"}


@pytest.mark.parametrize(
    ("planner", "cause"),
    [
        ({"rules": "own_rules.Curious"}, "file.py:Class"),
        ({"rules": "gone.py:Curious"}, "gone.py: No such file"),
        ({"rules": "own_rules.py:Curios"}, "Did you mean 'Curious'"),
        ({"rules": "broken.py:Any"}, "broken.py, line 2: ZeroDivisionError"),
        ({"rules": "own_rules.py:Curious", "rule_options": {"patince": 1}}, "mean 'patience'"),
        ({"rule_options": {"patience": 1}}, "need planner.rules"),
    ],
)
def test_bad_rules_are_refused_before_a_folder_is_made(planner, cause):
    shutil.copy(EXAMPLES / "own_rules.py", ".")
    Path("broken.py").write_text("one = 1\none / 0\n")
    with pytest.raises(InputError, match=cause):
        beag.train(PUCK, {"planner": planner}, out="run")
    assert not Path("run").exists()


def test_a_run_folders_rules_are_imported_only_when_asked(monkeypatch):
    Path("mine").mkdir()
    shutil.copy(EXAMPLES / "own_rules.yaml", "mine")
    Path("mine/own_rules.py").write_text((EXAMPLES / "own_rules.py").read_text() + TELLTALE)
    asked = user_settings(Path("mine/own_rules.yaml")) | BRIEF | {"task": {"episode_steps": 20}}
    run = beag.train("base_office", asked, out="run", steps=400, quiet=True)
    assert run.config.planner.rule_options == {"patience": 20, "boredom": 0.1}

    monkeypatch.setenv(TRUSTED, "")
    prepare_run(None, asked, "run", resume=True).load_guide()  # naming them again is asking
    Path("mine/own_rules.py").write_text("changed = True")
    with pytest.raises(InputError, match=r"planner\.rules was"):
        prepare_run(None, asked, "run", resume=True)

    shutil.rmtree("mine")
    Path("run").rename("received")
    Path("imported").unlink()
    for load in (
        lambda: beag.evaluate("received"),
        lambda: beag.train(out="received", resume=True),
        lambda: user_settings(Path("received/config.yaml")),
    ):
        with pytest.raises(InputError, match="--trust-code"):
            load()
    assert not Path("imported").exists()
    words = ["eval", "received", "--episodes", "1", "--trust-code"]
    assert CliRunner().invoke(make_app(), words).exit_code == 0
    assert Path("imported").exists()


@pytest.mark.filterwarnings("ignore:.*Overriding environment")
@pytest.mark.parametrize("source", ["puck.py", "puck"])
def test_a_run_folders_environment_is_imported_only_when_asked(source, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    text = (EXAMPLES / "own_environment.py").read_text().replace("Puck-v0", "Telltale-v0")
    Path("puck.py").write_text(text + TELLTALE)
    Path("task.yaml").write_text(
        PUCK.read_text().replace("own_environment.py:Puck", f"{source}:Telltale")
    )
    prepare_run("task.yaml", {}, "run")
    Path("run").rename("received")
    Path("imported").unlink()
    sys.modules.pop("puck", None)
    run = beag.Run("received")
    for load in (
        lambda: run.robot,
        lambda: prepare_run(None, {}, "received", resume=True),
        lambda: prepare_run(None, {"task": {"episode_steps": 5}}, "received", resume=True),
    ):
        with pytest.raises(InputError, match="--trust-code"):
            load()
    assert not Path("imported").exists()
    monkeypatch.setenv(TRUSTED, "received")
    assert run.robot.spec.goal_radius == 0.3
    assert Path("imported").exists()
