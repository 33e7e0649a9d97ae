"""What makes a training find its way in few steps, and then keep to it."""

import numpy as np
import pytest

from beag_core.tick import Tick
from beag_planner import Planner, PlannerSettings


def first_attempts(claim_cost, exploring):
    settings = PlannerSettings(interval=1.0, offset=0.0, claim_cost=claim_cost)
    planner = Planner((0, 0), (10, 10), 0.2, settings, exploring=exploring)
    costs = planner._search.costs.copy()
    guidance = planner.step(Tick.of([(5, 5)] * 3, (9, 5)))
    planner.grid.reached[:] = False
    planner._search.rebuild()
    assert np.array_equal(planner._search.costs, costs)
    return {tuple(waypoint) for waypoint in guidance.waypoint}


def test_robots_in_training_each_try_another_node():
    assert first_attempts(8, exploring=True) == {(6, 4), (6, 5), (6, 6)}
    assert first_attempts(1, exploring=True) == first_attempts(8, exploring=False) == {(6, 5)}


def test_claims_never_close_the_only_way():
    settings = PlannerSettings(interval=1.0, offset=0.0, claim_cost=1_000)
    planner = Planner((0,), (10,), 0.2, settings, exploring=True)
    guidance = planner.step(Tick.of([(0,)] * 8, (9,)))
    assert guidance.waypoint.tolist() == [[1]] * 8
    assert planner.stats()["refinements"] == 0


@pytest.mark.parametrize("offset", [0.0, 0.4, [0.3, 1.0]])
def test_refining_before_a_retry_finds_a_gate_with_fewer_failures(point_world, offset):
    walls, failures = [((-5, 3.7), (4.7, 6.3)), ((5.7, 3.7), (15, 6.3))], []
    for refinement in ("when_cut", "before_retry"):
        world = point_world(walls, interval=2.0, offset=offset, refinement=refinement)
        assert any(world.go((2, 2), (2, 8)) for _ in range(5))
        failures.append(world.planner.failure_count)
    assert failures[1] < failures[0]


def test_a_node_whose_radius_shrinks_must_be_reached_anew(point_world):
    planner = point_world(waypoint_radius=0.5, refinement="before_retry").planner
    grid = planner.grid
    grid.reached[:] = True
    planner._memory.refine(np.array([grid.nearest([5, 5])]), np.zeros(2))
    coarse = slice(grid.coarse_count)
    in_patch = np.abs(grid.position[coarse] - 5).max(axis=1) <= 1
    assert np.array_equal(grid.reached[coarse], ~in_patch)


@pytest.mark.parametrize(("unproven_cost", "keeps_to_it"), [(8, True), (1, False)])
def test_a_way_that_has_worked_beats_an_untried_short_cut(point_world, unproven_cost, keeps_to_it):
    world = point_world([((-1, 2.5), (4.5, 3.5))], unproven_cost=unproven_cost)
    assert all(world.practise((1, 1), (1, 5)))
    grid = world.planner.grid
    grid.reached[:], grid.node_failures[:], grid.edge_failures[:] = True, 0, 0
    world.planner = world.planner.frozen()
    assert world.go((1, 1), (1, 5))
    assert (world.failures == 0) == keeps_to_it
