"""A short training of the UR5e, and the exported policy at work."""

import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

from beag.cli import make_app
from beag.run import Run
from beag_core.errors import InputError
from beag_core.goals import Goal
from beag_core.tick import Tick
from beag_core.yaml_io import dump_yaml, load_yaml
from beag_sim.task import find_task


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("arm") / "run"
    few = ["--set", "train.evaluation_episodes=2", "--set", "train.final_episodes=4"]
    arguments = ["train", "ur5e_wall", "--steps", "2400", "--out", str(out), *few]
    result = CliRunner().invoke(make_app(), arguments)
    assert result.exit_code == 0, result.exception
    return Run(out)


def test_goal_after_goal_the_arm_comes_to_rest_without_contact(run):
    evaluator = run.evaluator(in_a_row=True)
    episodes = evaluator.episodes(12)
    assert all(episode.success for episode in episodes)
    assert max(np.linalg.norm(one.path[-1] - one.goal) for one in episodes) < 0.005
    assert run.config.train.in_a_row and run.summary()["collisions"] == 0


def test_training_episodes_end_at_their_goals_though_exploration_never_rests(run):
    assert run.summary()["training_episodes"] > 2400 / 100


def test_a_run_folder_that_names_a_xacro_file_is_not_expanded_unasked(run, tmp_path):
    copy = shutil.copytree(run.path, tmp_path / "run")
    (copy / "model/arm.urdf").rename(copy / "model/arm.xacro")
    task = copy / "task.yaml"
    task.write_text(task.read_text().replace("arm.urdf", "arm.xacro"))
    with pytest.raises(InputError, match="never run unasked"):
        Run(copy).evaluator()


def test_the_policy_carries_to_another_cell_and_meets_every_kind_of_goal(run, tmp_path):
    goals = [
        {"position": [0.35, 0.4, 0.1], "axis": "down"},
        {"position": [0.4, -0.4, 0.45], "yaw": 2},
        {"position": [0.4, 0.1, 0.55], "line": True},
        {"pose": "behind"},
    ]
    for number, goal in enumerate(goals):
        task = load_yaml(find_task("ur5e_boards")) | {"goals": [goal]}
        task["poses"] = {"behind": [3, -1, 1.5, -2, 1, 4]}
        (path := tmp_path / f"{number}.yaml").write_text(dump_yaml(task))
        evaluator, ends = run.evaluator(task=path), []
        evaluator.watchers.append(lambda moment, ends=ends: ends.append(moment.bodies[0]))
        (episode,) = evaluator.episodes(1)
        assert episode.success and ends[-1].settled()
        assert episode.path[-1] == pytest.approx(episode.goal, abs=0.003)


def test_it_goes_round_a_board_rather_than_swing_into_another_configuration(run):
    arm, start = run.robot, run.robot.target(Goal(position=[0.5, -0.3, 0.15])).point
    target, guide = arm.target(Goal(position=[0.5, 0.35, 0.15]), start), run.make_guide().frozen()
    in_sight = np.isfinite(
        arm.rig.collisions.sweep(0 * target.postures + start, target.postures)[0]
    )
    moves = np.abs(target.postures - start).max(axis=1)
    assert 1.5 * moves[0] < moves[in_sight].min()
    for _ in range(5):
        guide.step(Tick.of(start, target.point, context=target.context, paused=True))
    assert np.abs(guide.plan()[-1] - start).max() <= moves[0] + 0.5


def test_half_a_turn_of_the_wrist_is_no_reason_to_flip_the_shoulder(run):
    arm, start = run.robot, run.robot.target(Goal(position=[0.5, 0.3, 0.12])).point
    target = arm.target(Goal(position=[0.5, -0.3, 0.15], yaw=1), start)
    guide = run.make_guide().frozen()
    for _ in range(5):
        guide.step(Tick.of(start, target.point, context=target.context, paused=True))
    moves = np.abs(guide.plan()[-1] - start)
    assert moves[:3].max() < 1.2 and moves[5] > 2.9


def test_from_elbow_down_the_arm_goes_to_a_low_goal_and_never_home(run):
    arm, policy, guide = run.robot, run.load_policy(), run.load_guide().frozen()
    body, start = arm.make_body(), np.array([-1.1, -0.25, -1.3, -1.0, 1.5, 0])
    body.start(start, np.random.default_rng(0))
    body.begin(target := arm.target(Goal(position=[0.4, -0.4, 0.09]), start))
    for _ in range(arm.episode_steps):
        observation, posture = body.read().observation, body.plant.position
        assert not body.read().collided and np.abs(posture - arm.home).max() > 0.4
        tick = Tick.of(posture, target.point, context=target.context)
        body.step(policy(observation[None], guide.step(tick).waypoint)[0])
        if body.settled():
            break
    assert target.distance(body.plant.position) < 0.003
