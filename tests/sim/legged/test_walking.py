"""The gait, as a run's policy.onnx carries it out."""

import json
from ctypes.util import find_library

import mujoco
import numpy as np
import onnx
import pytest
from PIL import Image, ImageSequence
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

import beag
from beag.cli import make_app
from beag.training.team import LocalTeam
from beag_core.errors import InputError
from beag_sim.envs import GoalEnv
from beag_sim.robots import load_robot


@pytest.fixture(scope="module")
def untrained(dog_task):
    task = dog_task()
    settings = {"train": {"final_episodes": 2}}
    return beag.train(task, settings, out=task.parent / "run", steps=0, quiet=True)


def evaluate(run, *options):
    result = CliRunner().invoke(make_app(), ["eval", str(run.path), "--json", *options])
    return json.loads(result.stdout) if result.exit_code == 0 else result.exception


def test_it_turns_walks_forwards_and_stands_still_at_its_goal(untrained, tmp_path):
    record = tmp_path / "walk.npz"
    figures = evaluate(untrained, "--episodes", "1", "--record", str(record))
    qpos, qvel = (np.load(record)[name] for name in ("qpos", "qvel"))
    assert figures["success"] == 1 and np.linalg.norm(qpos[-1, :2] - [-1.5, 1.5]) < 0.28
    assert np.abs(qvel[-10:, :2]).max() < 0.05
    turns = Rotation.from_quat(qpos[:, [4, 5, 6, 3]])
    tilts = np.degrees(np.arccos(turns.apply([0, 0, 1])[:, 2]))
    assert figures["gait"]["tilt_deg"] == pytest.approx(tilts.mean(), abs=0.1)
    assert figures["gait"]["max_tilt_deg"] == pytest.approx(tilts.max(), abs=0.1)
    assert tilts.max() < 5
    forwards = turns.inv().apply(qvel[:, :3])[:, 0]
    assert np.quantile(forwards, 0.8) > 0.4 * np.sqrt(9.81 * 0.28)
    model, touching = untrained.robot.model, set()
    data = mujoco.MjData(model)
    for data.qpos in qpos:
        mujoco.mj_forward(model, data)
        touching |= {model.geom(geom).name[3:] for geom in data.contact.geom[:, 1]}
    assert touching == {"foot#0"} and figures["gait"]["floor_touches"] == 0


@pytest.mark.parametrize(
    ("conditions", "success"),
    [
        ("{mass: 1.2, friction: 0.4, delay: 0.02, timestep: 0.002}", 1),
        ("{push: 0.5, push_interval: 2, bumps: 0.1}", 1),
        ("{push: 4, push_interval: 0.5}", 0),
    ],
)
def test_harder_conditions(untrained, conditions, success):
    figures = evaluate(untrained, "--episodes", "2", "--set", f"task.robot.conditions={conditions}")
    assert figures["success"] == success and figures["gait"] != untrained.summary()["gait"]
    assert figures["failures"] == ({} if success else {"flipped": 2})


@pytest.mark.skipif(not find_library("OSMesa"), reason="libosmesa6 is not installed")
def test_a_video_shows_the_legs_from_close_by(untrained, tmp_path):
    video = tmp_path / "walk.gif"
    evaluate(untrained, "--episodes", "1", "--set", "task.episode_steps=6", "--video", str(video))
    with Image.open(video) as gif:
        frames = [np.asarray(one.convert("RGB"), int) for one in ImageSequence.Iterator(gif)]
    corners = np.array(frames)[:, -140:, -140:]
    robot = corners[..., 2] > corners[..., 0] + 25  # it is blue
    assert robot[0].sum() > 1_000 and (robot[0] != robot[-1]).sum() > 100


def test_an_evaluation_changes_only_the_task(untrained):
    assert isinstance(evaluate(untrained, "--set", "policy.discount=0.5"), InputError)


def test_the_policy_names_its_gains_and_keeps_to_the_joints_limits(untrained):
    metadata = {
        part.key: part.value for part in onnx.load(untrained.path / "policy.onnx").metadata_props
    }
    servo = untrained.robot.model.actuator
    assert float(metadata["stiffness"]) == servo(0).gainprm[0]
    assert float(metadata["damping"]) == servo(12).gainprm[0]
    wild = np.random.default_rng(0).normal(0, 3, (500, untrained.spec.observation_size))
    assert np.abs(untrained.load_policy()(wild, np.zeros((500, 2)))).max() <= 2.6 + 1e-6


def test_training_goes_on_from_a_checkpoint_as_if_never_stopped(untrained, tmp_path):
    first, second = LocalTeam(untrained), LocalTeam(untrained)
    first.advance(20)
    first.order("save", tmp_path)
    second.order("restore", tmp_path)
    for team in (first, second):
        team.advance(40)
    assert first.learner.td3.updates > 0 and first.learner.export() == second.learner.export()


@pytest.mark.parametrize("goals", [[[1, 0]], [[1, 0], [0, 1]]])
def test_no_listed_goal_in_a_row_is_where_it_stands(dog_task, goals):
    task = {"goal_box": {"low": [-3, -3], "high": [3, 3]}, "start": [0, 0, 0], "goals": goals}
    body, rng = load_robot(dog_task(task=task)).make_body(True), np.random.default_rng(0)
    goal = body.reset(rng, "task")
    for _ in range(6):
        body.data.qpos[:2] = goal
        goal = body.next_goal(rng)
        assert np.linalg.norm(goal - body.data.qpos[:2]) >= 1


def test_a_user_may_move_the_floor_of_an_environment_in_mid_episode(dog_task):
    env = GoalEnv(dog_task())
    env.reset(seed=0)
    floor = env.body.model.geom("floor")
    floor.sameframe[0], floor.pos[2] = 0, -1
    for _ in range(50):
        env.step(np.zeros(env.action_space.shape))
    assert env.body.data.qpos[2] < -0.5
