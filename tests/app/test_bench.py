"""That the benchmark measures what it says. The figures themselves are never judged here."""

import json
import shutil

import numpy as np
import pytest

from beag.bench import parts
from beag.bench.arm_motion import motion_figures
from beag.bench.process import Timing, time_command
from beag.bench.whole_runs import time_left_error
from beag_core.errors import BeagError
from beag_robots.arm.reading import UR5E
from beag_robots.arm.setup import UR5E_HOME


def test_a_command_that_fails_gives_no_time():
    with pytest.raises(BeagError, match="unknown task 'nowhere'"):
        time_command("train", "nowhere")


def test_another_checkout_is_the_one_that_runs(tmp_path):
    (tmp_path / "beag").mkdir()
    (tmp_path / "beag/__init__.py").touch()
    (tmp_path / "beag/__main__.py").write_text("print('the other one')")
    assert [line for _, line in time_command(checkout=tmp_path).lines] == ["the other one\n"]


def test_the_time_left_is_judged_from_a_fifth_of_the_way():
    lines = [(10, "about 9:00 left"), (40, "about 0:20 left"), (70, "about 1:00 left"), (99, "")]
    assert time_left_error(Timing(100, 0, lines)) == pytest.approx(3)


def test_the_matmul_floor_counts_every_layer_of_an_update(tiny_run, monkeypatch):
    made = []
    monkeypatch.setattr(parts, "median_ms", lambda action, _: made.append(action()) or 8.0)
    assert parts.update_times(tiny_run) == {"update_ms": 1, "matmul_ms": 1}
    # Per round of 8: targets 6 and features 4; each critic update 3 + 4; each actor update 13.
    assert len(made[0]) == 6 + 4 + 8 * 7 + 4 * 13


def test_an_arms_motion_is_timed_against_the_quickest_that_its_limits_allow(tmp_path):
    pytest.importorskip("toppra")
    shutil.copy(UR5E, tmp_path)
    goals = {"turn_1": np.add(UR5E_HOME, [2, 0, 0, 0, 0, 0]), "past_1": [0, 0, 4, 0, 0, 0]}
    problems = {
        name: {"start": UR5E_HOME, "goal": list(map(float, goal)), "world": {}}
        for name, goal in goals.items()
    }
    (tmp_path / "problems.json").write_text(json.dumps(problems))
    figures = motion_figures(tmp_path, None, True, print)["joint_goal"]
    assert (figures["reached"], figures["refused"], figures["contacts"]) == (1, 1, 0)
    quickest = figures["mean_s"] / figures["mean_over_optimal"]
    assert quickest == pytest.approx(2 / 0.8 + 0.8 / 5, rel=0.01)
