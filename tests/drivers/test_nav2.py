"""Nav2's actions, with real messages; and the tours behind them, against the owner alone."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from beag import train
from beag_core.goal_owner import GoalOwner
from beag_core.goals import Goal, Target
from beag_ros.nav2.tour import Tour
from tests.drivers.conftest import RING
from tests.drivers.session import LENIENT, PATIENCE, beag
from tests.interfaces.build import built

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def ring_run(tmp_path_factory):
    """Its untrained policy steers."""
    (task := tmp_path_factory.mktemp("ring") / "ring.yaml").write_text(RING)
    few = {"train": {"final_episodes": 1, "evaluation_episodes": 1}}
    return train(task, few, out=task.parent / "run", steps=0, quiet=True)


@pytest.mark.parametrize(
    ("release", "name", "arguments"),
    [
        ("jazzy", "deploy", {"driver": "sim", "speed": 1, **LENIENT}),
        ("kilted", "sim_run", {"first_goal": False, "speed": 2}),
    ],
)
def test_a_client_of_nav2_works_unchanged(launch, ring_run, monkeypatch, release, name, arguments):
    folders = [ROOT, built(release), built("tf"), os.environ.get("PYTHONPATH", ROOT)]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, folders)))
    namespace = f"/beag_sim_{release}"
    launched = launch(name, run=ring_run.path, namespace=namespace, **arguments)
    command = [sys.executable, "-m", "tests.drivers.nav2_client", namespace]
    client = subprocess.run(command, capture_output=True, text=True)
    assert client.returncode == 0, client.stderr + launched.output
    launched.until_printed("the client that sent it went silent")
    if name == "deploy":  # which must not take beag's own actions for Nav2's navigator
        code, said = beag("check", ring_run.path, "--namespace", namespace, "--timeout", PATIENCE)
        assert code == 0, said
    assert launched.ctrl_c() == 0
    assert "actions are off" not in launched.output


def tour_of(count, style="stopping", **more):
    owner = GoalOwner()
    return owner, Tour(owner, [Goal(position=[x, 0], yaw=1) for x in range(count)], style, **more)


def drive(owner, tour, ending):
    owner.accept(tour.leg, Target(np.zeros(2)))
    owner.end(tour.leg, ending, "")


def test_waypoints_are_looped_from_the_first_asked_for():
    (owner, tour), visited = tour_of(3, first=1, loops=1), []
    while not tour.ending:
        visited.append(tour.leg.goal.position[0])
        drive(owner, tour, "unreachable" if tour.index == 0 else "arrived")
        tour.advance()
    assert (visited, tour.ending, list(tour.missed)) == ([1, 2, 0, 1, 2], "succeeded", [0])


def test_a_tour_that_reaches_nothing_fails_without_looping():
    owner, tour = tour_of(2, loops=10**9)
    for _ in range(2):
        drive(owner, tour, "unreachable")
        tour.advance()
    assert (tour.ending, list(tour.missed)) == ("failed", [0, 1])


def test_poses_on_the_way_are_passed_at_any_heading_and_one_failure_ends_all():
    owner, tour = tour_of(3, "through")
    owner.accept(passed := tour.leg, Target(np.zeros(2)))
    for passed.distance in (0.5, 0.3):
        assert tour.leg is passed
        tour.advance()
    assert (passed.goal.yaw, owner.moving, tour.index) == (None, passed, 1)
    drive(owner, tour, "unreachable")
    tour.advance()
    assert (tour.ending, owner.moving, owner.checking) == ("failed", None, [])


@pytest.mark.parametrize("meanwhile", ["stop", "goal"])
def test_no_further_leg_follows_what_came_as_one_ended(meanwhile):
    owner, tour = tour_of(2)
    drive(owner, tour, "arrived")
    theirs = [owner.submit(Goal(position=[5, 5]))] if meanwhile == "goal" else []
    if meanwhile == "stop":
        owner.disarm("paused", "stopped")
    tour.advance()
    assert (tour.ending, owner.checking) == ("failed", theirs)
