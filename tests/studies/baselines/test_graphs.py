"""Graph building and planning, on distances worked out by hand."""

import itertools

import numpy as np
import pytest

from beag_core.tick import Tick
from beag_studies.baselines.dhrl import Dhrl, build_graph, route
from beag_studies.baselines.higl import shifted
from beag_studies.baselines.landmarks import CUT, Landmarks, cut, first_landmarks, spread_out
from beag_studies.baselines.pig import Pig, skipped_nodes
from beag_studies.baselines.settings import DhrlSettings, GraphSettings, PigSettings

INF = np.inf
# Round a wall: 0 - 1 - 2 - 3, ten steps apiece, with 0 and 3 on its two sides.
BEND = np.array([[-1.0, -3], [-1, 2], [1, 2], [1, -3]])


def graph_of(position, costs):
    graph = Landmarks(2)
    graph.connect(position, position, np.array(costs, float))
    return graph


def chain(count=4):
    apart = np.abs(np.subtract.outer(range(count), range(count)))
    return np.where(apart == 1, 10.0, INF)


def round_the_wall(body, goal):
    """Two steps a metre; 100 through the wall."""
    start, goal = np.broadcast_arrays(body, goal)
    through = (start[..., 0] * goal[..., 0] < 0) & (np.minimum(start[..., 1], goal[..., 1]) < 1)
    return np.where(through, 100.0, 2 * np.linalg.norm(goal - start, axis=-1))


def on_the_bend(guide):
    guide.distance.steps, guide.distance.body = round_the_wall, lambda seen: seen[:, :2]
    costs = round_the_wall(BEND[:, None], BEND)
    guide.graph.connect(BEND, BEND, np.where(costs < 100, costs, INF))
    return guide


def test_farthest_points_on_a_line():
    line = np.array([[0.0], [1], [10], [4], [8], [10]])
    assert spread_out(line, 4) == [0, 2, 3, 4]
    assert sorted(spread_out(line, 99)) == [0, 1, 2, 3, 4]  # not the same place twice


def test_routes_agree_with_trying_every_order():
    rng = np.random.default_rng(0)
    costs, last_leg = rng.uniform(1, 40, (5, 5)), rng.uniform(1, 80, 5)
    graph = graph_of(np.zeros((5, 2)), np.asfortranarray(costs))

    def length(nodes):
        return costs[nodes[:-1], nodes[1:]].sum() + last_leg[nodes[-1]]

    orders = [list(one) for size in range(1, 6) for one in itertools.permutations(range(5), size)]
    for first, (remaining, last) in enumerate(zip(*graph.towards(last_leg), strict=True)):
        best = min((nodes for nodes in orders if nodes[0] == first), key=length)
        assert (graph.path(first, last), remaining) == (best, pytest.approx(length(best)))


def test_dhrl_stops_adding_near_nodes_and_keeps_a_lonely_nodes_shortest_edges():
    line, graph = np.array([[0.0], [3], [20], [22], [100], [40]]), Landmarks(1)
    settings = GraphSettings(nodes=10, near=10, cutoff=30)
    build_graph(graph, line, line, lambda body, goal: np.abs(goal - body)[:, 0], settings)
    assert graph.position.ravel().tolist() == [0, 100, 40, 20]
    expected = [[INF, INF, INF, 20], [INF, INF, 60, INF], [INF, INF, INF, 20], [20, INF, 20, INF]]
    assert graph.costs.tolist() == expected


def test_dhrl_routes_round_goes_straight_or_stops_at_the_nearest_reachable_node():
    graph, start = graph_of(BEND, chain()), np.array([2.0, 40, 90, 90])
    assert route(graph, start, np.array([90, 90, 40, 2]), 90, 30) == ([0, 1, 2, 3], [2, 10, 10, 10])
    assert route(graph, start, np.array([5, 40, 90, 90]), 6, 30) == ([], [])
    broken = chain()
    broken[1, 2] = INF
    assert route(graph_of(BEND, broken), start, np.array([90, 70, 40, 2]), 90, 30)[0] == [0, 1]


def test_dhrl_moves_on_when_a_node_is_reached_or_its_steps_are_up(points):
    guide = on_the_bend(Dhrl(points(robots=1).setup, DhrlSettings()).frozen())
    guide.high.choose = lambda position, goal: goal

    def waypoint(index, position):
        return guide.step(Tick.of(position, [1, -2], index=index)).waypoint[0].tolist()

    assert waypoint(0, [-1, -1]) == [-1, 2]  # 3 m away: 6 steps
    assert waypoint(6, [-1, -1]) == [-1, 2]
    assert waypoint(7, [-1, -1]) == [1, 2]
    assert waypoint(8, [1, 2.1]) == [1, -2]


def test_dhrl_shifts_a_reachable_goal_in_proportion_to_path_length(points):
    settings = DhrlSettings(
        frontier_shifting=True, frontier_radii=0, graph=GraphSettings(cutoff=11)
    )
    guide = on_the_bend(Dhrl(points(robots=1).setup, settings))
    guide.high.choose = lambda position, goal: goal

    def goal_for(goal):
        guide.journeys = [{}]
        guide.lead(Tick.of([-1, -3], goal))
        return guide.journeys[0]["goal"]

    goals = [goal_for([1, -2]) for _ in range(400)]
    shares = [goals.count(node) / 400 for node in BEND.tolist()]
    assert shares == pytest.approx(np.array([0, 10, 14, 24]) / 48, abs=0.06)
    assert goal_for([20, 20]) == [20, 20]


def test_the_first_landmark_is_on_the_cheapest_route_but_not_underfoot():
    remaining = np.tile([30.0, 20, 10, CUT], (3, 1))
    first_leg = np.array([[1.0, 11, 50, 6], [8, 30, 50, 6], [8, 30, 50, 6]])
    direct = np.array([50.0, 50, 9])
    assert first_landmarks(first_leg, remaining, direct, cutoff=38, near=10).tolist() == [1, 0, -1]
    assert cut(np.array([37.0, 38.0]), 38).tolist() == [37, CUT + 38]


@pytest.mark.parametrize(("loss", "expected"), [(100.0, [-1, 2]), (17.0, [1, 2]), (5.0, [1, -2])])
def test_pig_skips_further_as_its_imitation_loss_falls(points, loss, expected):
    guide = on_the_bend(Pig(points(robots=1).setup, PigSettings()).frozen())
    guide.imitation = loss
    assert guide.step(Tick.of([-1, -2], [1, -2])).waypoint[0].tolist() == expected


def test_skipping_is_geometric():
    rng = np.random.default_rng(0)
    counts = np.bincount([skipped_nodes(0.5, 2, rng) for _ in range(4000)])
    assert counts / 4000 == pytest.approx([0.5, 0.25, 0.25], abs=0.03)


def test_higl_shifts_towards_the_landmark_and_never_past_it():
    landmarks = np.array([[7.0, 9], [1, 2], [1, 1]])
    expected = np.array([[2.2, 2.6], [1, 2], [1, 1]])
    assert shifted(np.ones((3, 2)), landmarks, 2) == pytest.approx(expected)
