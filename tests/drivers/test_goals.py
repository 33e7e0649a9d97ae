"""Goals, cancels, stops, enables and faults from several clients, in any order."""

import math
from collections import Counter

import numpy as np
import pytest

from beag_core.errors import InputError
from beag_core.goal_owner import LEASE_SECONDS
from beag_core.goals import Goal
from beag_core.settings import validate
from beag_core.tick import Guidance, Progress
from beag_robots.piloting.machine import Trouble
from tests.drivers.base_scenes import AHEAD, moving, steer
from tests.drivers.bench import BaseBench

CLIENTS = "abc"
PLACES = [(0.5, 0), (0, 0.4), (4, 0), (0, 2), (2.5, 1), (90, 0)]  # the last two are refused


@pytest.fixture
def bench(base_run):
    return BaseBench(base_run.robot, base_run.load_guide().frozen(), steer)


class Story:
    """Plays random events. It keeps its own account of which goals may still move the robot."""

    def __init__(self, bench, seed):
        self.bench, self.owner, self.rng = bench, bench.owner, np.random.default_rng(seed)
        self.sent, self.own, self.alive = [], {}, dict.fromkeys(CLIENTS, True)
        self.asked_for, self.heard_at, self.outcomes = set(), {}, {}
        self.told, self.driven, self.speeds = Counter(), 0, np.zeros(2)
        self.checked = 0

    def send(self, client):
        goal = Goal(position=PLACES[self.rng.integers(6)], plan_only=self.rng.random() < 0.1)
        errand = self.own[client] = self.owner.submit(goal, f"{client}{len(self.sent)}")
        self.sent.append(errand)
        self.alive[client] = True
        self.renew(errand)
        if self.bench.pilot.armed and not goal.plan_only:
            self.asked_for.add(errand)
        if self.rng.random() < 0.6:
            self.judge(client)

    def judge(self, _):
        """A verdict may come at any time, also on a goal that has long ended."""
        if self.sent:
            self.bench.decide(self.sent[-self.rng.integers(1, min(len(self.sent), 2) + 1)])

    def withdraw(self, client):
        if errand := self.own.get(client):
            self.owner.end(errand, "cancelled", "withdrawn")
            self.asked_for.discard(errand)

    def cancel(self, _):
        self.bench.cancel()
        self.asked_for.clear()

    def stop(self, _):
        self.bench.pilot.disarm(Trouble("stop", "paused"), self.bench.now)
        self.asked_for.clear()

    def enable(self, _):
        self.bench.pilot.enable(self.bench.now, [])

    def die(self, client):
        self.alive[client] = False

    def fault(self, _):
        self.bench.driver.silent = True
        self.wait(0.8)
        self.bench.driver.silent = False
        assert not self.bench.pilot.armed

    def renew(self, errand):
        self.owner.renew(errand, self.bench.now)
        self.heard_at[errand] = self.bench.now

    def wait(self, seconds):
        for _ in range(round(seconds / 0.1)):
            for client, errand in self.own.items():
                if self.alive[client]:
                    self.renew(errand)
            self.owner.expire(self.bench.now)
            may_move = self.may_move()
            self.bench.run(0.1)
            self.check(may_move)

    def may_move(self):
        if not self.bench.pilot.armed:
            self.asked_for.clear()
        return any(
            errand.target
            and not errand.ended
            and self.bench.now - self.heard_at[errand] <= LEASE_SECONDS
            for errand in self.asked_for
        )

    def check(self, may_move):
        """With no live goal, each command is slower than the last, until one is zero."""
        for _, twist in self.bench.sent[self.checked :]:
            speeds = np.abs(twist)
            if may_move:
                self.driven += 1
            else:
                assert speeds[0] < self.speeds[0] or speeds[0] == 0
                assert speeds[0] or speeds[1] < self.speeds[1] or not speeds.any()
            self.speeds = speeds
        self.checked = len(self.bench.sent)
        self.told.update(self.owner.news)
        self.owner.news.clear()
        for errand in filter(lambda errand: errand.ended, self.sent):
            outcome = (errand.state, errand.reason)
            assert self.outcomes.setdefault(errand, outcome) == outcome


@pytest.mark.parametrize("seed", range(6))
def test_it_moves_only_for_a_live_goal_sent_while_armed_and_each_goal_ends_once(bench, seed):
    story = Story(bench.enable(), seed)
    events = ["send", "enable", "judge", "withdraw", "cancel", "stop", "die", "fault"]
    for event in story.rng.choice(events, 150, p=[0.3, 0.3, 0.15, 0.06, 0.05, 0.05, 0.07, 0.02]):
        may_move = story.may_move()
        getattr(story, event)(story.rng.choice(list(CLIENTS)))
        story.check(may_move)
        story.wait(story.rng.choice([0, 0, 0.1, 0.5, 2]))
    story.alive = dict.fromkeys(CLIENTS, False)
    story.wait(3)
    assert all(errand.ended for errand in story.sent)
    assert set(story.told.values()) == {2}  # its beginning, and its end
    assert [errand.id for errand in story.sent] == list(range(1, len(story.sent) + 1))
    assert np.abs(bench.driver.base.twist).max() < 1e-3
    assert story.driven > 10 and bench.driver.contacts == 0


def test_a_goal_sent_while_disarmed_is_refused_though_enable_comes_before_its_verdict(bench):
    bench.run(0.5)
    errand = bench.owner.submit(Goal(position=AHEAD))
    bench.enable().decide(errand)
    bench.run(1)
    assert (errand.state, "disarmed" in errand.reason, bench.sent) == ("refused", True, [])


def test_a_goal_that_is_only_planned_stays_shown_and_enable_does_not_start_it(bench):
    bench.run(0.5)
    errand = bench.start({"position": AHEAD, "plan_only": True})
    bench.enable().run(1)
    assert (errand.state, bench.sent) == ("planned", [])
    assert bench.planner.plan()[-1].tolist() == list(AHEAD)


def test_with_no_route_it_holds_still_at_once(bench):
    step = moving(bench).planner.step
    bench.planner.step = lambda tick: Guidance(step(tick).waypoint, [Progress.UNREACHABLE])
    start = bench.driver.base.pose
    bench.run(2)
    assert (bench.status[0], bench.pilot.armed) == ("unreachable", True)
    assert math.dist(bench.driver.base.pose[:2], start[:2]) < 0.15  # a period, then braking


def test_a_goal_is_carried_into_the_runs_frame_with_its_orientation():
    quarter_turn = np.array([[0, -1, 0, 1], [1, 0, 0, 2], [0, 0, 1, 3], [0, 0, 0, 1.0]])
    placed = Goal(position=[1, 0, 0], rpy=(0, 0, 0.5), frame="camera").placed(quarter_turn)
    assert placed.position == pytest.approx([1, 3, 3])
    assert (placed.heading(), placed.frame) == (pytest.approx(0.5 + math.pi / 2), "")
    placed = Goal(position=[0, 1], yaw=3, axis=(1, 0, 0)).placed(quarter_turn)
    assert placed.position == pytest.approx([0, 2])
    assert placed.yaw == pytest.approx(3 + math.pi / 2 - math.tau)
    assert placed.axis == pytest.approx((0, 1, 0))


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({}, "give one of"),
        ({"position": [0, 0], "joints": [0]}, "give one of"),
        ({"joints": [0], "yaw": 1}, "yaw goes with a position"),
        ({"position": [0, 0], "yaw": 0, "rpy": [0, 0, 0]}, "either yaw or rpy"),
        ({"position": [0, 0, 0], "quaternion": [0, 0, 1, 1]}, "length is 1.41"),
    ],
)
def test_a_goal_with_no_single_meaning_is_refused(keys, cause):
    with pytest.raises(InputError, match=cause):
        validate(Goal, keys, "goal")
