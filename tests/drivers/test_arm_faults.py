"""Each fault, against the simulated driver, with the default watchdogs and a clock of our own."""

from pathlib import Path

import numpy as np
import pytest

from beag_robots.piloting.machine import Trouble
from beag_sim.drivers.arm_habits import ARM_FAULTS, ArmEvent
from beag_sim.robots.arm import Arm
from tests.drivers.bench import turning_past_pi

FAR, NEAR = (0.35, 0.42, 0.25), (0.45, 0.2, 0.5)
PERIOD = 0.05
OUTPUTS = ["trajectory", "forward"]


def moving(bench):
    bench.enable().start(FAR)
    bench.run(0.4)
    assert np.abs(bench.driver.plant.velocity).max() > 0.4
    return bench


def last_point(command):
    return np.array(command.points[-1].positions) if hasattr(command, "points") else command


def assert_safe(bench):
    record = bench.driver.record
    assert record.contacts == record.unsafe_commands == record.over_limit == record.rejected == 0
    assert record.top_speed < 1.25 * 0.8, "a leap"


def assert_holds(bench, reason, detectable_after=0.0, state="faulted"):
    """Within three periods of being detectable: a hold, then silence, standstill and no goal."""
    began = bench.now
    assert bench.run(detectable_after + 3 * PERIOD, lambda: not bench.pilot.armed)
    assert (bench.status[0], reason in bench.status[1]) == (state, True), bench.status
    noticed = bench.now
    bench.run(1.0)
    after = [time for time, _ in bench.sent if time >= noticed]
    assert after[0] <= began + detectable_after + 3 * PERIOD + 1e-6
    if bench.driver.forward:
        assert after[-1] - noticed < 0.3  # its braking is a ramp of positions
    else:
        assert len(after) == 1
    assert np.abs(bench.driver.plant.velocity).max() < 1e-3
    assert_safe(bench)


def assert_needs_enable(bench):
    """With the cause gone nothing moves, not even on enable, until a new goal."""
    sent, pose = len(bench.sent), bench.q
    bench.run(2.0)
    assert bench.goto(NEAR) == "refused"
    bench.enable().run(0.5)
    assert len(bench.sent) == sent
    assert np.abs(bench.q - pose).max() < 0.005
    assert bench.planner.failure_count == 0
    assert bench.goto(NEAR) == "arrived"
    assert_safe(bench)


@pytest.mark.parametrize("output", OUTPUTS)
def test_it_sends_nothing_until_enabled_and_nothing_after_arrival(arm_bench, output):
    bench = arm_bench(output=output)
    bench.run(0.5)
    assert bench.goto(FAR) == "refused"
    assert "enable" in bench.status[1]
    bench.enable().run(0.5)
    assert bench.sent == []
    for goal in (FAR, (0.4, -0.3, 0.55)):
        assert bench.goto(goal) == "arrived"
        bench.run(0.2)
        sent = len(bench.sent)
        bench.run(1.0)
        assert len(bench.sent) == sent
        assert bench.miss(goal) < 0.005
    assert_safe(bench)
    assert bench.driver.record.cruising_ticks > 30
    assert bench.driver.record.stop_starts == 0


def test_commands_keep_the_speed_and_acceleration_limits(arm_bench):
    bench = moving(arm_bench())
    assert bench.goto((0.4, -0.3, 0.55)) == "arrived"  # turns it round at full speed
    passed = [next(p for p in c.points if p.seconds > 0.049).positions for _, c in bench.sent]
    assert 0.7 < np.abs(np.diff(passed, axis=0)).max() / PERIOD <= 0.8 + 1e-6
    assert np.abs(np.diff(passed, 2, axis=0)).max() / PERIOD**2 <= 5 + 1e-6


def test_the_default_speed_is_a_quarter_and_fails_no_waypoint(arm_bench):
    bench = arm_bench(speed=0.25).enable()
    assert bench.goto(FAR) == "arrived"
    assert 0.15 < bench.driver.record.top_speed < 0.25
    assert bench.planner.failure_count == 0


@pytest.mark.parametrize("percent", [10, 50])
def test_speed_scaling_slows_it_with_no_fault_and_resumes_by_itself(arm_bench, percent):
    bench = moving(arm_bench())
    bench.driver.scaling = percent / 100
    bench.run(0.4)
    before = bench.q
    bench.run(0.3)
    assert np.abs(bench.q - before).max() / 0.3 == pytest.approx(0.008 * percent, rel=0.35)
    bench.run(0.2 if percent == 50 else 3.0)
    bench.driver.scaling = 1.0
    assert bench.finish() == "arrived"
    assert bench.planner.failure_count == 0
    assert_safe(bench)


def shuffled(names, positions, velocities, rng=np.random.default_rng(0)):  # noqa: B008
    order = rng.permutation(len(names))
    return [[[values[i] for i in order] for values in (names, positions, velocities)]]


HARMLESS = {
    "shuffled joints": shuffled,
    "NaN velocities": lambda names, q, v: [(names, q, [np.nan] * 6)],
    "no velocities": lambda names, q, v: [(names, q, [])],
    "a gripper's own messages": lambda *state: [state, (["finger"], [0.02], [])],
    "a message per joint": lambda *state: [([n], [q], [v]) for n, q, v in zip(*state, strict=True)],
    "a message with no positions": lambda *state: [state, (state[0], [], state[2])],
}


@pytest.mark.parametrize("garble", HARMLESS.values(), ids=HARMLESS)
def test_odd_but_valid_joint_states_change_nothing(arm_bench, garble):
    bench = arm_bench()
    bench.garble = garble
    assert moving(bench).finish() == "arrived"
    assert bench.miss(FAR) < 0.005
    assert_safe(bench)


HARMFUL = {
    "a second publisher of zeros": (lambda *s: [s, (s[0], [0.0] * 6, [])], "jumped", 0),
    "a NaN position": (lambda names, q, v: [(names, [np.nan, *q[1:]], v)], "is nan", 0),
    "silence": (lambda *state: [], "stale", 0.1),
    "only the gripper is left": (lambda *state: [(["finger"], [0.02], [])], "stale", 0.1),
    "one joint is missing": (lambda *state: [[values[1:] for values in state]], "stale", 0.1),
}


@pytest.mark.parametrize(("garble", "reason", "after"), HARMFUL.values(), ids=HARMFUL)
def test_bad_joint_states_brake_along_the_commanded_way(arm_bench, garble, reason, after):
    bench = moving(arm_bench())
    good, bench.garble = bench.garble, garble
    assert_holds(bench, reason, after)
    enabled, why = bench.try_enable()
    assert not enabled
    assert reason in why
    bench.garble = good
    assert_needs_enable(bench)


def test_a_republished_old_state_is_stale_by_its_stamp(arm_bench):
    bench = moving(arm_bench())
    state, stamp = (bench.driver.names, bench.q.tolist(), []), bench.now
    bench.feed = lambda: bench.machine.joints.hear(*state, stamp, bench.now)
    assert_holds(bench, "stale", 0.1)


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("signal", ["scaling", "safety mode", "none"])
def test_a_protective_stop_drops_the_target(arm_bench, signal, output):
    bench = moving(arm_bench(output=output))
    bench.driver.stopped, bench.tells_scaling = True, signal == "scaling"
    topic = "io_and_status_controller/safety_mode"
    if signal == "safety mode":
        bench.machine.hear_signal(topic, 3)
    if signal == "none":
        assert_holds(bench, "not following", 0.4)  # the arm coasts, then stall_timeout
    else:
        assert_holds(bench, "the driver stopped", state="paused")
        assert not bench.try_enable()[0]
    bench.run(9.0 if (signal, output) == ("scaling", "trajectory") else 0.5)
    stood = bench.q
    bench.driver.stopped = False
    bench.machine.hear_signal(topic, 1)
    bench.run(0.5)
    assert np.abs(bench.q - stood).max() < 0.02, "it went on to the old target"
    assert_needs_enable(bench)


@pytest.mark.parametrize("output", OUTPUTS)
def test_after_a_jog_while_paused_it_starts_from_where_the_arm_is(arm_bench, output):
    bench = moving(arm_bench(output=output))
    bench.driver.stopped = True
    assert_holds(bench, "the driver stopped", state="paused")
    bench.driver.place(bench.q + np.eye(6)[0] * 0.8)
    bench.driver.stopped = False
    assert_needs_enable(bench)


def test_it_does_not_fight_whatever_else_moves_a_resting_arm(arm_bench):
    bench = arm_bench().enable()
    assert bench.goto(NEAR) == "arrived"
    bench.run(0.5)
    sent = len(bench.sent)
    for _ in range(10):
        bench.driver.place(bench.q + 0.01)
        bench.run(PERIOD)
    assert "something else moved the arm" in bench.status[1]
    assert len(bench.sent) == sent
    assert_needs_enable(bench)


def test_a_nudge_too_small_to_disarm_is_not_snapped_back(arm_bench):
    bench = arm_bench().enable()
    bench.driver.place(bench.q + 0.04)
    bench.run(0.5)
    pose = bench.q
    bench.start(FAR)
    assert bench.run(1, lambda: bench.sent)
    assert np.abs(last_point(bench.sent[0][1]) - pose).max() < 0.02


def test_a_moving_arm_that_is_pushed_is_held_where_it_is(arm_bench):
    bench = moving(arm_bench())
    bench.driver.deaf = True
    bench.driver.place(bench.q + np.eye(6)[5] * 0.09)
    assert bench.run(3 * PERIOD, lambda: not bench.pilot.armed)
    bench.run(0.5)
    assert "something else moved the arm: wrist_3_joint" in bench.status[1]
    assert last_point(bench.sent[-1][1]) == pytest.approx(bench.q, abs=0.003)


@pytest.mark.parametrize("speed", [1, 0.25])
def test_a_controller_that_ignores_commands_is_a_stall(arm_bench, speed):
    bench = arm_bench(speed=speed).enable()
    bench.driver.deaf = True
    bench.start(FAR)
    assert bench.run(
        1, lambda: bench.sent and np.abs(last_point(bench.sent[-1][1]) - bench.q).max() > 0.03
    )
    assert_holds(bench, "not following", 0.25)
    assert last_point(bench.sent[-1][1]) == pytest.approx(bench.q, abs=0.003)
    bench.driver.deaf = False
    assert_needs_enable(bench)


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize(
    ("policy", "reason"),
    [(None, "no answer"), (lambda *_: np.full((1, 6), np.nan), "not finite")],
    ids=["silent", "NaN"],
)
def test_a_broken_planner_or_policy_holds(arm_bench, policy, reason, output):
    bench = moving(arm_bench(output=output))
    good, bench.policy = bench.policy, policy
    assert_holds(bench, reason, PERIOD)  # the next tick is the first that can go unanswered
    assert not bench.try_enable(1.5)[0]
    bench.policy = good
    assert_needs_enable(bench)


def test_a_policy_that_drives_at_the_board_touches_nothing_and_gives_up(arm_bench):
    bench = arm_bench(goal_timeout=3).enable()
    bench.policy = lambda *_: np.array([[0, 10.0, 0, 0, 0, 0]])
    assert bench.goto(FAR) == "unreachable"
    bench.run(0.5)
    assert bench.pilot.armed
    assert_safe(bench)


@pytest.mark.parametrize("output", OUTPUTS)
def test_whichever_command_is_the_last_stops_the_arm(arm_bench, output):
    for seconds in (0.12, 0.43, 0.8):
        bench = arm_bench(output=output, seed=round(100 * seconds)).enable()
        bench.start(FAR)
        bench.run(seconds)
        bench.bridge_runs, pose = False, bench.q
        bench.run(0.7)
        assert np.abs(bench.driver.plant.velocity).max() < 1e-3
        assert 0 < np.abs(bench.q - pose).max() < 0.2
        bench.bridge_runs = True  # it was only suspended
        assert_holds(bench, "ran")


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("ticks", [1.4, 1.9, 2.9, 12])
def test_within_a_longer_deadline_late_answers_cause_no_leap(arm_bench, output, ticks):
    bench = moving(arm_bench(output=output, answer_timeout=1))
    good, bench.policy = bench.policy, None
    bench.run(ticks * PERIOD)
    bench.policy = good
    assert bench.finish() == "arrived"
    assert_safe(bench)


def test_a_cancelled_or_refused_goal_brakes_and_stays_armed(arm_bench):
    for interrupt, state in (
        (lambda bench: bench.cancel(), "cancelled"),
        (lambda bench: bench.start((0.4, 0.2, 0)), "refused"),
    ):
        bench = moving(arm_bench())
        sent = len(bench.sent)
        interrupt(bench)
        bench.run(1.0)
        assert (bench.status[0], len(bench.sent)) == (state, sent + 1)
        assert bench.goto(NEAR) == "arrived"
        assert_safe(bench)


@pytest.mark.parametrize("output", OUTPUTS)
def test_a_continuous_joint_passes_pi_without_a_leap(arm_run, arm_bench, output):
    urdf, home = turning_past_pi(arm_run.robot)
    task = arm_run.robot.task
    task = task.model_copy(update={"robot": task.robot | {"home": home}})
    bench = arm_bench(Arm.from_urdf(urdf, task, Path()), output=output)
    assert moving(bench).finish() == "arrived"
    assert bench.q[0] > np.pi + 0.2 > 0 > bench.machine.joints.position[0]
    assert_safe(bench)
    bench.pilot.disarm(Trouble("a test"), bench.now)
    assert bench.enable().goto(NEAR) == "arrived"  # now commanded from the other turn
    assert_safe(bench)


def test_a_dry_run_plans_and_sends_nothing(arm_bench):
    bench = arm_bench(dry_run=True).enable()
    bench.start(FAR)
    bench.run(1.0)
    assert bench.sent == []
    assert bench.machine.robot.places.points(bench.planner.plan()[-1]) == pytest.approx(
        FAR, abs=1e-4
    )
    assert "dry run" in bench.status[1]


def test_a_stop_just_before_a_stall_is_found_leaves_no_target_either(arm_bench):
    bench = moving(arm_bench(stall_timeout=5))
    bench.driver.stopped, bench.tells_scaling = True, False
    bench.run(0.6)
    bench.pilot.disarm(Trouble("the stop service", "paused"), bench.now)
    bench.run(0.5)
    assert last_point(bench.sent[-1][1]) == pytest.approx(bench.q, abs=0.003)


def test_an_arm_that_brakes_slowly_is_held_where_it_comes_to_rest(arm_bench):
    bench = moving(arm_bench())
    bench.driver.stopped = True
    for _ in range(30):
        bench.driver._target = bench.driver._target + 0.003 * np.eye(6)[0]
        bench.run(0.01)
    bench.run(1.0)
    stood, bench.driver.stopped = bench.q, False
    bench.run(0.5)
    assert np.abs(bench.q - stood).max() < 0.005
    assert_needs_enable(bench)


@pytest.mark.parametrize(("fault", "seconds"), [("deaf controller", 0.8), ("frozen states", 2)])
def test_under_a_long_stall_timeout_a_slow_arm_does_not_leap(arm_bench, fault, seconds):
    bench = arm_bench(speed=0.25, stall_timeout=1).enable()
    bench.start(FAR)
    for event, lasting in zip(({}, *ARM_FAULTS[fault]), (0.7, seconds, 1), strict=True):
        ArmEvent(**event).apply(bench.driver)
        bench.run(lasting)
    assert bench.status[0] == ("moving" if seconds < 1 else "faulted")
    assert bench.driver.record.top_lead < 0.07
    assert bench.driver.record.top_speed < 1


@pytest.mark.parametrize("output", ["trajectory", "forward"])
def test_a_pose_and_then_a_line_through_either_controller(arm_bench, output):
    bench, places = arm_bench(output=output).enable(), []
    assert bench.goto({"position": [0.45, 0.35, 0.3], "yaw": 1}) == "arrived"
    bench.start({"position": [0.45, 0.35, 0.12], "line": True})
    tool = bench.machine.robot.kinematics().tool
    start = tool(bench.q)
    assert bench.run(20, lambda: places.append(tool(bench.q)) or bench.status[0] != "moving")
    assert bench.status[0] == "arrived"
    assert np.linalg.norm(np.array(places)[:, :2] - start[:2], axis=1).max() < 0.002
    assert places[-1][2] == pytest.approx(0.12, abs=0.002)
    assert_safe(bench)


@pytest.mark.parametrize("speed", [1, 0.25])
@pytest.mark.parametrize("seconds", [0.3, 0.5])
@pytest.mark.parametrize("fault", ["deaf controller", "frozen states"])
def test_a_driver_that_wakes_near_a_stall_makes_no_leap(arm_bench, fault, seconds, speed):
    bench = arm_bench(speed=speed).enable()
    bench.start(FAR)
    bench.run(0.4)
    for event, duration in zip(ARM_FAULTS[fault], (seconds, 1.0), strict=True):
        ArmEvent(**event).apply(bench.driver)
        bench.run(duration)
    assert bench.driver.record.top_speed < 1.25 * 0.8


@pytest.mark.parametrize(("output", "most"), [("trajectory", 1.25), ("forward", 1.4)])
@pytest.mark.parametrize("delay", [0, 0.06])
def test_a_controller_that_misses_some_commands_goes_on_with_no_leap(
    arm_bench, output, most, delay
):
    """A setpoint that ran on without the arm would make it go at up to 2.4 rad/s."""
    for seed, seconds in enumerate((0.1, 0.15, 0.2, 0.25)):
        bench = arm_bench(output=output, seed=seed)
        bench.driver.delay = delay
        moving(bench).driver.deaf = True
        bench.run(seconds)
        bench.driver.deaf = False
        bench.run(0.4)
        assert bench.driver.record.top_speed < most
    assert bench.finish() == "arrived"
    assert bench.driver.record.contacts == bench.driver.record.unsafe_commands == 0


@pytest.mark.parametrize("output", OUTPUTS)
def test_a_goal_cancelled_while_the_arm_lags_leaves_no_way_to_catch_up(arm_bench, output):
    bench = moving(arm_bench(output=output))
    bench.driver.deaf = True
    bench.run(0.25)
    bench.cancel()
    bench.driver.deaf, pose = False, bench.q
    bench.run(1.0)
    assert np.abs(bench.q - pose).max() < 0.1
    assert bench.goto(NEAR) == "arrived"
    assert bench.driver.record.top_speed < 1.4
