"""The situations in which the published planner fails, with a scripted point follower."""

import numpy as np
import pytest

from beag_core.tick import Progress
from beag_planner.settings import PRESETS

PAPER = PRESETS["paper"] | {
    "waypoint_radius": 0.25,
    "timeout_steps": 20,
}


@pytest.mark.parametrize("x", [4.1, 4.45, 4.78])
def test_a_thin_wall_between_good_nodes_is_learned(point_world, x):
    world = point_world([((x, -1), (x + 0.12, 7.5))])
    assert world.go((2, 2), (7, 2))
    assert world.go((7, 2), (2, 2))
    assert all(world.practise((2, 2), (7, 2), 8))
    world.planner = world.planner.frozen()
    assert world.go((2, 2), (7, 2))
    assert world.failures == 0
    assert world.length < 18


def test_counting_per_node_retries_a_thin_wall_for_ever(point_world):
    world = point_world([((4.45, -1), (4.57, 3.5))], **PAPER)
    world.planner.grid.reached[:] = True
    world.planner = world.planner.copy(learning=True)
    world.practise((2, 2), (7, 2), 8)
    assert world.failures > 0


def test_a_ledge_is_used_downwards_and_avoided_upwards(point_world):
    world = point_world()
    world.allows = lambda old, new, _: not (old[0] < 4.5 <= new[0] and new[1] < 7.5)
    assert world.go((7, 2), (2, 2))
    assert all(world.practise((2, 2), (7, 2), 8))
    assert world.go((7, 2), (2, 2))
    world.planner = world.planner.frozen()
    assert world.go((2, 2), (7, 2)) and world.failures == 0 and world.length > 12
    assert world.go((7, 2), (2, 2)) and world.failures == 0 and world.length < 7


def gated(point_world, offset, **changes):
    walls = [((-5, 3.7), (5.1, 6.3)), ((5.8, 3.7), (15, 6.3))]
    return point_world(walls, interval=2.0, offset=offset, **changes)


@pytest.mark.parametrize("offset", [0.0, 0.4, 0.8, [0.3, 1.0], [1.9, 0.5]])
def test_only_refinement_opens_a_gate_narrower_than_the_grid(point_world, offset):
    assert not gated(point_world, offset, refinement="off").go((2, 2), (2, 8), steps=1500)
    world = gated(point_world, offset)
    assert world.practise((2, 2), (2, 8), 5)[-1]
    assert world.planner.stats()["refinements"] > 0


def test_published_refinement_opens_the_gate_too(point_world):
    walls = [((-5, 1.7), (2.6, 2.3)), ((3.4, 1.7), (15, 2.3))]
    world = point_world(walls, size=(4, 4), **PAPER | {"interval": 2.0, "refine_episodes": 1})
    assert any(world.go((0, 0), (0, 4), steps=400) for _ in range(40))


def test_refinement_works_in_three_dimensions(point_world):
    walls = [
        ((-9, -9, 1.6), (0.6, 9, 2.4)),
        ((1.4, -9, 1.6), (9, 9, 2.4)),
        ((-9, -9, 1.6), (9, 2.6, 2.4)),
        ((-9, 3.4, 1.6), (9, 9, 2.4)),
    ]
    world = point_world(walls, size=(4, 4, 4), interval=2.0, speed=0.2)
    assert world.practise((0, 0, 0), (0, 0, 4), 3)[-1]


def test_a_door_that_closes_is_avoided_and_used_again_once_open(point_world):
    walls = [((4.6, -1), (5.4, 1.5)), ((4.6, 2.5), (5.4, 8.5))]
    world = point_world(walls, memory_steps=1000)
    assert world.go((2, 2), (8, 2)) and world.length < 7
    world.walls.append(((4.6, 1.5), (5.4, 2.5)))
    assert all(world.practise((2, 2), (8, 2), 3))
    assert world.length > 14
    world.walls.pop()
    lengths = [world.go((2, 2), (8, 2)) and world.length for _ in range(40)]
    assert all(lengths) and lengths[-1] < 8


def test_a_sealed_goal_is_reported_and_refinement_stays_bounded(point_world):
    world = point_world([((2.6, 2.6), (5, 5))], size=(4, 4), refine_depth=1)
    assert not world.go((0, 0), (4, 4), steps=5000)
    assert world.progress[-1] == Progress.UNREACHABLE
    assert world.planner.grid.depth.max() == 1
    assert world.planner.grid.position.max() <= 4

    world.planner = world.planner.frozen()
    world.go((0, 0), (4, 4), steps=100)
    assert world.progress[0] == Progress.UNREACHABLE
    assert np.linalg.norm(np.array(world.path) - (4, 4), axis=1).min() < 1.8


def test_refinement_respects_its_node_budget(point_world):
    world = point_world([((2.6, 2.6), (5, 5))], size=(4, 4), refine_nodes=40)
    world.go((0, 0), (4, 4), steps=1500)
    assert 25 < len(world.planner.grid) <= 25 + 40


@pytest.mark.parametrize("seed", range(3))
def test_a_follower_that_fails_one_leg_in_five_still_arrives(point_world, seed):
    world = point_world([((-1, 3.5), (7.5, 6.5))])
    rng, leg = np.random.default_rng(seed), {}

    def allows(old, new, waypoint):
        key = (tuple(waypoint), world.planner.failure_count)
        if leg.get("key") != key:
            leg.update(key=key, works=rng.random() > 0.2)
        return leg["works"]

    world.allows = allows
    assert all(world.practise((1, 1), (1, 9), 15))
    marked = world.planner.grid.position[world.planner.marked()]
    assert sum(not world.blocked(point) for point in marked) <= 2  # of 97 free nodes


@pytest.mark.parametrize("flag", ["disabled", "paused"])
def test_nothing_is_blamed_while_the_body_cannot_move(point_world, flag):
    world = point_world(speed=0.0)
    world.go((1, 1), (9, 9), steps=300, **{flag: True})
    assert world.failures == 0
    assert not world.planner.grid.node_failures.any()


def test_a_wedged_body_stops_being_charged(point_world):
    world = point_world(speed=0.0)
    world.go((1, 1), (9, 9), steps=400)
    assert world.failures > 50
    assert world.planner.grid.node_failures.sum() == pytest.approx(3, abs=0.1)


def test_an_attempt_cut_short_by_the_episode_is_no_failure(point_world):
    world = point_world()
    for _ in range(10):
        world.go((1, 1), (9, 9), steps=3)
    assert not world.planner.grid.attempts.any()


def test_the_last_leg_times_out_and_is_tried_from_another_side(point_world):
    world = point_world([((4.2, 4.8), (4.32, 5.6))])
    assert world.go((1, 5), (4.55, 5.2))
    assert world.failures > 0


def test_standing_on_a_marked_node_clears_it(point_world):
    world = point_world()
    world.planner.grid.node_failures[:] = 9
    world.go((3, 3), (3, 3), steps=1)
    assert world.planner.grid.position[~world.planner.marked()].tolist() == [[3, 3]]


def test_published_marks_come_with_the_fourth_failure_and_last(point_world):
    world = point_world([((1.6, -0.4), (2.4, 0.4))], **PAPER | {"refinement": "off"})
    marks = [world.go((0, 0), (4, 0)) and world.planner.marked().sum() for _ in range(6)]
    assert marks == [0, 0, 0, 1, 1, 1]
    assert world.failures == 0
