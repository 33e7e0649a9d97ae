"""What the tests of a base share."""

import math
import re

import numpy as np

AHEAD = (4.0, 0.0)
PERIOD = 0.2


def steer(observation, waypoint):
    """Stands in for a policy: turn to the waypoint, then drive at it."""
    x, y, w, _, _, z = observation[0, :6]
    bearing = math.atan2(waypoint[0, 1] - y, waypoint[0, 0] - x) - 2 * math.atan2(z, w)
    bearing = math.remainder(bearing, math.tau)
    return np.array([[0.3 * (abs(bearing) < 0.4), 2 * bearing]])


def charge(*_):
    """A policy that only the shield and the watchdogs keep from a wall."""
    return np.array([[0.3, 0.0]])


def moving(bench):
    bench.enable().start(AHEAD)
    assert bench.run(5, lambda: bench.driver.base.twist[0] > 0.29 * bench.machine.pace)
    return bench


def assert_holds(bench, reason, within, undo=lambda: None):
    """It sends zero once, stays put when the cause has gone, and blames no waypoint."""
    assert bench.run(within, lambda: not bench.pilot.armed), "still armed"
    assert (bench.status[0], bool(re.search(reason, bench.status[1]))) == ("faulted", True), (
        bench.status
    )
    sent = len(bench.sent)
    assert not bench.sent[-1][1].any()
    undo()
    bench.run(2)
    assert len(bench.sent) == sent
    assert np.abs(bench.driver.base.twist).max() < 1e-3
    assert bench.planner.failure_count == bench.driver.contacts == 0
