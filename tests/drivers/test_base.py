"""A base against its simulated driver, with the default watchdogs and a clock of our own."""

import math

import numpy as np
import pytest

from beag_core.tick import Progress
from tests.drivers.base_scenes import AHEAD, PERIOD, assert_holds, moving


def test_it_drives_by_the_localiser_only_once_enabled_and_then_falls_silent(base_bench):
    bench = base_bench()
    bench.driver.base.place([0.3, -0.3, 2.0])  # odometry knows nothing of this
    bench.run(0.5)
    assert bench.goto(AHEAD) == "refused"
    bench.enable().run(1)
    assert bench.sent == []
    assert bench.goto(AHEAD) == "arrived"
    sent = len(bench.sent)
    bench.run(2)
    assert len(bench.sent) == sent
    assert bench.miss(AHEAD) < 0.15
    twists = np.array([twist for _, twist in bench.sent])
    assert not twists[-1].any()
    assert (np.abs(np.diff(twists, axis=0)) <= np.array([0.9, 4.0]) * PERIOD + 1e-9).all()
    assert bench.driver.contacts == bench.driver.unsafe_commands == bench.driver.timeouts == 0


@pytest.mark.parametrize(
    ("policy", "reason"), [(None, "no answer"), (lambda *_: np.full((1, 2), np.nan), "not finite")]
)
def test_a_silent_or_broken_policy_stops_it(base_bench, policy, reason):
    bench = moving(base_bench())
    bench.policy = policy
    assert_holds(bench, reason, 3 * PERIOD)
    assert bench.driver.timeouts == 0


def test_a_cancelled_goal_brakes_within_the_limits(base_bench):
    bench = moving(base_bench())
    bench.cancel()
    bench.run(2)
    assert [twist[0] for _, twist in bench.sent[-3:]] == pytest.approx([0.3, 0.12, 0])
    assert (bench.status[0], bench.pilot.armed, bench.driver.timeouts) == ("cancelled", True, 0)


def trip(bench, goal):
    """Metres driven, and real failures met."""
    metres, failures = bench.driver.metres, bench.planner.failure_count
    assert bench.goto(goal) == "arrived", bench.status
    return bench.driver.metres - metres, bench.planner.failure_count - failures


def seconds_until(bench, progress):
    began = bench.now
    assert bench.run(60, lambda: bench.planner.journeys[0].progress == progress)
    return bench.now - began


def test_a_blocked_corridor_is_waited_for_then_left_and_used_again_once_seen_clear(base_bench):
    bench, home = moving(base_bench()), (0.0, 0.0)
    bench.driver.base.add_obstacle("crate", (1.2, -0.33), (0.3, 1.4))
    waited = seconds_until(bench, Progress.WAITING) + seconds_until(bench, Progress.MOVING)
    assert 5 <= waited <= 6
    assert bench.finish() == "arrived"
    assert bench.driver.metres > 6.5
    assert trip(bench, home)[0] > 6
    bench.driver.base.remove_obstacle("crate")
    bench.run(0.5)
    assert trip(bench, AHEAD)[0] < 4.1
    assert bench.planner.failure_count == 0
    assert bench.driver.contacts == 0


def test_a_way_that_clears_during_the_wait_is_kept(base_bench):
    bench = moving(base_bench())
    bench.driver.base.add_obstacle("crate", (1.2, -0.33), (0.3, 1.4))
    bench.run(4)
    bench.driver.base.remove_obstacle("crate")
    assert bench.finish() == "arrived"
    assert bench.driver.metres < 4.1


def test_with_no_way_left_it_says_so_within_a_second_and_stands(base_bench):
    bench = base_bench()
    for name, center, size in [
        ("east", (1.0, -0.33), (0.2, 1.4)),
        ("north", (-0.33, 0.9), (1.4, 0.2)),
    ]:
        bench.driver.base.add_obstacle(name, center, size)
    bench.enable().start(AHEAD)
    assert bench.run(1, lambda: bench.status[0] == "unreachable"), bench.status
    assert bench.driver.metres == 0
    for name in ("east", "north"):
        bench.driver.base.remove_obstacle(name)
    bench.run(0.5)
    assert trip(bench, AHEAD)[0] < 4.1


def test_it_does_not_wait_at_the_last_way_once_it_finds_that_shut(base_bench):
    bench = base_bench()
    bench.driver.base.add_obstacle("east", (1.0, -0.33), (0.2, 1.4))
    bench.driver.base.add_obstacle("far", (2.5, 2.31), (0.2, 1.4))  # out of sight from the start
    bench.enable().start(AHEAD)
    planner = bench.planner
    across = np.array([[2.0, 2.31]]), np.array([[3.0, 2.31]])
    sides = np.outer(np.linspace(-0.42, 0.42, 15), [0, 1])
    assert bench.run(
        30, lambda: planner.foresight.blocked(0, *(sides + end for end in across)).all()
    )
    assert bench.driver.metres > 1
    assert bench.run(1, lambda: bench.status[0] == "unreachable"), bench.status


@pytest.mark.parametrize("yaw", [0.0, 2.0, -3.0])
def test_it_docks_on_cheap_wheels(base_bench, yaw):
    bench = base_bench(seed=3).enable()
    goal = {"position": [1.0, -0.4], "yaw": yaw, "tolerance": 0.03, "angle_tolerance": 0.03}
    assert bench.goto(goal) == "arrived", bench.status
    bench.run(1)
    assert bench.miss(goal["position"]) < 0.03
    assert abs(math.remainder(bench.driver.base.pose[2] - yaw, math.tau)) < 0.03
    assert bench.driver.contacts == 0


@pytest.mark.parametrize(("leaves", "ending"), [(False, "unreachable"), (True, "arrived")])
def test_a_pose_that_a_crate_leaves_no_room_for_is_waited_for_then_given_up(
    base_bench, leaves, ending
):
    bench = base_bench()
    bench.driver.base.add_obstacle("crate", (1.3, 0.0), (0.3, 0.3))  # 0.15 m from the goal
    bench.enable().start({"position": [1.0, 0.0], "yaw": 0.0})
    seconds_until(bench, Progress.ARRIVED)
    assert not bench.run(4, lambda: bench.status[0] != "moving")
    if leaves:
        bench.driver.base.remove_obstacle("crate")
    bench.run(15, lambda: bench.status[0] != "moving")
    assert (bench.status[0], "no room" in bench.status[1]) == (ending, not leaves)
    assert (bench.pilot.armed, bench.driver.contacts) == (True, 0)


def test_a_kerb_below_the_scanner_is_learned_by_bumping_and_known_after_a_restart(base_bench):
    """Each bump teaches one place, so its corner may take another trip to find."""
    state, contacts = None, []
    for _ in range(4):
        bench = base_bench()
        bench.cause(obstacle={"center": (1.5, 0.0), "size": (0.2, 0.4), "height": 0.05})
        if state:
            bench.planner.restore(state)
        trip(bench.enable(), (2.5, 0.0))
        state, contacts = bench.planner.state(), [*contacts, bench.driver.contacts]
        if not bench.driver.contacts:
            break
    assert (contacts[0] > 0, contacts[-1]) == (True, 0), contacts
