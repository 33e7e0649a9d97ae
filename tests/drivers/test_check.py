"""What `beag check` and `enable` make of a driver that looks alive and is not ready."""

import sys
import threading
import time

import pytest
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, String

from beag.ros.driver_check import _listener
from beag.run.deployment import Choices, Deployment
from beag_robots.arm.control.tracking import Stillness
from beag_ros import topics
from beag_sim.drivers.arm_habits import ArmHabits
from tests.drivers.hardware import hardware
from tests.interfaces.build import built
from tests.ros.conftest import PATIENCE, wait_until


class Watch:
    """The findings that fail, as `check` makes them."""

    def __init__(self, run, node, spin):
        deployment = Deployment.of(run, Choices(state_timeout=30), simulated=False)
        self.wiring, self._spin = deployment.wiring(node, commanding=False), spin

    def failures(self):
        self._spin(0.02)
        self.wiring.machine.look(now := self.wiring.read())
        findings = [*self.wiring.machine.findings(now), *self.wiring.findings()]
        return "; ".join(f"{subject}: {text}" for subject, ok, text in findings if not ok)

    def until(self, *words):
        """With no words, until all is well."""
        wait_until(
            lambda: all(w in self.failures() for w in words) if words else not self.failures()
        )


@pytest.fixture
def watch(arm_run):
    with _listener("") as (node, spin):
        yield Watch(arm_run, node, spin)


def test_a_ur_whose_program_never_ran_says_nothing_and_is_refused(arm_run, watch):
    with hardware(arm_run.robot, {"program": "stopped"}) as driver:
        watch.until("nothing heard yet on /io_and_status_controller/robot_program_running")
        driver.habits = ArmHabits()
        watch.until()
        driver.habits = ArmHabits(program="gone")
        watch.until("nobody publishes /io_and_status_controller/robot_program_running")
        assert watch.wiring.machine.stop_signal()


def test_a_slider_or_a_signal_that_cannot_be_heard_is_refused(arm_run, watch):
    with hardware(arm_run.robot, speed_scaling=None) as driver:
        watch.until("nobody publishes /speed_scaling_state_broadcaster/speed_scaling")
        driver.node.create_publisher(Bool, "io_and_status_controller/safety_mode", 1)
        watch.until("cannot be heard, since ur_dashboard_msgs/msg/SafetyMode is not installed")


@pytest.mark.parametrize("source", ["diagnostics", "list_controllers"])
def test_an_inactive_controller_is_refused(arm_run, monkeypatch, source):
    if source == "list_controllers":
        monkeypatch.syspath_prepend(built("controller_manager"))
    else:
        monkeypatch.setitem(sys.modules, "controller_manager_msgs.srv", None)
    reports = "/diagnostics" if source == "diagnostics" else None
    with (
        _listener("") as (node, spin),
        hardware(arm_run.robot, {"inactive": True}, diagnostics=reports) as driver,
    ):
        watch = Watch(arm_run, node, spin)
        watch.until("scaled_joint_trajectory_controller is inactive", "--activate")
        driver.habits = ArmHabits()
        watch.until()


def test_two_publishers_of_joint_states_are_named(arm_run, watch):
    with hardware(arm_run.robot, {"zeros": True}):
        watch.until("jumped", "come from /hardware and /joint_state_publisher")


def test_rest_takes_time_however_often_it_is_asked():
    stillness = Stillness(0.002)
    for at in range(200):  # 0.05 rad/s, looked at 500 times a second
        stillness.note([0.05 * at / 500], at / 500)
        assert not stillness.holds()


def test_a_read_ends_under_a_flood_that_outruns_it(arm_run, watch):
    """Every message that is read brings two more."""
    with hardware(arm_run.robot) as driver:
        watch.until()
        machine, heard, described, free = watch.wiring.machine, [], [], threading.Event()
        states = driver.node.create_publisher(JointState, "joint_states", 100)
        urdfs = driver.node.create_publisher(String, "robot_description", topics.LATCHED)
        wait_until(lambda: states.get_subscription_count() and urdfs.get_subscription_count())
        limit = time.monotonic() + PATIENCE

        def hear(*_):
            heard.append(1)
            assert time.monotonic() < limit
            for _ in range(2):
                states.publish(JointState())
            urdfs.publish(String(data=str(len(heard))))

        machine.joints.hear = hear
        machine.hear_description = lambda urdf: (described.append(urdf), free.wait())
        while len(heard) < 1_000 or not described:
            before = len(heard)
            watch.wiring.read()
            assert len(heard) - before <= 100
        free.set()
        watch.wiring.worker.shutdown()
        assert len(described) == 1
