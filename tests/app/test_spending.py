"""How many episodes a training spends, and what it says of the time left."""

import threading

import numpy as np
import pytest

from beag.evaluation import Moment
from beag.run.config import user_settings
from beag.run.preparing import plan_run, prepare_run
from beag.training.coach import Coach
from beag.training.forecast import Forecast, Position
from beag.training.judge import Judge
from beag.training.progress import describe_progress
from beag.training.team import LocalTeam
from beag_core.schedule import Schedule


def row(steps, rate, arrival=400):
    rates = {"success": rate, "strict_success": rate}
    return {"steps": steps, "mean_steps_to_goal": arrival if rate else None, **rates}


def trained(tmp_path, goal, *settings):
    """An ant that cannot walk, and a goal that is either under it or out of reach."""
    task = tmp_path / "task.yaml"
    task.write_text(
        f"robot: ant\ngoal_box: {{low: [-9, -9], high: [9, 9]}}\ngoals: [{goal}]\nepisode_steps: 8"
    )
    brief = ["train.evaluation_steps=16", "train.max_steps=64", *settings]
    run, shown = prepare_run(task, user_settings(None, brief), tmp_path / "run"), []
    summary = Coach(run, shown.append, threading.Event()).train(lambda: LocalTeam(run))
    return run, summary, shown


def test_a_hopeless_policy_gets_few_episodes(tmp_path):
    run, summary, shown = trained(tmp_path, [8, 8])
    assert [each["episodes"] for each in run.metrics()] == [3, 3, 3, 3]
    assert (summary["episodes"], summary["success"]) == (3, 0)
    assert "success 0% (strict 0%) of 3 | " in describe_progress(shown[-1])

    paths = (run.path / "episodes.npz").read_bytes()
    (run.path / "summary.json").unlink()  # as if it had been killed after its last checkpoint
    resumed = Coach(run, shown.append, threading.Event()).train(lambda: LocalTeam(run))
    assert resumed["failures"] == summary["failures"]
    assert (run.path / "episodes.npz").read_bytes() == paths


def test_only_the_evaluation_that_stops_a_run_gets_all_its_episodes(tmp_path):
    run, summary, _ = trained(tmp_path, [0, 0], "train.recheck_steps=8")
    assert [(each["steps"], each["episodes"]) for each in run.metrics()] == [(16, 10), (24, 20)]
    assert (summary["episodes"], summary["success"]) == (20, 1)


@pytest.mark.parametrize(
    ("schedule", "rates", "expected"),
    [
        (Schedule(), [], False),
        (Schedule(), [0, 1], True),
        (Schedule(), [1, 0.9], False),
        (Schedule(stop_streak=3), [0, 1], False),
        (Schedule(stop_streak=3), [1, 1], True),
        (Schedule(steps=50_000), [0, 1], False),
    ],
)
def test_an_evaluation_confirms_only_if_it_can_end_the_run(schedule, rates, expected):
    rows = [row(5_000 * number, rate) for number, rate in enumerate(rates, 1)]
    assert Judge(schedule, 600, False).awaits_confirmation(rows) == expected


def test_the_final_episodes_are_whole_and_as_many_as_asked(tmp_path):
    run, summary, _ = trained(tmp_path, [0, 0], "train.final_episodes=2")
    assert run.config.train.end_on_arrival and summary["episodes"] == 2
    evaluator = run.evaluator()
    assert [len(episode.path) for episode in evaluator.episodes(2)] == [9, 9]
    evaluator.end_on_arrival = True
    assert [len(episode.path) for episode in evaluator.episodes(2)] == [2, 2]
    stored = np.load(run.path / "episodes.npz")
    assert (9, 2) in [stored[name].shape for name in stored.files]


@pytest.mark.parametrize(
    ("task", "first", "final"),
    [("ant_u", 5_000, 20), ("ant_pi", 10_000, 12), ("ant_complex", 15_000, 10)],
)
def test_long_episodes_are_evaluated_later_and_fewer(task, first, final):
    robot, config = plan_run(task, {})
    assert config.train.next_evaluation(0) * config.train.robots == first
    assert Judge(config.train, robot.episode_steps, False).final_episodes == final


@pytest.mark.parametrize(
    ("episode_steps", "steps", "solved_at"),
    [
        (100, None, 5_000),
        (600, None, 5_000),
        (600, None, 10_000),
        (600, None, 30_000),
        (2_000, None, 20_000),
        (40_000, 7_000, 10**9),
    ],
)
def test_the_time_left_is_within_a_factor_of_two(episode_steps, steps, solved_at):
    """On a made-up machine, where ticks and robots cost in another ratio than the forecast's."""
    schedule = Schedule(steps=steps)
    judge, rows, said = Judge(schedule, episode_steps, False), [], []
    forecast, tick, clock = Forecast(judge, 0, 0), 0, 0.0

    def say():
        said.append((clock, forecast.seconds_left(Position(tick, tick * 2.5e-3, rows))))

    def evaluate(count):
        nonlocal clock
        for step in range(episode_steps):
            clock += (seconds := 2e-4 + 1e-4 * count)
            forecast.count(Moment(*[None] * 5, np.ones(count, bool)), seconds)
            if step % (episode_steps // 10) == 0:
                say()
        forecast.evaluation_ended()

    while not judge.is_done(rows):
        for tick in range(tick + 1, schedule.next_evaluation(tick) + 1):  # noqa: B020, B007
            clock += 2.5e-3
            say()
        rows_then = [*rows, row(8 * tick, int(8 * tick >= solved_at))]
        evaluate(20 if judge.stops_by_rule(rows_then) else 10 if rows_then[-1]["success"] else 3)
        rows = rows_then
    if not judge.is_hopeless(rows):
        evaluate(judge.final_episodes)
    end = clock + 1
    ratios = [left / (end - at) for at, left in said if at > end / 5]
    assert min(ratios) > 0.5 and max(ratios) < 2


def test_no_time_left_is_guessed_from_the_first_few_ticks():
    forecast = Forecast(Judge(Schedule(steps=8_000), 600, False), 0, 0)
    assert forecast.seconds_left(Position(5, 0.03, [])) is None
    assert forecast.seconds_left(Position(200, 0.3, [])) > 800 * 1.5e-3
