"""A short training of the UR5e, and the exported policy at work."""

import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from beag.cli import make_app
from beag.run import Run
from beag_core.errors import InputError
from beag_core.tick import Tick
from beag_policy.prior import PriorFeatures
from beag_sim.robots import load_robot

MEASURE = runpy.run_path(str(Path(__file__).with_name("goal_after_goal.py")))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("arm") / "run"
    few = ["--set", "train.evaluation_episodes=2", "--set", "train.final_episodes=4"]
    arguments = ["train", "ur5e_wall", "--steps", "2400", "--out", str(out), *few]
    result = CliRunner().invoke(make_app(), arguments)
    assert result.exit_code == 0, result.exception
    return Run(out)


def test_goal_after_goal_the_arm_comes_to_rest_without_contact(run):
    records = MEASURE["drive"](run.robot, run.load_policy(), run.load_guide().frozen(), 12, 0)
    figures = MEASURE["figures"](records)
    assert figures["within_5_mm"] >= 11
    assert figures["contacts"] == run.summary()["collisions"] == 0


def test_a_run_folder_that_names_a_xacro_file_is_not_expanded_unasked(run, tmp_path):
    copy = shutil.copytree(run.path, tmp_path / "run")
    (copy / "model/arm.urdf").rename(copy / "model/arm.xacro")
    task = copy / "task.yaml"
    task.write_text(task.read_text().replace("arm.urdf", "arm.xacro"))
    with pytest.raises(InputError, match="never run unasked"):
        Run(copy).evaluator()


def test_the_tool_ends_up_pointing_down(run):
    arm = load_robot("ur5e_down")
    body, policy, goal = arm.make_body(), run.load_policy(), np.array([0.45, -0.3, 0.5])
    body.start(arm.home + np.array([0, -0.2, 0, 0.8, 0.5, 0]), np.random.default_rng(0))
    for _ in range(80):
        body.step(policy(body.read().observation[None], goal[None])[0])
    assert body.rests_at(goal)
    assert arm.kinematics().frame("tool0", body.plant.position)[2, 2] < -0.999


def test_from_elbow_down_the_arm_goes_home_and_then_to_a_low_goal(run):
    arm, policy, guide = run.robot, run.load_policy(), run.load_guide().frozen()
    body, goal, went_home = arm.make_body(), np.array([0.4, -0.4, 0.09]), False
    start = np.array([-1.1, -0.25, -1.3, -1.0, 1.5, 0])
    assert arm.pose_problem(start) is None
    body.start(start, np.random.default_rng(0))
    for _ in range(arm.episode_steps):
        reading = body.read()
        went_home |= reading.disabled
        assert not reading.collided
        tick = Tick.of(reading.observation[:3], goal, disabled=reading.disabled)
        body.step(policy(reading.observation[None], guide.step(tick).waypoint)[0])
        if body.rests_at(goal):
            break
    assert went_home
    assert body.rests_at(goal)


def test_a_sagging_arm_still_arrives(run):
    body, policy, goal = run.robot.make_body(), run.load_policy(), np.array([0.55, 0.3, 0.5])
    body.start(run.robot.home, np.random.default_rng(0))
    body.plant.set_errors(np.full((2, 6), 0.7), 2.5)
    body.plant.model.actuator_biasprm[:, 1] *= 0.25
    body.plant.model.actuator_gainprm[:, 0] *= 0.25
    for _ in range(200):
        body.step(policy(body.read().observation[None], goal[None])[0])
    kinematics = run.robot.kinematics()
    assert np.linalg.norm(kinematics.tool(body.path.position) - goal) > 0.008
    assert np.linalg.norm(kinematics.tool(body.plant.position) - goal) < 0.003


def test_the_prior_heads_for_the_waypoint_and_a_correction_can_be_read_back(wall):
    features, tool = PriorFeatures(wall.spec, False), wall.kinematics().tool(wall.home)
    observation = torch.tensor(wall.command_path().observe(wall.home)[None], dtype=torch.float32)
    direction = np.array([0.6, 0, 0.8])
    goal = torch.tensor(tool[None] + 0.03 * direction, dtype=torch.float32)
    _, view = features.aim(features.body(observation), goal)
    step = features.actuate(observation, features.from_view(torch.zeros(1, 6), view))[0].numpy()
    moved = wall.kinematics().tool(wall.home + step) - tool
    assert moved == pytest.approx(0.3 * 0.029 * direction, abs=5e-4)
    correction = torch.linspace(-1, 1, 6)[None]
    read_back = features.to_view(features.from_view(correction, view), view)
    assert torch.allclose(read_back, correction, atol=1e-5)
