import numpy as np
import pytest

from beag_core.episodes import SimSettings
from beag_core.errors import InputError
from beag_core.yaml_io import dump_yaml
from beag_sim.robots import load_robot
from beag_sim.simulation import TrainingSimulation

MAZE = "robot: ant\nworld:\n  maze: |\n    #####\n    #G..#\n    ###.#\n    #S..#\n    #####\n"


def task_file(tmp_path, text):
    (path := tmp_path / "mine.yaml").write_text(text)
    return path


def simulation(robots=3, **settings):
    return TrainingSimulation(
        load_robot("ant_u", {"episode_steps": 12}), SimSettings(**settings), robots, 0
    )


def test_a_bare_task_file_gets_the_built_in_world(tmp_path):
    robot = load_robot(task_file(tmp_path, MAZE.lower().replace("\n", "  \r\n")))
    assert robot.spec == load_robot("ant_u").spec
    assert (robot.task.name, robot.episode_steps) == ("mine", 600)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MAZE.replace("###.#", "###."), "ragged: row 3"),
        (MAZE.replace("S", "."), "exactly one start"),
        (MAZE.replace("G", "X"), "'X'"),
        (MAZE.replace("|", ">"), "one line per row"),
        (MAZE.replace("###.#", "#####"), "walled off"),
        (MAZE + "start: [0, 8]", "start.*inside a wall"),
        (MAZE + "start: [0, 3.9]", "too near a wall"),
        (MAZE + "goals: [[0, 8]]", "goals.*inside a wall"),
        (MAZE + "goals: [[0, 16, 1]]", r"\[x, y\]"),
        (MAZE + "goals: [[.nan, 0]]", "finite"),
        (MAZE + "  cell: 0", "world.cell"),
        (MAZE + "  cell: 1000", "limit of 2,000 m"),
        (MAZE + "  cel: 4", "Did you mean 'cell'"),
        (MAZE.replace("ant", "antt"), "Did you mean 'ant'"),
        (MAZE.replace("ant", "{name: ant, torque: 150}"), "unknown key 'torque'"),
        ("robot: ant\nworld:\n  maze: |\n" + "    S.\n" * 65, "limit of 64"),
        (
            "robot: reacher3d\nworld: {boxes: [{size: [1, 1, 1]}]}\ngoals: [[0, 0, 0]]",
            "inside a wall",
        ),
    ],
    ids=range(17),
)
def test_a_bad_task_is_refused_with_its_file_and_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=f"mine.yaml.*{message}"):
        load_robot(task_file(tmp_path, text))


def test_unlisted_goals_are_drawn_from_what_can_be_reached(tmp_path):
    robot = load_robot(task_file(tmp_path, MAZE.replace("#G..#", "#.#.#")))
    body, rng = robot.make_body(), np.random.default_rng(0)
    cells = {tuple(np.rint(body.reset(rng, "task") / 8).tolist()) for _ in range(200)}
    assert cells == {(0, 0), (1, 0), (2, 0), (2, 1), (2, 2)}


def test_an_episode_shows_its_last_observation_and_then_restarts():
    sim = simulation()
    ticks = [sim.step(np.zeros((3, 8))) for _ in range(14)]
    assert [bool(tick.truncated[0]) for tick in ticks] == [False] * 11 + [True, False, False]
    assert [tick.episode[0] for tick in ticks] == [0] * 12 + [1, 1]


@pytest.mark.parametrize("ends", [True, False])
def test_a_flip_is_reported_and_ends_training_episodes_only_if_asked(ends):
    sim = simulation(end_when_disabled=ends)
    sim.bodies[1].data.qpos[3:7] = (0, 1, 0, 0)
    tick = sim.step(np.zeros((3, 8)))
    assert tick.disabled.tolist() == [False, True, False]
    assert tick.terminated.tolist() == [False, ends, False]


def test_a_blown_up_step_starts_a_new_episode(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # MuJoCo logs the warning to a file
    sim = simulation()
    sim.bodies[2].data.qvel[:] = 1e12
    tick = sim.step(np.zeros((3, 8)))
    assert tick.episode.tolist() == [0, 0, 1]
    assert sim.stats()["training_unstable_episodes"] == 1
    assert sim.step(np.zeros((3, 8))).episode.tolist() == [0, 0, 1]


def test_threads_and_a_restore_change_nothing():
    actions = np.random.default_rng(0).uniform(-30, 30, (30, 3, 8))
    plain, restored = simulation(goals="random"), simulation(goals="random")
    restored.threads = 3
    for action in actions[:8]:
        plain.step(action)
    restored.restore(plain.state())
    for action in actions[8:]:
        one, other = plain.step(action), restored.step(action)
        assert np.array_equal(one.observation, other.observation)
        assert np.array_equal(one.goal, other.goal)


@pytest.mark.parametrize(
    ("robot", "actions"), [({"kind": "base"}, 2), ({"kind": "arm", "name": "ur5e"}, 6)]
)
def test_a_task_may_name_each_kind_that_a_wrong_one_suggests(tmp_path, robot, actions):
    box = {"goal_box": {"low": [-2, -2], "high": [2, 2]}} if robot["kind"] == "base" else {}
    path = task_file(tmp_path, dump_yaml({"robot": robot} | box))
    assert load_robot(path).spec.action_size == actions
    with pytest.raises(InputError, match=f"Did you mean '{robot['kind']}'"):
        load_robot(path, {"robot": {"kind": robot["kind"] + "s"}})
