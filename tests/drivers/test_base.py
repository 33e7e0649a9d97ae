"""A base against its simulated driver, with the default watchdogs and a clock of our own."""

import math

import numpy as np
import pytest

from beag_core.tick import Tick
from beag_robots.wheeled.locating import Locator
from tests.drivers.bench import BaseBench

AHEAD = (4.0, 0.0)
PERIOD = 0.2


def steer(observation, waypoint):
    """Stands in for a policy: turn to the waypoint, then drive at it."""
    x, y, w, _, _, z = observation[0, :6]
    bearing = math.atan2(waypoint[0, 1] - y, waypoint[0, 0] - x) - 2 * math.atan2(z, w)
    bearing = math.remainder(bearing, math.tau)
    return np.array([[0.3 * (abs(bearing) < 0.4), 2 * bearing]])


@pytest.fixture
def base_bench(base_run):
    return lambda **changes: BaseBench(
        base_run.robot, base_run.load_guide().copy(learning=True), steer, **changes
    )


def moving(bench):
    bench.enable().start(AHEAD)
    assert bench.run(5, lambda: bench.driver.base.twist[0] > 0.29)
    return bench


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


def second_odometry(bench):
    bench.machine.locator.hear_odometry((9, 9, 0), np.zeros(2), bench.now, bench.now)


def setting(part, **values):
    return lambda bench: vars(getattr(bench, part) if part else bench).update(values)


FAULTS = {
    "silent driver": (setting("driver", silent=True), "stale", 0.5),
    "silent scanner": (setting("", garble=lambda ranges: None), "scan: stale", 0.5),
    "scan of NaN": (setting("", garble=lambda ranges: ranges * np.nan), "no beam", 0.5),
    "scan of zeros": (setting("", garble=np.zeros_like), "no beam", 0.5),
    "second odometry": (second_odometry, "jumped", 0),
    "dead localiser": (setting("", localises=False), "nothing from amcl_pose", 1.5 / 0.25),
    "emergency stop": (setting("driver", stopped=True), "not following", 0.35 + 0.6),
    "silent policy": (setting("", policy=None), "no answer", 0),
    "NaN policy": (setting("", policy=lambda *_: np.full((1, 2), np.nan)), "not finite", 0),
}


@pytest.mark.parametrize(("cause", "reason", "after"), FAULTS.values(), ids=FAULTS)
def test_any_fault_sends_zero_once_and_blames_no_waypoint(base_bench, cause, reason, after):
    bench = moving(base_bench())
    cause(bench)
    assert bench.run(after + 3 * PERIOD, lambda: not bench.pilot.armed)
    assert (bench.status[0], reason in bench.status[1]) == ("faulted", True), bench.status
    sent = len(bench.sent)
    assert not bench.sent[-1][1].any()
    bench.driver.stopped = False
    bench.run(3)
    assert len(bench.sent) == sent
    assert np.abs(bench.driver.base.twist).max() < 1e-3
    assert bench.planner.failure_count == bench.driver.contacts == bench.driver.timeouts == 0


def test_a_base_that_something_else_drives_is_disarmed(base_bench):
    bench = base_bench().enable()
    bench.driver.receive(np.array([0.25, 0]))
    assert bench.run(0.5, lambda: not bench.pilot.armed)
    assert "something else moved the base" in bench.status[1]


def test_a_cancelled_goal_brakes_within_the_limits(base_bench):
    bench = moving(base_bench())
    bench.cancel()
    bench.run(2)
    assert [twist[0] for _, twist in bench.sent[-3:]] == pytest.approx([0.3, 0.12, 0])
    assert (bench.status[0], bench.pilot.armed, bench.driver.timeouts) == ("cancelled", True, 0)


LASER = """<robot name="r"><link name="base_link"/><link name="laser"/>
<joint name="j" type="fixed"><parent link="base_link"/><child link="laser"/>
<origin rpy="{}"/></joint></robot>"""


@pytest.mark.parametrize(
    ("rpy", "garble"),
    [
        ("0 0 1.5708", lambda ranges: np.roll(ranges, -len(ranges) // 4)),
        ("3.14159 0 0", lambda ranges: np.roll(ranges[::-1], 1)),
        ("0 0 0", lambda ranges: ranges[::2]),
    ],
    ids=["turned", "upside down", "fewer beams"],
)
def test_the_shield_sees_through_any_level_scanner(base_bench, rpy, garble):
    plain, bench = base_bench(), base_bench()
    bench.scan_frame, bench.garble = "laser", garble
    assert "set scan_mount" in bench.try_enable()[1]
    bench.machine.hear_description(LASER.format(rpy))
    for each in (plain, bench):
        each.driver.base.add_obstacle("box", (1.0, 0.3), (0.2, 0.8))
        each.policy = lambda *_: np.array([[0.3, 0.0]])
        each.enable().start(AHEAD)
        each.run(5)
    assert bench.driver.contacts == 0
    assert 0.55 < bench.driver.base.pose[0] < 0.9 - 0.18
    room = [each.machine.look(each.now).observation[8:] for each in (plain, bench)]
    assert np.median(np.abs(room[0] - room[1])) < 0.03


def test_a_late_fix_is_applied_where_the_base_then_was():
    locator = Locator(localised=True)
    for tenth in range(11):
        locator.hear_odometry((tenth / 10, 0, 0), np.zeros(2), tenth / 10, tenth / 10)
    locator.hear_fix((5, 5, math.pi / 2), measured_at=0.4)
    assert locator.pose == pytest.approx((5, 5.6, math.pi / 2))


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
