"""Runs of a robot with a prior, which works before any training."""

import numpy as np
import pytest

import beag
from beag.run.preparing import plan_run
from beag.training import coach
from beag_core.errors import InputError
from beag_core.yaml_io import dump_yaml

BRIEF = {"evaluation_episodes": 1, "final_episodes": 1, "random_steps": 8, "evaluation_steps": 16}


def arm_task(folder, name, goal, **more):
    task = {"robot": {"name": "ur5e"}, "goals": [goal], "goal_spread": 0} | more
    (path := folder / f"{name}.yaml").write_text(dump_yaml(task))
    return path


@pytest.fixture(scope="module")
def untrained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("untrained")
    task = arm_task(folder, "near", [0.45, 0.1, 0.4])
    return beag.train(task, {"train": BRIEF}, out=folder / "run", steps=0, quiet=True)


def test_a_run_of_no_steps_works_and_so_it_does_in_another_cell(untrained, tmp_path):
    summary = untrained.summary()
    assert (summary["steps"], summary["updates"], summary["strict_success"]) == (0, 0, 1)
    assert summary["planning_ms"] > 0 and summary["control_period"] == untrained.spec.control_period
    crate = {"boxes": [{"center": [-0.5, -0.5, 0.1], "size": [0.2, 0.2, 0.2]}]}
    box = {"low": [0.2, -0.3, 0.2], "high": [0.6, 0.3, 0.6]}
    other = arm_task(tmp_path, "other", [0.4, -0.1, 0.3], world=crate, goal_box=box)
    for unmapped in (False, True):
        assert beag.evaluate(untrained, episodes=1, task=other, unmapped=unmapped)["success"] == 1


def test_a_robot_with_no_prior_is_refused_no_steps():
    with pytest.raises(InputError, match="cannot move untrained"):
        plan_run("ant_u", {"train": {"steps": 0}})


@pytest.mark.parametrize(
    ("results", "kept"),
    [
        ([(0.9, 50), (0.85, 30), (0.9, 50)], 0),
        ([(0.9, 50), (0.9, 45), (0.9, 47)], 16),
        ([(0.5, 50), (0.5, 45), (0.55, 70)], 32),
    ],
)
def test_the_policy_kept_reaches_the_most_goals_and_then_is_the_quickest(
    untrained, tmp_path, monkeypatch, results, kept
):
    goals, scripted = [], iter(results)

    def rates(episodes, robot):
        goals.append(episodes[0].goal)
        rate, steps = next(scripted)
        return {"success": rate, "strict_success": rate, "mean_steps_to_goal": steps}

    monkeypatch.setattr(coach, "rates", rates)
    task = arm_task(tmp_path, "near", [0.45, 0.1, 0.4], goal_spread=0.01, episode_steps=3)
    settings = {"train": BRIEF, "policy": {"updates_per_step": 1}}
    run = beag.train(task, settings, out=tmp_path / "run", steps=32, quiet=True)
    assert run.summary()["kept_steps"] == kept and not np.ptp(goals, axis=0).any()
    tick = run.make_simulation().tick
    actions = [one.load_policy()(tick.observation, tick.goal) for one in (run, untrained)]
    assert np.array_equal(*actions) == (kept == 0)
