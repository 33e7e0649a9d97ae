"""A run that version 0.2.0 stored, when the planner routed the tool. Only its checkpoint and
pictures were left out of the archive. It was made with

    beag train ur5e_wall --steps 800 --set policy.hidden=[8] --set train.robots=2 \
        --set train.final_episodes=2 --set train.evaluation_episodes=2
"""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import beag
from beag.run import Run
from beag.views.history import History
from beag.views.report.page import report_page
from beag_core.errors import InputError
from beag_policy.runtime import OnnxPolicy

ON_A_ROBOT = """
import sys
from beag.nodes.planner import LivePlannerSettings, make_live_guide
from beag.run import Run
from tests.drivers.bench import ArmBench

run = Run(sys.argv[1])
run.verify()
guide = make_live_guide(LivePlannerSettings(**LivePlannerSettings.defaults(run)), run)
bench = ArmBench(run.robot, guide, run.load_policy()).enable()
for goal in ([0.5, -0.3, 0.1], {"position": [0.5, 0.35, 0.1], "yaw": 1}):
    print(bench.goto(goal), bench.driver.figures()["contacts"])
assert not {"torch", "onnx"} & set(sys.modules)
"""


@pytest.fixture
def run(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("run_of_format_1.zip"), tmp_path / "run")
    files = [path for path in (tmp_path / "run").rglob("*") if path.is_file()]
    stored = [path.read_bytes() for path in files]
    yield Run(tmp_path / "run")
    assert [path.read_bytes() for path in files] == stored


def test_it_evaluates_and_still_keeps_to_its_goal_box(run):
    figures = beag.evaluate(run.path, episodes=4)
    assert (figures["success"], figures["collisions"]) == (1, 0)
    assert "outside the goal box" in run.robot.goal_problem(np.array([0.2, 0.5, 0.4]))


def test_it_deploys_without_torch(run):
    command = [sys.executable, "-c", ON_A_ROBOT, run.path]
    done = subprocess.run(command, cwd=Path(__file__).parents[3], capture_output=True, text=True)
    assert done.stdout.split() == ["arrived", "0"] * 2 and not done.returncode, done.stderr


def test_its_report_shows_the_grid_that_it_had_and_its_policy_file_still_runs(run):
    assert History(run).saved_snapshot()["position"].shape == (350, 3)
    assert b"data:image/png" in report_page([run], run.path)
    policy = OnnxPolicy.load(run.path / "policy.onnx")
    assert policy(np.zeros((1, policy.spec.observation_size)), np.zeros((1, 3))).shape == (1, 6)


def test_its_networks_are_not_taken_for_joint_space_ones(run, tmp_path):
    with pytest.raises(InputError, match=r"train its task\.yaml as a new run"):
        beag.train("ur5e_wall", {"initial_policy": str(run.path)}, out=tmp_path / "new")
    with pytest.raises(InputError, match="learned to steer the tool"):
        run.make_learner()
