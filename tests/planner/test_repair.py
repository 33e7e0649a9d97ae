"""A large grid's repaired routes, against SciPy's search of the whole grid."""

import io

import numpy as np
import pytest

from beag_core.storage import read_state, write_state
from beag_core.tick import Tick
from beag_planner import Planner, PlannerSettings, Rules
from beag_planner.grid import Grid
from beag_planner.journey import NO_NODE
from beag_planner.memory import Memory
from beag_planner.rules import CLOSED
from beag_planner.search import Search


def parts(size, **changes):
    settings, rng = PlannerSettings(interval=1, offset=0, **changes), np.random.default_rng(0)
    grid, rules = Grid(np.zeros(len(size)), np.array(size, float), settings, rng), Rules(settings)
    search = Search(grid, rules, frozen=False)
    search.refresh()
    return grid, search, Memory(grid, search, rules, rng)


@pytest.mark.parametrize(
    ("size", "changes"), [((30, 20), {}), ((30, 20), {"diagonals": False}), ((8, 8, 8), {})]
)
def test_a_repaired_route_costs_what_the_best_one_does(monkeypatch, size, changes):
    _, whole, memory = parts(size, **changes)
    monkeypatch.setattr("beag_planner.search.LARGE", 0)
    grid, repaired, other_memory = parts(size, **changes)
    rng, goal, start, failed, dearest = np.random.default_rng(1), np.array(size) - 0.7, 0, [], 0
    for _ in range(120):
        (_, best), (route, cost) = (s.route(start, goal, failed) for s in (whole, repaired))
        assert cost == pytest.approx(best, rel=1e-3) and route[-1] == NO_NODE
        legs = list(zip([start, *route[:-2]], route[:-1], strict=True))
        assert all(grid.edge(*leg) is not None for leg in legs)
        leg = legs[-1 - rng.integers(min(len(legs), 4))]
        failed.append(list(leg))
        for each in (memory, other_memory):
            each.fail(*leg, clock=0)
        start, dearest = route[0] if len(route) > 9 else start, max(dearest, cost)
    assert dearest > (CLOSED if len(size) == 2 else 20)


def test_a_failure_that_has_faded_is_no_longer_gone_round(monkeypatch):
    monkeypatch.setattr("beag_planner.search.LARGE", 0)
    grid, search, memory = parts((20, 6), memory_steps=1)
    for node in np.flatnonzero((grid.position[:, 0] == 10) & (grid.position[:, 1] < 6)):
        memory.fail(NO_NODE, int(node), clock=0)
        memory.fail(NO_NODE, int(node), clock=0)
    goal = grid.nearest([20, 0])
    assert search.route(0, goal, [])[1] > 1.2 * 24
    for clock in range(300):
        memory.age(clock)
    assert search.route(0, goal, [])[1] == pytest.approx(1.2 * 20)


def test_a_users_cheap_detour_is_taken_in_a_large_grid_too(monkeypatch):
    class CheapAlongTheTop(Rules):
        def edge_costs(self, grid, edges, frozen):
            return grid.length[edges] * np.where(grid.position[grid.head[edges], 1] == 6, 0.01, 1)

    monkeypatch.setattr("beag_planner.search.LARGE", 0)
    grid, *_ = parts((40, 6))
    search = Search(grid, CheapAlongTheTop(PlannerSettings()), frozen=False)
    assert search.route(grid.nearest([0, 0]), grid.nearest([40, 0]), [])[1] < 12


def test_a_resumed_training_takes_the_same_routes(monkeypatch):
    """Its first searches are older than its evidence, so they cannot be made again."""
    monkeypatch.setattr("beag_planner.search.LARGE", 0)
    settings = PlannerSettings(interval=1, stall_steps=3, grace_steps=0, untried_cost=2)
    first, resumed = (Planner((0, 0), (20, 20), 0.2, settings, exploring=True) for _ in range(2))
    rng = np.random.default_rng(0)
    for index in range(600):
        if index % 60 == 0:
            position = rng.uniform(0, 8, (4, 2))
        if index == 200:
            write_state(file := io.BytesIO(), "grid", first.state())
            resumed.restore(read_state(io.BytesIO(file.getvalue()), "grid", "memory"))
        tick = Tick.of(position, (19, 15), index=index, episode=index // 60)
        waypoint = first.step(tick).waypoint
        if index >= 200:
            assert np.array_equal(resumed.step(tick).waypoint, waypoint)
        position = position + np.clip(waypoint - position, -0.3, 0.3)
