import io
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from beag.evaluation import Evaluator, figures
from beag_core.episodes import SimSettings
from beag_core.errors import InputError
from beag_core.storage import read_state, write_state
from beag_core.yaml_io import dump_yaml
from beag_planner import Planner, PlannerSettings
from beag_sim.robots import load_robot
from beag_sim.simulation import TrainingSimulation

EXAMPLE = Path(__file__).parents[2] / "examples" / "own_environment.yaml"


class Slider(gymnasium.Env):
    """Moves by its action less 1, from the origin to a goal at x = 5. Falls off at x = -3."""

    metadata = {"render_modes": []}

    def __init__(self, ending="terminate", dense=False, noisy=False, axes=2):
        self.ending, self.dense, self.noisy = ending, dense, noisy
        box = spaces.Box(-np.inf, np.inf, (axes,), float)
        self.observation_space = spaces.Dict(observation=box, achieved_goal=box, desired_goal=box)
        self.action_space = spaces.Box(0, 2, (axes,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position, self.goal = np.zeros(2), np.array([5.0, 0])
        return self.observe(), {}

    def step(self, action):
        self.position = self.position + action - 1 + self.noisy * np.random.default_rng().random()
        there = np.linalg.norm(self.position - self.goal) <= 0.7
        if there and self.ending == "new goal":
            self.goal = -self.goal
        ended = self.position[0] <= -3 or (there and self.ending == "terminate")
        return self.observe(), 0.0, bool(ended), False, {"is_success": there}

    def compute_reward(self, position, goal, info):
        distance = np.linalg.norm(position - goal)
        return -distance if self.dense else -float(distance > 0.7)

    def observe(self):
        return {
            "observation": self.position.copy(),
            "achieved_goal": self.position.copy(),
            "desired_goal": self.goal.copy(),
        }


gymnasium.register("TestSlider-v0", Slider, max_episode_steps=10)
gymnasium.register("TestEndless-v0", Slider)


@pytest.fixture
def make(tmp_path):
    def make(task=None, **options):
        robot = {"gym": "TestSlider-v0", "bounds": [[-6, -6], [6, 6]]} | options
        (tmp_path / "task.yaml").write_text(dump_yaml({"robot": robot} | (task or {})))
        return load_robot(tmp_path / "task.yaml")

    return make


def evaluate(robot, action):
    spec = robot.spec
    guide = Planner(spec.goal_low, spec.goal_high, spec.goal_radius, PlannerSettings(graph="none"))
    evaluator = Evaluator(robot, lambda seen, _: np.tile(action, (len(seen), 1)), guide, 0, "test")
    return evaluator.episodes(2)


def through_a_file(state):
    file = io.BytesIO()
    write_state(file, "sim", state)
    return read_state(io.BytesIO(file.getvalue()), "sim", "memory")


def test_the_spec_is_read_from_the_environment(make):
    robot = make()
    assert (robot.spec.goal_radius, robot.episode_steps) == (0.7, 10)
    assert robot.spec.action_scale == [1, 1]
    assert robot.spec.features.terms[0].scale == [0, 0]  # it only repeats the position
    assert make({"episode_steps": 25}, gym="TestEndless-v0").episode_steps == 25


@pytest.mark.parametrize(
    ("ending", "success", "length"), [("terminate", 1, 6), ("new goal", 1, 6), ("never", 0, 11)]
)
def test_evaluation_keeps_the_environments_ends_and_verdict(make, ending, success, length):
    robot = make(arguments={"ending": ending})
    episodes = evaluate(robot, [1.0, 0])
    result = figures(episodes, robot)
    assert (result["success"], result["strict_success"]) == (success, 1)
    assert len(episodes[0].path) == length


@pytest.mark.parametrize(
    ("speed", "steps", "badly"), [(1, 5, False), (-1, 3, True), (0, 10, False)]
)
def test_only_a_failure_ends_a_training_episode_badly(make, speed, steps, badly):
    simulation = TrainingSimulation(make(), SimSettings(end_when_disabled=False), 1, 0)
    ticks = [simulation.step(np.array([[speed, 0.0]])) for _ in range(steps + 1)]
    assert [tick.episode[0] for tick in ticks] == [0] * steps + [1]
    assert (ticks[-2].terminated[0], ticks[-2].truncated[0]) == (badly, not badly)


@pytest.mark.parametrize(
    ("task", "options", "cause"),
    [
        ({}, {"gym": "TestSlidr-v0"}, "Did you mean: `TestSlider`"),
        ({}, {"gym": "no_such_module:Thing-v0"}, "No module named 'no_such_module'"),
        ({}, {"gym": "gone.py:Thing-v0"}, "gone.py: No such file"),
        ({}, {"gym": "Pendulum-v1"}, "not a goal environment"),
        ({}, {"gym": "TestEndless-v0"}, "episode_steps: needed"),
        ({}, {"arguments": {"axes": 7}}, "plans in 2 or 3"),
        ({}, {"arguments": {"dense": True}}, "goal_radius: needed"),
        ({}, {"arguments": {"colour": 1}}, "colour"),
        ({}, {"bounds": [[0, 0, 0], [6, 6, 6]]}, "have 2 axes"),
        ({}, {"bounds": [[-1, -1], [1, 1]]}, r"leave out the goal \[5.0, 0.0\]"),
        ({}, {"bounds": [[1, 1], [0, 0]]}, "low must be below high"),
        ({"goals": [[1, 1]]}, {}, "goals: an environment has its own"),
    ],
)
def test_unusable_environments_are_refused_with_the_cause(make, task, options, cause):
    with pytest.raises(InputError, match=cause):
        make(task, **options)


def assert_resumes_exactly(robot, steps):
    scale = np.array(robot.spec.action_scale)
    actions = np.random.default_rng(0).uniform(-scale, scale, (steps + 10, 1, len(scale)))
    first, second = (TrainingSimulation(robot, SimSettings(), 1, seed) for seed in (0, 1))
    for action in actions[:steps]:
        first.step(action)
    second.restore(through_a_file(first.state()))
    for action in actions[steps:]:
        one, other = first.step(action), second.step(action)
        assert np.array_equal(one.observation, other.observation)
        assert np.array_equal(one.goal, other.goal)


@pytest.mark.parametrize("steps", [0, 295, 300, 320])
def test_resume_is_exact(steps):
    assert_resumes_exactly(load_robot(EXAMPLE), steps)


def test_an_environment_that_does_not_repeat_itself_says_so_and_starts_over(make, capsys):
    simulation = TrainingSimulation(make(arguments={"noisy": True}), SimSettings(), 1, 0)
    simulation.step(np.zeros((1, 2)))
    simulation.restore(simulation.state())
    assert "not exact" in capsys.readouterr().err
    assert simulation.step(np.zeros((1, 2))).episode[0] == 1


@pytest.mark.parametrize(
    ("name", "bounds", "radius"),
    [
        ("PointMaze_Large-v3", [[-6, -4.5], [6, 4.5]], 0.45),
        ("FetchReach-v4", [[1.15, 0.55, 0.35], [1.55, 0.95, 0.75]], 0.05),
    ],
)
def test_gymnasium_robotics(make, name, bounds, radius):
    pytest.importorskip("gymnasium_robotics")
    robot = make(gym=name, bounds=bounds)
    assert robot.spec.goal_radius == radius
    assert_resumes_exactly(robot, 60)
