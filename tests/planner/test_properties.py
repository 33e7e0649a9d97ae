import heapq
import io
import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beag_core.errors import InputError
from beag_core.storage import read_state, write_state
from beag_core.tick import Progress, Tick
from beag_planner import Planner, PlannerSettings, Rules
from beag_planner.grid import Grid
from beag_planner.memory import Memory
from beag_planner.search import Search

seeded = settings(max_examples=25, deadline=None, derandomize=True)


def make_grid(size, rng=None, **changes):
    planner_settings = PlannerSettings(**{"interval": 1.0, "offset": 0.0} | changes)
    rng = rng or np.random.default_rng(0)
    return Grid(np.zeros(len(size)), np.array(size, float), planner_settings, rng), planner_settings


def plain_dijkstra(grid, costs, start):
    leaving = {}
    for tail, head, cost in zip(grid.tail.tolist(), grid.head.tolist(), costs, strict=True):
        leaving.setdefault(tail, []).append((head, cost))
    best, queue = {}, [(0.0, start)]
    while queue:
        cost, node = heapq.heappop(queue)
        if node not in best:
            best[node] = cost
            for head, step in leaving.get(node, []):
                heapq.heappush(queue, (cost + step, head))
    return best


@seeded
@given(st.integers(0, 10**6), st.sampled_from([(6, 5), (3, 3, 2)]), st.booleans())
def test_routes_are_optimal_as_evidence_and_nodes_change(seed, size, diagonals):
    rng = np.random.default_rng(seed)
    grid, planner_settings = make_grid(size, diagonals=diagonals)
    for _ in range(rng.integers(3)):
        grid.refine(int(rng.integers(len(grid))))
    rules = Rules(planner_settings)
    search = Search(grid, rules, frozen=False)
    start, goal = rng.choice(len(grid), 2, replace=False).tolist()
    for _ in range(8):
        route, cost = search.route(start, goal, [])
        costs = rules.edge_costs(grid, np.arange(len(grid.head)), frozen=False)
        walked = sum(costs[grid.edge(*leg)] for leg in itertools.pairwise([start, *route]))
        assert route[-1] == goal
        assert walked == pytest.approx(cost, abs=1e-4, rel=1e-12)
        assert cost == pytest.approx(plain_dijkstra(grid, costs, start)[goal], abs=1e-4, rel=1e-12)
        node = int(rng.choice(route if rng.random() < 0.7 else len(grid)))
        grid.node_failures[node] = rng.choice([0, 1, 3])
        grid.reached[node] = rng.random() < 0.3
        search.changed(node)


@seeded
@given(st.integers(0, 10**6), st.sampled_from([(4, 3), (2, 2, 2)]), st.booleans())
def test_refinement_keeps_the_graph_connected_in_bounds_and_without_twins(seed, size, diagonals):
    rng = np.random.default_rng(seed)
    grid, _ = make_grid(size, diagonals=diagonals)
    grid.successes[:] = 7
    coarse_edges = set(zip(grid.tail.tolist(), grid.head.tolist(), strict=True))
    for _ in range(5):
        grid.refine(int(rng.integers(len(grid))))
    edges = list(zip(grid.tail.tolist(), grid.head.tolist(), strict=True))
    assert len(plain_dijkstra(grid, grid.length, 0)) == len(grid)
    assert len(set(edges)) == len(edges)
    assert coarse_edges <= set(edges) == {(head, tail) for tail, head in edges}
    assert len(np.unique(grid.position.round(6), axis=0)) == len(grid)
    assert (grid.position >= 0).all() and (grid.position <= size).all()
    assert (grid.successes[: grid.coarse_count] == 7).all()


@settings(seeded, max_examples=8)
@given(st.floats(0.8, 5.2), st.floats(2.0, 4.0), st.floats(0, 2))
def test_a_route_with_clearance_is_found_wherever_the_grid_lies(point_world, gap, y, offset):
    walls = [((-9, y - 0.4), (gap - 0.4, y + 0.4)), ((gap + 0.4, y - 0.4), (19, y + 0.4))]
    world = point_world(walls, size=(6, 6), interval=2.0, offset=offset, speed=0.15)
    assert any(world.go((1, 0.5), (1, 5.5)) for _ in range(5))


@pytest.mark.parametrize(("size", "added"), [((4, 4), 16), ((4, 4, 4), 98)])
def test_refinement_adds_the_published_lattice(size, added):
    grid, _ = make_grid(size)
    grid.refine(len(grid) // 2)
    assert len(grid) - grid.coarse_count == added


@pytest.mark.parametrize(
    ("low", "high", "nodes"),
    [((-4, -4), (20, 20), 196), ((-12, -4), (28, 36), 484), ((-4, -4), (52, 52), 900)],
)
def test_maze_grids_have_the_published_size_and_odd_coordinates(low, high, nodes):
    grid = Planner(low, high, 0.5).grid
    assert len(grid) == nodes
    assert (grid.position % 2 == 1).all()


def test_a_huge_grid_is_refused_with_an_interval_that_fits():
    with pytest.raises(InputError, match="limit of 2,000,000") as refusal:
        Planner((0, 0, 0), (100, 100, 50), 0.5, PlannerSettings(interval=0.001))
    interval = float(str(refusal.value).split("an interval of ")[1].split()[0])
    assert 1.5e6 < math.prod(side // interval + 3 for side in (100, 100, 50)) <= 2e6


@pytest.mark.parametrize(("diagonals", "length"), [(True, 8 * 2**0.5), (False, 16)])
def test_diagonals_shorten_the_plan(point_world, diagonals, length):
    world = point_world(diagonals=diagonals)
    world.go((1, 1), (9, 9), steps=1)
    legs = np.diff([(1, 1), *world.planner.plan()], axis=0)
    assert np.linalg.norm(legs, axis=1).sum() == pytest.approx(length)


def test_random_nodes_that_nearly_coincide_keep_the_full_waypoint_radius():
    grid, chosen = make_grid((24, 24), graph="random", interval=2.0, waypoint_radius=0.5)
    rules = Rules(chosen)
    memory = Memory(grid, Search(grid, rules, frozen=False), rules, np.random.default_rng(0))
    assert grid.length.min() < 0.1
    assert set(memory.radius(np.arange(len(grid)))) == {0.5}


def test_a_random_graph_finds_its_way_round_a_wall(point_world):
    world = point_world([((-1, 4), (7, 6))], graph="random", interval=1.2)
    assert len(world.planner.grid) == 400
    assert world.practise((1, 1), (1, 9))[-1]


def test_a_disconnected_graph_gives_no_path_and_finite_waypoints(point_world):
    world = point_world(graph="random", random_nodes=5, refinement="off")
    assert not world.go((1, 1), (9, 9), steps=300)
    assert world.progress[-1] == Progress.UNREACHABLE
    assert np.isfinite(world.path).all()


@pytest.mark.parametrize("shifting", [True, False])
def test_goal_shifting_explores_once_the_goal_is_reached(point_world, shifting):
    world = point_world(size=(3, 3), exploring=True, goal_shifting=shifting)
    assert world.go((0, 0), (2, 0), steps=400, stop_at_goal=False)
    assert world.planner.grid.reached.sum() == (16 if shifting else 3)
    assert world.progress[-1] == Progress.ARRIVED


def test_learned_weights_steer_round_slow_ground(point_world):
    def steps(observation, goal):
        slow = (goal[:, 1] < 0.5) & (goal[:, 0] > 0.5) & (goal[:, 0] < 5.5)
        return np.linalg.norm(goal - observation, axis=1) * np.where(slow, 40, 10)

    world = point_world(size=(6, 2), weights="learned")
    world.planner = Planner((0, 0), (6, 2), 0.15, world.planner.settings, distance=steps)
    world.go((6, 2), (0, 2))
    world.go((0, 1), (6, 1))
    world.go((0, 0), (6, 0))
    assert np.array(world.path)[:, 1].max() < 0.5
    world.practise((0, 0), (6, 0), 6)
    assert np.array(world.path)[:, 1].max() > 0.7


def test_a_frozen_copy_learns_nothing_and_leaves_the_original_alone(point_world):
    world = point_world([((-1, 3.5), (7.5, 6.5))])
    original = world.planner
    world.planner = original.frozen()
    assert world.go((1, 1), (1, 9)) and world.failures > 0
    for grid in (original.grid, world.planner.grid):
        assert not (grid.attempts.any() or grid.reached.any() or grid.edge_failures.any())


def test_a_restored_planner_goes_on_identically(point_world):
    rng = np.random.default_rng(0)
    planners = [point_world(size=(4, 4), exploring=True, memory_steps=50).planner for _ in range(2)]
    position = rng.uniform(0, 1, (3, 2))
    for index in range(900):
        if index == 400:
            write_state(file := io.BytesIO(), "grid", planners[0].state())
            planners[1].restore(read_state(io.BytesIO(file.getvalue()), "grid", "memory"))
        tick = Tick.of(position, (4, 4), index=index, episode=index // 250)
        waypoint = planners[0].step(tick).waypoint
        if index >= 400:
            assert np.array_equal(planners[1].step(tick).waypoint, waypoint)
        position = (position + np.clip(waypoint - position, -0.2, 0.2)).clip(None, (9, 2.6))
    assert planners[1].stats()["refinements"] > 0


def test_no_goal_a_lost_position_and_a_cancel_all_mean_stay():
    planner = Planner((0, 0), (10, 10), 0.5)
    position, goal = np.array([[1, 1], [np.nan, 1], [2, 2]]), [[np.nan] * 2, [9, 9], [9, 9]]
    assert planner.step(Tick.of(position, goal)).progress.tolist() == [0, 0, Progress.MOVING]
    planner.cancel(2)
    guidance = planner.step(Tick.of(position, goal))
    assert guidance.progress.tolist() == [Progress.IDLE] * 3
    assert guidance.waypoint[[0, 2]].tolist() == [[1, 1], [2, 2]]
    assert np.isfinite(guidance.waypoint).all()
