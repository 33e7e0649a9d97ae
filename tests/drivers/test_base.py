"""A base against its simulated driver, with the default watchdogs and a clock of our own."""

import numpy as np
import pytest

from beag_core.tick import Tick
from tests.drivers.base_scenes import AHEAD, PERIOD, assert_holds, moving, steer
from tests.drivers.bench import BaseBench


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


def test_a_blocked_corridor_is_given_up_avoided_and_later_used_again(base_run):
    run, home = base_run, (0.0, 0.0)
    planner = run.load_guide().copy(learning=True)
    bench = BaseBench(run.robot, planner, steer, pose_topic=None).enable()

    def trip(goal):
        """Metres driven, and waypoints failed."""
        metres, failures = bench.driver.metres, planner.failure_count
        assert bench.goto(goal) == "arrived"
        return bench.driver.metres - metres, planner.failure_count - failures

    assert trip(AHEAD)[0] < 4.6
    trip(home)
    bench.driver.base.add_obstacle("crate", (2.0, -0.33), (0.3, 1.4))
    metres, failures = trip(AHEAD)
    assert failures > 0
    assert metres > 8
    trip(home)
    bench.driver.base.remove_obstacle("crate")
    again, failures = trip(AHEAD)
    assert 6 < again < metres
    assert failures == 0
    trip(home)
    standing = Tick.of(home, home, episode=0, disabled=True)
    for _ in range(3 * run.config.planner.memory_steps):  # half an hour
        planner.step(standing)
    assert trip(AHEAD)[0] < 4.6
    assert bench.driver.contacts == 0
