"""A new robot, method or task takes one file and at most one line in a table."""

from pathlib import Path

import numpy as np
import pytest

from beag import methods
from beag.run.config import user_settings
from beag.run.preparing import prepare_run
from beag.training.train import train_run
from beag_core.parts import as_guide
from beag_sim import robots, task

MAZE = """robot: puck
world:
  cell: 4
  maze: |
    #####
    #G..#
    ###.#
    #S..#
    #####
"""


@pytest.mark.parametrize(("method", "rate"), [("beag", 1), ("beeline", 0)])
def test_a_new_robot_in_a_new_maze_needs_the_planner(tmp_path, monkeypatch, method, rate):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "examples")
    monkeypatch.setitem(robots.BY_NAME, "puck", "new_robot:Puck")
    monkeypatch.setitem(methods.METHODS, "beeline", "new_method:Beeline")
    monkeypatch.setattr(task, "BUILT_IN_FOLDER", tmp_path)
    (tmp_path / "puck_u.yaml").write_text(MAZE)
    brief = ["train.evaluation_episodes=1", "train.final_episodes=1"]
    asked = user_settings(None, brief, steps=5_000, method=method)
    summary = train_run(prepare_run("puck_u", asked, tmp_path / "run"), quiet=True)
    assert summary["strict_success"] == rate


def test_a_guide_that_subclasses_nothing_gets_the_default_methods_and_keeps_its_own():
    class Own:
        def frozen(self):
            return Own()

        def plan(self, robot=0):
            return np.ones((3, 2))

    guide = as_guide(Own()).deployed(learning=False, goal_radius=1).frozen()
    assert (guide.plan().shape, guide.snapshot(), guide.take_failures()) == ((3, 2), None, [])
