"""A new robot, method or task takes one file and at most one line in a table."""

from pathlib import Path

import numpy as np
import pytest

from beag import methods
from beag.run import Run
from beag.run.config import user_settings
from beag.run.preparing import prepare_run
from beag.training.train import train_run
from beag_core.errors import InputError
from beag_core.parts import as_guide
from beag_core.user_code import TRUSTED
from beag_robots.kinds import kind_of

EXAMPLES = Path(__file__).parents[1] / "examples"
SLOW_BASE = """
from beag_sim.robots.diff_drive import DiffDrive

class Patient(DiffDrive):
    def __init__(self, task, folder):
        super().__init__(task, folder)
        self.episode_steps = 1234
"""


@pytest.fixture(autouse=True)
def no_trust(monkeypatch):
    monkeypatch.setenv(TRUSTED, "")


def test_a_robots_class_is_kept_in_the_run_and_runs_only_when_trusted(tmp_path):
    (source := tmp_path / "my base.py").write_text(SLOW_BASE)
    task = tmp_path / "task.yaml"
    text = (EXAMPLES / "new_robot.yaml").read_text().replace("cell: 4", "cell: 1")
    task.write_text(text.replace("new_robot.py:Puck", "my base.py:Patent, radius: 0.1"))
    with pytest.raises(InputError, match=r"robot: class: .*Did you mean 'Patient'"):
        prepare_run(task, {}, tmp_path / "run")
    task.write_text(task.read_text().replace("Patent", "Patient"))
    prepare_run(task, {}, tmp_path / "run")
    prepare_run(task, {}, tmp_path / "run", resume=True)
    source.unlink()
    run = Run((tmp_path / "run").rename(tmp_path / "received"))
    with pytest.raises(InputError, match="never run unasked"):
        run.setup  # noqa: B018
    run.trust()
    assert (run.setup.episode_steps, run.setup.settings.radius) == (1234, 0.1)
    assert kind_of(run.setup).called == "a base"
    (run.path / "code/robot.py").write_text(SLOW_BASE.replace("1234", "12"))
    with pytest.raises(InputError, match=r"robot\.py is damaged, edited"):
        Run(run.path).setup  # noqa: B018


@pytest.mark.parametrize(("method", "rate"), [("beag", 1), ("beeline", 0)])
def test_a_new_robot_in_a_new_maze_needs_the_planner(tmp_path, monkeypatch, method, rate):
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setitem(methods.METHODS, "beeline", "new_method:Beeline")
    brief = ["train.evaluation_episodes=1", "train.final_episodes=1"]
    asked = user_settings(None, brief, steps=5_000, method=method)
    summary = train_run(
        prepare_run(EXAMPLES / "new_robot.yaml", asked, tmp_path / "run"), quiet=True
    )
    assert summary["strict_success"] == rate


def test_a_guide_that_subclasses_nothing_gets_the_default_methods_and_keeps_its_own():
    class Own:
        def frozen(self):
            return Own()

        def plan(self, robot=0):
            return np.ones((3, 2))

    guide = as_guide(Own()).deployed(learning=False, goal_radius=1).frozen()
    assert (guide.plan().shape, guide.snapshot(), guide.take_failures()) == ((3, 2), None, [])
