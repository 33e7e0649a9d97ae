"""An ant skips the search for far walls, and must move exactly as if it had not."""

import mujoco
import numpy as np
import pytest

from beag_sim.envs import GoalEnv
from beag_sim.robots import load_robot
from beag_sim.robots.ant import OUTSTRETCHED_RADIUS, SUBSTEPS

TURNED_BOX = {"world": {"boxes": [{"center": [2, 2, 1], "size": [4, 0.2, 2], "rpy": [0, 0, 2.4]}]}}
POSTS = {"world": {"maze": "\n".join(["S" + "." * 19, *["#." * 10, "." * 20] * 10]), "cell": 3}}


@pytest.mark.parametrize(
    ("task", "changes", "start", "speed"),
    [
        ("ant_u", TURNED_BOX, (-0.5, -0.5), 4),
        ("ant_bottleneck", None, (-0.5, -0.5), 4),
        ("ant_u", POSTS, (9, -12), 4),  # by the corner of four tiles
        ("ant_u", POSTS, (33, -36), 30),
    ],
)
def test_every_bit_agrees_with_the_whole_model_as_it_is_thrown_at_walls(
    task, changes, start, speed
):
    ant, rng = load_robot(task, changes), np.random.default_rng(0)
    body, whole = ant.make_body(), mujoco.MjData(ant.model)
    skipped = touched = 0
    for _ in range(30):
        body.reset(rng, "task")
        body.data.qpos[:2] += start
        mujoco.mj_resetData(ant.model, whole)
        whole.qpos, whole.qvel = body.data.qpos, body.data.qvel
        push = rng.normal(0, speed, 2)
        for torque in rng.uniform(-30, 30, (25, 8)):
            body.data.qvel[:2] = whole.qvel[:2] = push
            body.step(torque)
            whole.ctrl = torque
            mujoco.mj_step(ant.model, whole, SUBSTEPS)
            assert np.array_equal(body.read().observation, [*whole.qpos, *whole.qvel])
            skipped += body.model.ngeom < ant.model.ngeom
            touched += any(0 not in pair for pair in whole.contact.geom.tolist())
    assert skipped > 50 and touched > 50


def test_no_posture_reaches_past_the_outstretched_radius():
    ant, rng = load_robot("ant_u"), np.random.default_rng(0)
    model, data = ant.walls.bare, mujoco.MjData(ant.walls.bare)
    for angles in [np.zeros(8), *rng.uniform(-np.pi, np.pi, (100, 8))]:
        data.qpos[7:] = angles
        mujoco.mj_kinematics(model, data)
        centres = np.linalg.norm(data.geom_xpos[1:] - data.qpos[:3], axis=1)
        assert (centres + model.geom_rbound[1:] + 0.02).max() < OUTSTRETCHED_RADIUS


def test_a_blow_up_is_remembered_whichever_model_it_happened_in(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # MuJoCo writes a log there
    body = load_robot("ant_u").make_body()
    body.reset(np.random.default_rng(0), "task")
    body.data.qpos[0] = -3  # beside a wall, from where the blow-up puts it back in the open
    body.step(np.zeros(8))
    body.data.qvel[7] = np.inf
    for _ in range(3):
        body.step(np.zeros(8))
    assert body.unstable()
    body.reset(np.random.default_rng(0), "task")
    body.step(np.zeros(8))
    assert not body.unstable()


@pytest.mark.parametrize("holder", ["script", "environment", "own class"])
def test_a_users_change_to_the_model_holds_in_the_open(holder, tmp_path):
    (tmp_path / "own.py").write_text("from beag_sim.robots import ant\nclass Own(ant.Ant): ...")
    if holder == "environment":
        env = GoalEnv("ant_u")
        ant, body = env.robot, env.body
    elif holder == "own class":
        ant = load_robot("ant_u", {"robot": {"class": f"{tmp_path}/own.py:Own", "name": "ant"}})
        body = ant.make_body()
    else:
        ant, body = load_robot("ant_u"), None
    ant.model.opt.gravity = 0
    body = body or ant.make_body()
    body.data.qpos[2] = 5
    for _ in range(5):
        body.step(np.zeros(8))
    assert body.data.qpos[2] > 4.5
