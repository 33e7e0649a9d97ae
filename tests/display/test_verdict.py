"""The verdict names the true cause, and the terminal and the report agree on it."""

import html
import os
import shlex
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from beag.cli import make_app
from beag.cli.evaluate import evaluate
from beag.cli.report import report
from beag.evaluation import Evaluator, figures
from beag.run import Run
from beag.run.config import user_settings
from beag.run.preparing import plan_run, prepare_run
from beag.training.team import LocalTeam
from beag.training.train import train_run
from beag.views.verdict import verdict
from beag_core.parts import Guide
from beag_core.tick import Guidance, Progress
from beag_sim.robots import load_robot

FLOOR = """
robot: diff_drive
goal_box: {low: [-1, -1], high: [3, 1]}
start: [0, 0, 0]
goals: [[2, 0]]
episode_steps: 150
"""


def said_everywhere(run, printed):
    """The verdict, once it is known to close the terminal's words and to open the report."""
    said, page = verdict(run), html.unescape((run.path / "report.html").read_text())
    assert printed.rstrip().endswith(said.text())
    opening = page[page.index("</h1>") : page.index("<h2>")]
    assert all(words in opening for words in (said.headline, *said.reasons, *said.commands))
    return said


@pytest.fixture(scope="module")
def base_run(tmp_path_factory):
    (task := tmp_path_factory.mktemp("base") / "floor.yaml").write_text(FLOOR)
    asked = user_settings(None, ["train.final_episodes=2"], steps=0)
    train_run(run := prepare_run(task, asked, task.with_name("run")), quiet=True)
    return run


def across_a_wall(run, height, mapped):
    """The figures of one episode to a goal behind a wall that spans the floor."""
    wall = {"center": [1, 0, height / 2], "size": [0.2, 4, height]}
    walled = load_robot(run.task_file(), {"world": {"boxes": [wall]}, "goals": []})
    guide = run.make_guide(robot=walled, mapped=mapped)
    beyond = [run.robot.target_at(np.array([2.0, 0]))]
    episodes = Evaluator(walled, run.load_policy(), guide, 0, "test").episodes(1, beyond)
    return figures(episodes, walled)


def test_an_ant_that_cannot_walk_is_not_called_blocked(ant_run, capsys):
    train_run(ant_run)
    said = said_everywhere(ant_run, printed := capsys.readouterr().out)
    assert said.headline == "It fails: the robot reached 0 of 2 goals." and not said.works
    assert "does not follow its waypoints" in said.reasons[0] and "blocked" not in printed
    [(*_, config, _, assignment)] = map(shlex.split, said.commands)
    _, longer = plan_run(None, user_settings(Path(config), [assignment]))
    assert (longer.task, longer.train.steps) == ("ant_u", None)


def test_a_longer_training_is_longer_and_keeps_what_was_learned_before(ant_run, tmp_path):
    asked = user_settings(
        None, ["train.max_steps=400"], steps=800, initial_policy=str(ant_run.path)
    )
    run = prepare_run("ant_u", asked, tmp_path)
    [command] = verdict(run, ant_run.summary()).commands
    assert command.endswith(
        f"--policy {run.path} --set train.steps=null --set train.max_steps=1600"
    )


def test_no_command_is_offered_that_would_show_another_world(ant_run, capsys):
    evaluate(ant_run.path, episodes=1, assignments=["task.episode_steps=5"])
    assert "It fails" in (printed := capsys.readouterr().out) and "Next:" not in printed


def test_a_base_that_drives_well_and_has_no_route_is_told_apart(base_run, capsys):
    train_run(base_run)
    assert said_everywhere(base_run, capsys.readouterr().out).works
    said = verdict(base_run, across_a_wall(base_run, height=1, mapped=True))
    assert "The planner has no route" in said.reasons[0] and "planner.interval" in said.commands[1]


def test_a_base_that_runs_out_of_time_is_offered_more(base_run):
    said = verdict(base_run, base_run.summary() | {"failures": {"timed out": 2}})
    *_, config, _, assignment = shlex.split(said.commands[1])
    robot, again = plan_run(None, user_settings(Path(config), [assignment]))
    assert (robot.episode_steps, again.train.steps) == (300, 0)


@pytest.mark.parametrize(("waypoint", "cause"), [([8, 0], "did not follow"), ([0, 8], "no path")])
def test_the_policy_is_blamed_only_where_the_way_is_free(waypoint, cause):
    """The second waypoint is in a wall, where standing still proves nothing."""

    class Despairing(Guide):
        def step(self, tick):
            return Guidance(np.array([waypoint], float), np.array([Progress.UNREACHABLE]))

    robot = load_robot("ant_u", {"episode_steps": 60})
    [episode] = Evaluator(robot, lambda *_: np.zeros((1, 8)), Despairing(), 0, "test").episodes(1)
    assert episode.failure == cause


def test_a_collision_is_reported_first_however_rare(base_run, tmp_path, capsys):
    run = Run(shutil.copytree(base_run.path, tmp_path / "run"))
    under_the_scanner = across_a_wall(run, height=0.05, mapped=False)
    run.save_summary(run.summary() | under_the_scanner)
    report([run.path])
    said = said_everywhere(run, capsys.readouterr().out.partition("Wrote")[0])
    assert said.headline == "It collides: the robot reached 0 of 1 goals."
    assert '<td data-label="collisions">1</td>' in (run.path / "report.html").read_text()
    rare = verdict(
        run, run.summary() | {"episodes": 100, "failures": {"blocked": 5, "collided": 1}}
    )
    assert rare.reasons[0] == "In 1 of 100: The robot touched an obstacle or itself."
    assert not rare.works


def test_ctrl_c_leaves_a_report_with_coverage_and_a_command_that_goes_on(tmp_path, capsys):
    class Interrupted(LocalTeam):
        def advance(self, tick):
            if tick > 10:
                os.kill(os.getpid(), signal.SIGINT)
            return super().advance(tick)

    settings = ["task.episode_steps=2", 'task.world.maze="####\\n#SG#\\n####"', "sim.goals=random"]
    settings += ["train.evaluation_steps=80", "train.evaluation_episodes=1"]
    asked = user_settings(None, [*settings, "train.final_episodes=1"], steps=240)
    run = prepare_run("ant_u", asked, tmp_path / "my run")
    train_run(run, lambda: Interrupted(run))
    said = said_everywhere(run, capsys.readouterr().out)
    assert said.headline.startswith("Stopped at") and "At 80 steps" in said.reasons[0]
    assert said.reasons[0].endswith(" of 1 episode.")

    outcome = CliRunner().invoke(make_app(), shlex.split(said.commands[0])[1:])
    said, summary = said_everywhere(run, outcome.output), run.summary()
    assert said.reasons[-1].endswith(f"it reached {summary['strict_coverage']:.0%}.")
    assert summary["coverage_episodes"] == 20 and said.reasons[-1].startswith("Of 20 goals")
    cell = f'<td data-label="strict coverage">{summary["strict_coverage"]:.2f}</td>'
    assert cell in (run.path / "report.html").read_text()


def test_a_cause_from_the_older_rule_is_not_passed_on(ant_run):
    older = {"episodes": 2, "collisions": None, "failures": {"blocked": 2}}
    said = verdict(ant_run, older)
    assert "older beag" in said.reasons[0] and said.commands == [f"beag eval {ant_run.path}"]
