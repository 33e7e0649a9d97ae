"""The evaluator, on a robot so simple that every figure can be worked out by hand."""

import time

import numpy as np
import pytest

from beag.evaluation import Evaluator, figures
from beag_core.parts import Guide
from beag_core.spec import FeatureSpec, RobotSpec
from beag_core.tick import Guidance, Progress
from beag_sim.robots.base import Body, Reading, Robot


class Counter(Body):
    """Starts at the origin, with a goal 3 m along x, and touches something at `touches_at`."""

    def __init__(self, touches_at):
        self.touches_at = touches_at

    def reset(self, rng, goals):
        self.place = np.zeros(2)
        return self.next_goal(rng)

    def next_goal(self, rng):
        return self.place + np.array([3, 0])

    def step(self, action):
        self.place = self.place + action

    def read(self):
        return Reading(self.place, collided=self.place[0] == self.touches_at)

    def success(self, distances, strict):
        return distances[-1] < 1

    state = restore = None


class Counting(Robot):
    counts_collisions = stops_at_goal = True
    episode_steps, touches_at = 10, None
    spec = RobotSpec(
        name="counter",
        frame="map",
        joints=["x", "y"],
        observation_layout={"place": 2},
        position_start=0,
        action_scale=[1, 1],
        action_unit="m",
        control_period=0.25,
        goal_low=[0, 0],
        goal_high=[9, 9],
        goal_radius=0.1,
        features=FeatureSpec(terms=[], near=1, far=2),
    )

    def make_body(self, evaluating=False):
        return Counter(self.touches_at)

    def defaults(self, preset):
        return {}


class Straight(Guide):
    def step(self, tick):
        return Guidance(tick.goal, np.full(len(tick.goal), Progress.MOVING))


def evaluator(robot, guide=None, **options):
    def policy(place, waypoint):
        return np.sign(waypoint - place)

    return Evaluator(robot, policy, guide or Straight(), 0, "test", **options)


@pytest.mark.parametrize(("touches_at", "rate"), [(None, 1), (1, 0), (3, 0)])
def test_an_episode_with_a_contact_is_no_success_by_either_rule(touches_at, rate):
    robot = Counting()
    robot.touches_at = touches_at
    result = figures(evaluator(robot).episodes(2), robot)
    assert (result["success"], result["strict_success"]) == (rate, rate)
    assert result["failures"] == ({} if rate else {"collided": 2})


def test_goals_in_a_row_start_where_the_last_one_ended():
    episodes = evaluator(Counting(), in_a_row=True).episodes(3)
    assert [(one.path[0, 0], one.goal[0], one.arrived_at) for one in episodes] == [
        (0, 3, 3),
        (3, 6, 3),
        (6, 9, 3),
    ]


def test_planning_time_is_each_goals_own_and_a_robot_adds_its_figures(monkeypatch):
    class Pondering(Guide):
        """Takes two ticks over each goal, at 4 ms a tick and robot."""

        def __init__(self):
            self.seen = []

        def frozen(self):
            return Pondering()

        def step(self, tick):
            clock[0] += 0.004 * len(tick.goal)
            progress = Progress.MOVING if tick.episode[0] in self.seen else Progress.PLANNING
            self.seen.append(tick.episode[0])
            return Guidance(tick.goal, np.full(len(tick.goal), progress))

    clock, robot = [0.0], Counting()
    monkeypatch.setattr(time, "thread_time", lambda: clock[0])
    monkeypatch.setattr(Counter, "planning_seconds", 0.001)
    robot.figures = lambda episodes: {"metres": sum(one.length for one in episodes)}
    result = figures(evaluator(robot, Pondering(), timed=True).episodes(5), robot)
    assert result["planning_ms"] == pytest.approx(9)
    assert (result["control_period"], result["metres"]) == (0.25, 15)
