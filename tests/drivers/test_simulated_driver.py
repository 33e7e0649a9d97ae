"""The judge itself: the controller's rules, and a record that can fail."""

import numpy as np
import pytest
from scipy.interpolate import CubicHermiteSpline

from beag_sim.drivers.controllers import Trajectory, TrajectoryController, Waypoint

STEP = 0.002


def controller():
    return TrajectoryController(["a", "b"], np.zeros(2, bool), from_desired=False)


@pytest.mark.parametrize(
    "trajectory",
    [
        Trajectory(["a"], [Waypoint(1, [0])]),
        Trajectory(["a", "c"], [Waypoint(1, [0, 0])]),
        Trajectory(["a", "b"], []),
        Trajectory(["a", "b"], [Waypoint(1, [0, 0], [0, 1e-6])]),
        Trajectory(["a", "b"], [Waypoint(1, [0, 0]), Waypoint(1, [0, 0])]),
        Trajectory(["a", "b"], [Waypoint(1, [0, 0], [0])]),
        Trajectory(["a", "b"], [Waypoint(1, [0, 0])], starts_in=-2),
    ],
)
def test_the_controller_rejects_what_the_real_one_does(trajectory):
    assert controller().receive(trajectory)


@pytest.mark.parametrize("scaling", [1, 0.5])
def test_it_goes_by_name_along_a_cubic_from_the_measured_state(scaling):
    jtc, measured = controller(), np.array([[0.02, 0], [0.3, 0]])
    points = [Waypoint(0.05, [0, 0.06], [0, 0.5]), Waypoint(0.15, [0, 0.09], [0, 0])]
    assert jtc.receive(Trajectory(["b", "a"], points)) is None
    commands = [jtc.update(measured, STEP, scaling)[0] for _ in range(200)]
    spline = CubicHermiteSpline([0, 0.05, 0.15], [0.02, 0.06, 0.09], [0.3, 0.5, 0])
    assert commands == pytest.approx(
        spline(np.minimum(STEP * (1 + scaling * np.arange(200)), 0.15))
    )


def test_it_aborts_past_the_path_tolerance():
    jtc = controller()
    jtc.receive(Trajectory(["a", "b"], [Waypoint(0.1, [0.5, 0])]))
    commands = [jtc.update(np.zeros((2, 2)), STEP, 1)[0] for _ in range(100)]
    assert (jtc.aborts, commands[-1]) == (1, 0)


def test_the_record_counts_stop_start_motion_unsafe_commands_and_contact(arm_bench):
    driver = arm_bench(from_desired=True).driver

    def send(change, seconds, wait):
        point = Waypoint(seconds, driver.plant.position + change, np.zeros(6))
        driver.receive(Trajectory(driver.names, [point]))
        for _ in range(round(wait / driver.period)):
            driver.step()

    driver.delay = 0
    for _ in range(10):
        send(0.06 * np.eye(6)[0], 0.01, 0.1)
    assert driver.record.stop_starts > 0
    assert driver.record.unsafe_commands == driver.record.contacts == 0
    send(1.5 * np.eye(6)[1], 1.5, 1.5)
    assert driver.record.unsafe_commands == 1
    assert driver.record.contacts > 0
