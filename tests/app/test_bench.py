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


def test_a_folder_named_beag_in_the_working_one_is_not_what_runs(tmp_path, monkeypatch):
    (tmp_path / "beag").mkdir()
    (tmp_path / "beag/__init__.py").touch()
    monkeypatch.chdir(tmp_path)
    assert time_command("--version").lines[0][1].startswith("beag ")


def test_another_checkout_is_the_one_that_runs(tmp_path):
    (tmp_path / "beag").mkdir()
    (tmp_path / "beag/__init__.py").touch()
    (tmp_path / "beag/__main__.py").write_text("print('the other one')")
    assert [line for _, line in time_command(checkout=tmp_path).lines] == ["the other one\n"]


def test_the_time_left_is_judged_from_a_fifth_of_the_way():
    lines = [(10, "about 9:00 left"), (40, "about 0:20 left"), (70, "about 1:00 left"), (99, "")]
    assert time_left_error(Timing(100, 0, lines)) == pytest.approx(3)


def test_an_updates_time_is_a_share_of_a_round_that_really_updates(tiny_run, monkeypatch):
    updates, count = [], tiny_run.config.policy.target_interval
    monkeypatch.setattr(parts, "median_ms", lambda action, _: (updates.clear(), action(), 24)[2])
    monkeypatch.setattr("beag_policy.td3.TD3.update", lambda _, batch: updates.append(batch))
    assert parts.update_ms(tiny_run) == 24 / count and len(updates) == count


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
