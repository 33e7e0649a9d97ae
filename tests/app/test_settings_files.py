"""`--config` files: the task that they name, their paths, and whose word they are."""

import shutil

import pytest

from beag.cli import make_app
from beag.run import Run
from beag.run.config import user_settings
from beag.run.preparing import plan_run, prepare_run
from beag_core.errors import InputError
from beag_core.user_code import TRUSTED
from beag_core.yaml_io import dump_yaml, load_yaml

CORRIDOR = "robot: ant\nworld:\n  maze: |\n    #####\n    #S.G#\n    #####\n"


@pytest.fixture
def home(tmp_path, monkeypatch):
    (folder := tmp_path / "my home").mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.chdir(tmp_path)
    return folder


def test_a_file_names_a_task_and_an_assignment_changes_it(home):
    (home / "mine.yaml").write_text("task: ant_pi\nplanner:\n  # interval: 4\n")
    asked = user_settings(home / "mine.yaml", ["task.episode_steps=800", "preset=paper"])
    robot, config = plan_run(None, asked)
    assert (config.task, robot.episode_steps, config.planner.failure_limit) == ("ant_pi", 800, 3)
    assert plan_run("ant_s", asked)[1].task == "ant_s"


def test_paths_start_at_the_file(home, tiny_run):
    (home / "corridor.yaml").write_text(CORRIDOR)
    (home / "first run").symlink_to(tiny_run.path)
    (home / "rules.py").write_text("from beag import Rules\nclass Mine(Rules): ...")
    (home / "mine.yaml").write_text(
        "task: corridor.yaml\ninitial_policy: first run\nplanner: {rules: 'rules.py:Mine'}"
    )
    config = plan_run(None, user_settings("~/mine.yaml"))[1]
    assert (config.task, config.initial_policy) == ("corridor", "first run")
    assert config.planner.rules == f"{home}/rules.py:Mine"


@pytest.mark.parametrize("task", ["[ant_pi]", "5"])
def test_a_task_that_is_no_name_is_not_the_default(home, task):
    (home / "mine.yaml").write_text(f"task: {task}")
    with pytest.raises(InputError, match=r"mine\.yaml: task: give one"):
        user_settings(home / "mine.yaml")


def test_a_runs_config_brings_the_runs_task(tiny_run):
    assert plan_run(None, user_settings(tiny_run.path / "config.yaml"))[0].episode_steps == 30


def test_resuming_checks_the_task_that_a_file_names(home, tiny_run):
    (home / "mine.yaml").write_text("task: ant_pi")
    with pytest.raises(InputError, match="was 'ant_u' and is now 'ant_pi'"):
        prepare_run(None, user_settings(home / "mine.yaml"), tiny_run.path, resume=True)


@pytest.mark.parametrize(
    ("file", "change"),
    [
        ("config.yaml", {"planner": {"rules": "code.py:Mine"}}),
        ("config.yaml", {"task": {"robot": {"urdf": "RUN/arm.xacro"}}}),
        ("config.yaml", {"task": "RUN/other.yaml"}),
        ("task.yaml", {"robot": {"gym": "code.py:Id", "bounds": [[0, 0], [1, 1]]}, "world": {}}),
        ("task.yaml", {"robot": {"urdf": "arm.xacro"}, "world": {}}),
        ("task.yaml", {"robot": {"gym": "beag/ant_u-v0", "arguments": {"task": "other.yaml"}}}),
    ],
)
def test_a_strangers_folder_runs_nothing_unasked(tmp_path, tiny_run, monkeypatch, file, change):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv(TRUSTED, raising=False)
    run = shutil.copytree(tiny_run.path, tmp_path / "theirs")
    (run / "code.py").write_text("raise SystemExit('it ran')")
    (run / "arm.xacro").write_text('<robot name="${1 / 0}"/>')
    (run / "other.yaml").write_text("robot: {urdf: arm.xacro}")
    (run / file).write_text(dump_yaml(load_yaml(run / file) | change).replace("RUN", str(run)))
    Run(run).checksums.record(file)
    commands = ["train --config theirs/config.yaml"]
    if "task" not in change:
        commands += ["eval theirs", "report theirs", "train --resume --out theirs"]
    app = make_app()
    for command in commands:
        with pytest.raises(InputError, match="never run unasked"):
            app(command.split(), standalone_mode=False)
