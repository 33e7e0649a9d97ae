"""The planner with foresight, for a point among balls, on a lattice and in a graph that grows."""

import io
import itertools
import math

import numpy as np
import pytest

from beag_core.foresight import Change, Foresight
from beag_core.spaces import Postures
from beag_core.storage import read_state, write_state
from beag_core.tick import Progress, Tick
from beag_planner import Planner, PlannerSettings, Rules
from beag_planner.rules import CLOSED


def gaps(balls, tails, heads):
    """[E, balls] from each segment to each ball's surface; a ball is its centre, then radius."""
    balls = np.reshape(balls, (-1, tails.shape[1] + 1))
    lines, offsets = heads - tails, balls[:, :-1] - tails[:, None]
    along = np.einsum("ebk,ek->eb", offsets, lines) / ((lines**2).sum(1, keepdims=True) + 1e-18)
    return (
        np.linalg.norm(offsets - along.clip(0, 1)[..., None] * lines[:, None], axis=2)
        - balls[:, -1]
    )


class Balls(Foresight):
    period = 0.1
    walk_in = False  # whether new balls are seen to come

    def __init__(self, balls=(), chains=(), others=()):
        self.fixed, self.chains, self.others = list(balls), chains, list(others)
        self.new, self._seen = [], []

    def see(self, tick):
        changed, self._seen = set(self.new) ^ set(self._seen), list(self.new)
        return [
            Change(robot, np.array(centre) - radius, np.array(centre) + radius)
            for *centre, radius in sorted(changed)
            for robot in range(len(tick.position))
        ]

    def costs(self, robot, tails, heads, leaving=False):
        self.work += len(tails)
        balls = self.fixed + self._seen
        least = np.minimum(gaps(balls, tails, tails) - 1e-9, 0) if leaving else 0
        return np.where((gaps(balls, tails, heads) < least).any(axis=1), np.inf, 1.0)

    def ends(self, robot, goal):
        return np.array([goal, *self.others])

    def openings(self, robot, low, high, interval):
        return [c for c in self.chains if np.all((c[1] >= low) & (c[1] <= high))]

    def may_clear(self, robot, tails, heads, moved=False):
        return (self.walk_in or not moved) and bool((gaps(self._seen, tails, heads) < 0).any())

    def is_busy(self, robot):
        return self.walk_in

    def fresh(self):
        return Balls(self.fixed, self.chains, self.others)


def wall(x, first, last):
    """Balls of radius 0.3 along y, which cover exactly `first` to `last`."""
    count = round((last - first) / 0.2)
    return [(x, y, 0.3) for y in np.linspace(first + 0.3, last - 0.3, count)]


class Trip:
    def __init__(self, foresight, size=(10, 10), hidden=(), exploring=False, space=None, **changes):
        usual = {"foresight": True, "interval": 0.25, "waypoint_radius": 0.3, "stall_steps": 5}
        settings = PlannerSettings(**usual | changes)
        self.planner = Planner(
            [0] * len(size), size, 0.05, settings, exploring=exploring, space=space
        )
        self.planner.foresee(foresight)
        self.hidden, self._episodes = list(hidden), itertools.count()

    def go(self, start, goal, steps=1500, events=None, paused=False):
        """Until it arrives or is told that it cannot. Returns the last progress."""
        self.path, self.progress, self.works = [np.array(start, float)], [], []
        self.goal, self.episode = goal, next(self._episodes)
        return self.go_on(steps, events, paused)

    def go_on(self, steps=1500, events=None, paused=False, ends=(Progress.UNREACHABLE,)):
        sight = self.planner.foresight
        for step in range(steps):
            sight.new = (events or {}).get(step, sight.new)
            position, before = self.path[-1], sight.work
            tick = Tick.of(position, self.goal, index=step, episode=self.episode, paused=paused)
            guidance = self.planner.step(tick)
            self.progress.append(guidance.progress[0])
            self.works.append(sight.work - before)
            move = guidance.waypoint[0] - position
            moved = position + move * min(1, 0.1 / (np.linalg.norm(move) + 1e-12)) * (not paused)
            stopped = (gaps(self.hidden, position[None], moved[None]) < 0).any()
            self.path.append(position if stopped else moved)
            if self.progress[-1] in (Progress.ARRIVED, *ends):
                break
        return self.progress[-1]

    @property
    def length(self):
        return np.linalg.norm(np.diff(self.path, axis=0), axis=1).sum()

    def room(self, balls):
        return gaps(balls, np.array(self.path[:-1]), np.array(self.path[1:])).min()


GRAPHS = [{"graph": "grid"}, {"graph": "grown", "interval": 2.0, "growth_work": 100_000}]
both = pytest.mark.parametrize("graph", GRAPHS, ids=["lattice", "grown"])
TWO_DOORS = wall(5, -1, 4.5) + wall(5, 5.5, 8.5) + wall(5, 9.5, 11)
ONE_DOOR = wall(5, -1, 4.5) + wall(5, 5.5, 11)
IN_THE_DOOR = [(5.0, 5.0, 0.6)]


def saved(state):
    file = io.BytesIO()
    write_state(file, "grid", state)
    file.seek(0)
    return read_state(file, "grid", "the test's grid")


@both
def test_the_way_round_a_ball_is_nearly_the_shortest(graph):
    trip = Trip(Balls([(5, 5, 2)]), **graph)
    assert trip.go((1, 5), (9, 5)) == Progress.ARRIVED
    tangents_and_arc = 2 * math.sqrt(4**2 - 2**2) + 2 * math.pi / 3
    assert tangents_and_arc - 0.06 < trip.length < 1.03 * tangents_and_arc
    assert trip.planner.failure_count == 0


@both
@pytest.mark.parametrize("seed", range(5))
def test_no_ball_is_ever_touched(graph, seed):
    rng = np.random.default_rng(seed)
    balls = np.column_stack([rng.uniform(2, 8, (14, 2)), rng.uniform(0.2, 0.9, 14)]).tolist()
    trip = Trip(Balls(balls), **graph)
    assert trip.go((0.5, 0.5), (9.5, 9.5)) == Progress.ARRIVED
    assert trip.room(balls) > -1e-3


def test_a_gap_between_the_lattices_nodes_is_found_though_a_longer_way_is_open():
    balls = wall(5, -1, 4.98) + wall(5, 5.02, 8.5)
    chain = np.array([[4.4, 5], [5, 5], [5.6, 5]])
    blind, told = Trip(Balls(balls)), Trip(Balls(balls, [chain]))
    assert blind.go((2, 3), (8, 3)) == told.go((2, 3), (8, 3)) == Progress.ARRIVED
    assert blind.length > 12 and told.length < 7.5


@both
def test_something_that_leaves_in_time_is_waited_for(graph):
    trip = Trip(Balls(TWO_DOORS), **graph)
    assert trip.go((1, 5), (9, 5), events={10: IN_THE_DOOR, 55: []}) == Progress.ARRIVED
    assert trip.length == pytest.approx(8, abs=0.1) and trip.planner.failure_count == 0
    assert trip.progress[54] == Progress.WAITING and trip.progress[55] == Progress.MOVING


@both
def test_a_way_that_stays_blocked_is_abandoned_when_the_wait_ends(graph):
    trip = Trip(Balls(TWO_DOORS), **graph)
    assert trip.go((1, 5), (9, 5), events={10: IN_THE_DOOR}) == Progress.ARRIVED
    sideways = np.flatnonzero(np.abs(np.array(trip.path)[:, 1] - 5) > 0.01)[0]
    assert 60 <= sideways <= 70 and trip.room(TWO_DOORS + IN_THE_DOOR) > -1e-3


@both
@pytest.mark.parametrize("blocker", [IN_THE_DOOR, [(9.0, 5.0, 0.4)]], ids=["door", "goal"])
@pytest.mark.parametrize(("walk_in", "wait"), [(False, 0), (True, 2)])
def test_no_way_is_said_standing_still_and_taken_back_when_one_opens(graph, blocker, walk_in, wait):
    trip = Trip(Balls(ONE_DOOR), wait_seconds=2, **graph)
    trip.planner.foresight.walk_in = walk_in
    assert trip.go((1, 5), (9, 5), events={10: blocker}) == Progress.UNREACHABLE
    assert 10 * wait <= len(trip.progress) - 11 <= 10 * wait + 10
    stood = trip.path[-1]
    assert trip.go_on(30, ends=()) == Progress.UNREACHABLE
    assert np.linalg.norm(trip.path[-1] - stood) <= 0.05
    assert trip.go_on(events={0: []}, ends=()) == Progress.ARRIVED


@pytest.mark.parametrize(("busy", "first"), [(False, "UNREACHABLE"), (True, "WAITING")])
def test_a_goal_with_no_way_is_waited_for_only_while_things_move_about(busy, first):
    trip = Trip(Balls(ONE_DOOR), wait_seconds=2)
    trip.planner.foresight.walk_in = busy
    assert trip.go((1, 5), (9, 5), events={0: IN_THE_DOOR}) == Progress.UNREACHABLE
    assert next(each for each in trip.progress if each != Progress.PLANNING) == Progress[first]


@both
def test_what_cannot_be_sensed_is_learned_kept_over_a_restart_and_dropped_once_passed(graph):
    low = [(5, 5, 0.15)]  # a snag covers it; a wider one takes several
    first = Trip(Balls(), hidden=low, **graph)
    assert first.go((1, 5), (9, 5)) == Progress.ARRIVED and first.planner.failure_count
    again = Trip(Balls(), hidden=low, **graph)
    again.planner.restore(saved(first.planner.state()))
    again.planner = again.planner.frozen()
    assert again.go((1, 5), (9, 5)) == Progress.ARRIVED and again.planner.failure_count == 0
    first.hidden = []
    assert first.go((1, 5), (9, 5)) == Progress.ARRIVED and first.room(low) > 0
    assert first.go((1, 5), (5.05, 5)) == Progress.ARRIVED
    assert not first.planner.snapshot()["marked"].any()


def test_failures_in_training_are_not_blamed_on_the_place():
    trip = Trip(Balls(), hidden=[(5, 5, 0.3)], exploring=True)
    assert trip.go((1, 5), (9, 5)) == Progress.ARRIVED and trip.planner.failure_count
    trip.hidden = []
    trip.go((1, 5), (9, 5))
    assert trip.length == pytest.approx(8, abs=0.06)


def test_a_way_shut_by_what_cannot_be_sensed_ends_as_unreachable():
    trip = Trip(Balls(ONE_DOOR), hidden=IN_THE_DOOR)
    assert trip.go((1, 5), (9, 5)) == Progress.UNREACHABLE


@both
def test_a_robot_that_is_too_near_something_leaves_it(graph):
    trip = Trip(Balls([(5, 5, 1)]), **graph)
    assert trip.go((4.1, 5), (9, 5)) == Progress.ARRIVED
    assert trip.room([(5, 5, 1)]) > -0.101


@both
def test_any_open_end_meets_the_goal(graph):
    trip = Trip(Balls([(9, 5, 0.5)], others=[(2, 9), (3, 5)]), **graph)
    assert trip.go((1, 5), (9, 5)) == Progress.ARRIVED
    assert trip.path[-1] == pytest.approx((3, 5), abs=0.05)


def test_a_joint_without_end_turns_the_short_way():
    trip = Trip(Balls(), size=(6.2, 6.2), space=Postures(0.05, (0,)), graph="grown")
    assert trip.go((0.2, 1), (6.0, 1)) == Progress.ARRIVED
    assert trip.length == pytest.approx(0.2 + math.tau - 6, abs=0.06)


@pytest.mark.parametrize("turns", [0, 3])
def test_a_joint_without_end_goes_the_long_way_if_it_must_from_any_turn(turns):
    first = turns * math.tau
    balls = [*wall(first + 1, -1, 7), (first - 2, 1, 0.9)]
    trip = Trip(Balls(balls), (6.2, 6.2), space=Postures(0.05, (0,)), **GRAPHS[1])
    assert trip.go((first, 1), (2, 1)) == Progress.ARRIVED and trip.room(balls) > -1e-3
    assert trip.path[-1] == pytest.approx((first + 2 - math.tau, 1), abs=0.05)


def test_planning_is_spread_over_ticks_while_the_robot_stands_also_when_paused():
    balls = wall(15, -1, 28)
    quick, slow = (Trip(Balls(balls), (30, 30), step_work=work) for work in (10**9, 2000))
    for trip in (quick, slow):
        assert trip.go((13, 1), (17, 1), steps=100, paused=True) == Progress.MOVING
    assert quick.progress[0] == Progress.MOVING and quick.works[0] > 20_000
    assert slow.progress[5] == Progress.PLANNING and max(slow.works) < 2000 + 1200
    assert slow.planner.plan() == pytest.approx(quick.planner.plan())


def test_a_shut_room_on_a_large_floor_is_found_shut_from_either_side():
    ring = [(50 + math.cos(turn), 50 + math.sin(turn), 0.3) for turn in np.arange(0, 6.3, 0.3)]
    for start, goal in itertools.permutations([(50, 50), (40, 45)]):
        trip = Trip(Balls(ring), (100, 100), interval=0.5)
        assert trip.go(start, goal, steps=10) == Progress.UNREACHABLE
        assert sum(trip.works) < len(trip.planner.grid.head) / 10


def test_a_grown_graph_is_kept_saved_and_bounded(monkeypatch):
    monkeypatch.setattr("beag_planner.scout._KEPT_NODES", 40)
    rng, balls = np.random.default_rng(0), [(*[2] * 6, 1.9)]
    trip = Trip(Balls(balls), (4,) * 6, graph="grown", interval=2.0)
    for _ in range(30):
        corner = rng.integers(0, 2, 6) * 3.0 + rng.uniform(0, 1, 6)
        assert trip.go(corner, 4 - corner, steps=3) == Progress.MOVING
    assert 20 < (nodes := trip.planner.stats()["nodes"]) <= 40
    other = Trip(Balls([(*[2] * 6, 2.3)]), (4,) * 6, graph="grown", interval=2.0)
    other.planner.restore(saved(trip.planner.state()))
    assert other.planner.stats()["nodes"] == nodes
    assert other.go([0.2] * 6, [3.8] * 6) == Progress.ARRIVED
    assert other.room([(*[2] * 6, 2.3)]) > -1e-3  # nothing imagined came with the nodes


@both
def test_a_swapped_foresight_is_followed_at_once(graph):
    trip = Trip(Balls(), **graph)
    trip.go((1, 5), (9, 5), steps=10)
    trip.planner.foresee(Balls([(5, 5, 1)]))
    assert trip.go_on() == Progress.ARRIVED and trip.room([(5, 5, 1)]) > -1e-3


@both
def test_a_resumed_training_goes_on_exactly(graph):
    first, second = (
        Trip(Balls(TWO_DOORS), hidden=IN_THE_DOOR, exploring=True, **graph) for _ in "12"
    )
    first.go((1, 2), (9, 1), steps=30)
    second.planner.restore(saved(first.planner.state()))
    second.path, second.goal, second.episode = list(first.path), first.goal, first.episode
    second.progress, second.works = [], []
    assert first.go_on() == second.go_on() == Progress.ARRIVED
    assert np.array_equal(first.path, second.path)


@both
def test_a_robots_route_does_not_depend_on_its_batch(graph):
    planner = Trip(Balls(TWO_DOORS), **graph).planner
    starts, goals = np.array([[1.0, 9], [1, 1]]), np.array([[9.0, 7], [9, 2]])
    alone, together = planner.frozen(), planner.frozen()
    for _ in range(5):
        alone.step(Tick.of(starts[1], goals[1]))
        together.step(Tick.of(starts, goals))
    assert len(alone.plan(0)) > 1 and np.array_equal(alone.plan(0), together.plan(1))


def test_a_way_that_opens_during_a_long_search_is_not_called_shut():
    trip = Trip(Balls(wall(5, -1, 11)), graph="grown", growth_work=60_000, step_work=5_000)
    assert trip.go((1, 5), (9, 5), steps=10) == Progress.PLANNING
    trip.planner.foresee(Balls())
    assert trip.go_on() == Progress.ARRIVED


def test_edges_that_the_users_rules_close_are_not_cut_across():
    class Fenced(Rules):
        def edge_costs(self, grid, edges, frozen):
            inside = np.linalg.norm(grid.position[grid.head[edges]] - 5, axis=1) < 2
            return grid.length[edges] + CLOSED * inside

    trip = Trip(Balls())
    settings = trip.planner.settings
    trip.planner = Planner((0, 0), (10, 10), 0.05, settings, rules=Fenced(settings))
    trip.planner.foresee(Balls())
    assert trip.go((1, 5), (9, 5)) == Progress.ARRIVED and trip.room([(5, 5, 2)]) > -0.05


def test_a_deployed_planner_arrives_within_the_radius_that_it_is_given():
    trip = Trip(Balls())
    trip.planner = trip.planner.deployed(learning=False, goal_radius=0.55)
    assert trip.go((1, 5), (3, 5)) == Progress.ARRIVED
    assert trip.path[-2] == pytest.approx((2.5, 5))
