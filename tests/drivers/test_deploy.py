"""`deploy` as real processes, against a simulated driver."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rclpy.duration import Duration
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import MarkerArray

from beag import train
from beag_ros import topics
from beag_ros.display.markers import SCENE, read_markers
from beag_ros.exchange import Actions, actions_message, read_guided_tick
from beag_sim.drivers.arm_habits import ArmHabits
from beag_sim.drivers.events import EVENT
from beag_sim.robots.arm import read_urdf
from tests.drivers.bench import turning_past_pi
from tests.drivers.hardware import hardware
from tests.drivers.session import LENIENT, PATIENCE, WATCHFUL, Session, beag, check_until
from tests.ros.conftest import topics_outside, wait_until

pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")

CONTROLLER = "scaled_joint_trajectory_controller"
LEFT, RIGHT = (0.35, 0.42, 0.3), (0.4, -0.3, 0.55)


@pytest.fixture(scope="module")
def sim(launch, arm_run, tmp_path_factory):
    file = tmp_path_factory.mktemp("parameters") / "slow.yaml"
    file.write_text("/**/sim_driver: {ros__parameters: {state_rate: 100}}")
    launched = launch(
        "deploy", run=arm_run.path, driver="sim", speed=1, params_file=file, **WATCHFUL
    )
    session = Session(launched, None, JointTrajectory, f"{CONTROLLER}/joint_trajectory")
    with session.remote:
        events = session.publisher(String, EVENT)
        session.cause = lambda text: events.publish(String(data=text))
        yield session


def set_off(sim, percent=10):
    """To the far side of the board, and by default so slowly that no fault comes too late.
    Returns the goal's id once the arm is under way."""
    sim.cause(f"speed_scaling: {percent}")
    sim.enable()
    sent, side = sim.watch(), sim.record()["position"][1]
    goal_id = sim.remote.send(RIGHT if side > 0 else LEFT)
    sim.until(lambda: len(sent()) >= 4 or sim.remote.wait(goal_id, 0) is not None)
    return goal_id


def assert_held(sim, goal_id, state, reason, undo=lambda: None):
    outcome = sim.remote.wait(goal_id, PATIENCE)
    assert (outcome.state, reason in outcome.reason) == (state, True), outcome
    sim.assert_silent(undo)
    record = sim.record()
    assert record["contacts"] == record["unsafe_commands"] == record["rejected"] == 0


def test_a_rehearsal_is_disarmed_apart_from_real_drivers_and_free_of_torch(sim, arm_run, tmp_path):
    assert sim.namespace == "/beag_sim"
    sim.until(lambda: "disarmed" in sim.remote.status.reason)
    sent = sim.watch()
    assert "call enable" in sim.remote.goto(*LEFT).reason
    code, said = beag("check", arm_run.path, "--namespace", "/beag_sim", "--timeout", PATIENCE)
    assert code == 0, said
    assert "SafetyMode is not installed" in said
    sim.enable()
    sim.count_statuses(3)
    assert not sent()
    sim.until(lambda: {"bridge", "planner", "policy", "sim_driver"} <= {*sim.node.get_node_names()})
    assert not topics_outside(sim.node, "/beag_sim")
    for node in ("planner", "policy", "bridge"):
        loaded = Path(f"/proc/{sim.launched.node(node).pid}/maps").read_text()
        assert "libtorch" not in loaded and "libglfw" not in loaded

    file = tmp_path / "live.urdf"
    assert (
        beag("describe", file, "--topic", "/beag_sim/robot_description", "--timeout", PATIENCE)[0]
        == 0
    )
    assert list(read_urdf(file.read_text()).joints) == arm_run.spec.joints


def test_check_shows_both_sides_of_a_mismatch(sim, arm_run):
    both = "the run needs left_shoulder_pan_joint.*reports elbow_joint"
    assert check_until(both, arm_run.path, "--namespace", "/beag_sim", "--prefix", "left_") == 2


def test_a_goal_in_base_is_the_same_place_as_in_base_link(sim):
    sim.cause("speed_scaling: 100")
    sim.enable()
    code, said = beag("goto", -0.45, -0.25, 0.45, "--frame", "base", "--namespace", "/beag_sim")
    assert (code, said.startswith("arrived")) == (0, True), said
    assert sim.record()["position"] == pytest.approx([0.45, 0.25, 0.45], abs=0.005)
    sent = sim.watch()
    assert sim.remote.goto(0.45, 0.25, 0.45, frame="base_link")
    assert sim.record()["position"] == pytest.approx([0.45, 0.25, 0.45], abs=0.005)
    moved = [command.points[-1].positions for command in sent()]
    assert not moved or np.ptp(moved, axis=0).max() < 0.02


@pytest.mark.parametrize(
    ("goal", "frame", "reason"),
    [
        ((0.4, 0.2, 0.3), "camera", "unknown frame 'camera'"),
        ((2.0, 0.2, 0.3), "", "out of reach"),
        ((0.5, 0.0, 0.2), "", "in an obstacle"),
        ((0.4, 0.2, 0.0), "", "table"),
        ((np.nan, 0.2, 0.3), "", "not finite"),
    ],
)
def test_a_bad_goal_is_refused_with_the_reason(sim, goal, frame, reason):
    sim.enable()
    outcome = sim.remote.goto(*goal, frame=frame)
    assert (outcome.state, reason in outcome.reason) == ("refused", True), outcome


def test_cancel_and_stop(sim):
    goal_id = set_off(sim)
    sim.remote.cancel()
    assert_held(sim, goal_id, "cancelled", "cancel")
    goal_id = set_off(sim)
    sim.remote.stop()
    assert_held(sim, goal_id, "paused", "stop service")


def test_a_gripper_is_ignored_and_a_second_publisher_of_zeros_is_a_fault(sim, arm_run):
    states = sim.publisher(JointState, "joint_states")
    gripper = sim.node.create_timer(
        0.01, lambda: states.publish(JointState(name=["finger"], position=[0.0]))
    )
    assert sim.remote.wait(set_off(sim, 100), PATIENCE)
    sim.node.destroy_timer(gripper)
    goal_id, zeros = set_off(sim), JointState(name=arm_run.spec.joints, position=[0.0] * 6)
    second = sim.node.create_timer(0.1, lambda: states.publish(zeros))
    assert_held(sim, goal_id, "faulted", "jumped", lambda: sim.node.destroy_timer(second))
    sim.node.destroy_publisher(states)


def test_a_protective_stop_and_a_jog(sim):
    goal_id = set_off(sim)
    sim.cause("stopped: true")
    assert_held(sim, goal_id, "paused", "speed scaling is 0")
    position = sim.record()["position"]
    sim.assert_silent()
    assert sim.record()["position"] == pytest.approx(position, abs=0.001)
    sim.cause("{jog: [0.8, 0, 0, 0, 0, 0], stopped: false}")
    sim.until(lambda: sim.record()["position"] != pytest.approx(position, abs=0.05))
    assert "call enable" in sim.remote.goto(*LEFT).reason
    assert sim.remote.wait(set_off(sim, 100), PATIENCE)


def test_the_drivers_own_signal_stops_it(sim):
    goal_id = set_off(sim)
    sim.cause("program: stopped")
    assert_held(sim, goal_id, "paused", "running is False", lambda: sim.cause("program: running"))


@pytest.mark.parametrize(("switch", "reason"), [("silent", "stale"), ("deaf", "not following")])
def test_a_silent_or_deaf_driver(sim, switch, reason):
    goal_id = set_off(sim)
    sim.cause(f"{switch}: true")
    assert_held(sim, goal_id, "faulted", reason, lambda: sim.cause(f"{switch}: false"))


def test_a_policy_that_hangs(sim):
    policy, goal_id = sim.launched.node("policy"), set_off(sim)
    policy.suspend()
    assert_held(sim, goal_id, "faulted", "no answer", policy.resume)


def test_a_second_publisher_of_actions_moves_nothing(sim):
    """The test answers every tick, rightly numbered, beside the policy."""

    def answer(message):
        tick, guidance = read_guided_tick(message)
        answers.publish(actions_message(Actions(tick.index, np.ones((1, 6)), guidance.progress)))

    goal_id = set_off(sim)
    answers = sim.publisher(Float64MultiArray, topics.ACTIONS, topics.LATCHED)
    guided = f"{sim.namespace}/{topics.GUIDED_TICKS}"
    ticks = sim.node.create_subscription(
        Float64MultiArray, guided, answer, topics.LATCHED, raw=True
    )
    assert_held(sim, goal_id, "faulted", "beag/actions has a second publisher")
    assert "second publisher" in sim.refusal()
    sim.node.destroy_subscription(ticks)
    sim.node.destroy_publisher(answers)


def test_ctrl_c_while_moving_holds_and_the_bridge_stops_last(sim):
    bridge, policy = sim.launched.node("bridge"), sim.launched.node("policy")
    set_off(sim, 100)
    policy.suspend()  # so that it is slow to stop
    interrupted = time.monotonic()
    os.killpg(sim.launched.process.pid, signal.SIGINT)
    sim.until(lambda: not bridge.is_running())
    assert time.monotonic() - interrupted > 3  # for as long as it ever waits for the others
    policy.resume()
    assert sim.launched.end() == 0
    assert "the launch is ending" in sim.launched.output
    before, last = (command.points[-1] for command in sim.commands[-2:])
    assert not any(last.velocities)
    assert last.positions == pytest.approx(before.positions, abs=0.11)  # a step and its braking


def kill_while_moving(session, driver, name):
    victim, start = session.launched.node(name), driver.plant.position
    session.enable()
    session.remote.send(LEFT)
    session.until(lambda: np.abs(driver.plant.position - start).max() > 0.02)
    victim.kill()
    pose = driver.plant.position
    assert session.launched.end() != 0
    ended = driver.time
    wait_until(lambda: driver.time > ended + 0.4 and np.abs(driver.plant.velocity).max() < 1e-3)
    assert np.abs(driver.plant.position - pose).max() < 0.2
    record = driver.record
    assert record.contacts == record.unsafe_commands == record.rejected == record.over_limit == 0


def test_the_bridge_killed_leaves_a_command_that_stops_the_arm(launch, arm_run):
    with hardware(arm_run.robot) as driver:
        session = Session(launch("deploy", run=arm_run.path, profile="ur5e", **LENIENT), "/")
        with session.remote:
            kill_while_moving(session, driver, "bridge")


def test_a_continuous_joint_passes_pi_with_no_velocities(launch, arm_run, tmp_path):
    urdf, home = turning_past_pi(arm_run.robot)
    (tmp_path / "arm.urdf").write_text(urdf)
    (tmp_path / "arm.yaml").write_text(json.dumps({"robot": {"urdf": "arm.urdf", "home": home}}))
    few = {"train": {"final_episodes": 1, "evaluation_episodes": 1}}
    run = train(tmp_path / "arm.yaml", few, out=tmp_path / "run", steps=8, quiet=True)
    with hardware(run.robot) as arm:
        arm.habits = ArmHabits(velocities="missing")
        session = Session(launch("deploy", run=run.path, speed=1, **LENIENT), "/")
        with session.remote:
            session.enable()
            assert session.remote.goto(*LEFT)
        assert arm.plant.position[0] > np.pi + 0.2 > 0 > arm.joint_state()[0][0]
        assert arm.record.unsafe_commands == arm.record.contacts == 0
        os.killpg(session.launched.process.pid, signal.SIGINT)
        assert session.launched.end() == 0


def test_the_policy_killed_with_forward_output_a_prefix_and_a_changed_cell(
    launch, arm_run, tmp_path
):
    (cell := tmp_path / "cell.yaml").write_text(
        "boxes: [{center: [0.4, -0.3, 0.1], size: [0.1, 0.1, 0.2]}]"
    )
    (profile := tmp_path / "left.yaml").write_text("{based_on: ur5e, rate: 100, prefix: left_}")
    with hardware(arm_run.robot, prefix="left_", output="forward") as driver:
        arguments = {"profile": profile, "output": "forward", "cell": cell}
        session = Session(launch("deploy", run=arm_run.path, **arguments, **LENIENT), "/")
        with session.remote:
            session.enable()
            assert (
                "in an obstacle" in session.remote.goto(-0.4, 0.3, 0.15, frame="left_base").reason
            )
            scenes = []
            session.node.create_subscription(
                MarkerArray, SCENE, lambda message: scenes.append(message), topics.LATCHED
            )
            session.until(lambda: scenes)
            [drawn] = [shape for shape in read_markers(scenes[0]) if shape.layer == "obstacles"]
            assert drawn.position == pytest.approx([0.4, -0.3, 0.1])
            kill_while_moving(session, driver, "policy")


def test_sim_time_with_no_clock_and_then_the_planner_killed(launch, arm_run):
    with hardware(arm_run.robot) as driver:
        arguments = LENIENT | {"use_sim_time": True, "state_timeout": WATCHFUL["state_timeout"]}
        session = Session(launch("deploy", run=arm_run.path, **arguments), "/")
        with session.remote:
            assert "/clock is silent" in session.refusal()
            assert driver.record.commands == 0
            clocks = session.publisher(Clock, "clock")
            # Ahead of the driver's stamps, which a late tick would otherwise put in the future.
            now, lead = session.node.get_clock().now, Duration(seconds=1.5)
            timer = session.node.create_timer(
                0.02, lambda: clocks.publish(Clock(clock=(now() + lead).to_msg()))
            )
            session.enable()
            goal_id = session.remote.send(RIGHT)
            session.until(lambda: driver.record.commands > 3)
            timer.cancel()
            assert "/clock is silent" in session.remote.wait(goal_id, PATIENCE).reason
            timer.reset()
            kill_while_moving(session, driver, "planner")


def test_a_base_gets_zero_on_stop_and_when_its_bridge_is_killed(launch, base_run):
    launched = launch(
        "deploy", run=base_run.path, driver="sim", namespace="cart", stamped=True, **LENIENT
    )
    session = Session(launched, "/cart", TwistStamped, "cmd_vel")

    def drive():
        session.enable()
        sent = session.watch()
        session.remote.send((4.0, 0.0))
        half_speed = pytest.approx(0.15)
        session.until(lambda: [one.twist.linear.x for one in sent()[-3:]] == [half_speed] * 3)

    with session.remote:
        session.until(lambda: session.node.count_publishers("/cart/cmd_vel") == 2)
        real = session.publisher(Odometry, "odom")  # as if a real base had this namespace
        wait_until(
            lambda: "another driver publishes here" in (session.refusal() or session.remote.stop())
        )
        session.node.destroy_publisher(real)
        assert session.commands == []
        drive()
        session.until(lambda: session.record()["position"][0] > 0.02)
        session.remote.stop()
        session.until(lambda: session.commands[-1].twist.linear.x == 0)
        drive()
        launched.node("bridge").kill()
        assert launched.end() != 0
        session.until(lambda: session.commands[-1].twist.linear.x == 0)
        assert "sent zero velocity" in launched.output


def test_a_real_robot_needs_a_named_run(tmp_path):
    command = [sys.executable, "-m", "beag", "launch", "deploy"]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert (result.returncode, "give the run folder" in result.stderr) == (2, True)
