"""Sensors that look alive and are wrong, and odd ones that are right. Default watchdogs."""

import math

import numpy as np
import pytest

from beag.run.preparing import prepare_run
from beag_core.errors import InputError
from beag_robots.piloting.profile import load_profile
from beag_robots.wheeled.senses.locating import Locator
from beag_sim.drivers.base_habits import BASE_FAULTS, BASE_HABITS
from tests.drivers.base_scenes import AHEAD, assert_holds, charge, moving, steer
from tests.drivers.bench import BaseBench

# What each fault must be called, and the seconds within which it must disarm a base at 0.3 m/s.
VERDICTS = {
    "stopped": ("not following", 1.5),
    "deaf": ("not following", 2.0),
    "silent": ("stale", 0.6),
    "scanner silent": ("scan: stale", 0.6),
    "scanner inf": ("no beam returns anything", 0.6),
    "scanner nan": ("no beam", 0.6),
    "scanner zeros": ("no beam", 0.6),
    "scanner frozen": ("repeats itself", 0.6),
    "scanner dead_ahead": ("no beam gives a reading from -38° to 38°", 0.6),
    "scanner long": ("ranges leapt by about .0.[23]", 0.7),
    "scanner mirrored": ("scanner's mount wrong", 0.7),
    "scanner backwards": ("scanner's mount wrong", 0.7),
    "scanner twin": ("second node", 0.7),
    "scanner mostly failing": ("most beams fail", 0.7),
    "odometry frozen": ("not following|is it frozen", 1.3),
    "odometry reversed": ("mount wrong|scale wrong", 1.0),
    "odometry halved": ("cannot keep up", 1.2),
    "odometry no_rotation": ("no rotation", 0.1),
    "odometry twin": ("second node", 0.1),
    "localiser silent": ("nothing from amcl_pose", 1.5 / 0.25),
    "localiser jumped": ("pose: it jumped", 0.2),
    "localiser off_map": ("outside the run's map", 0.2),
    "localiser lost": ("variance is 25 m²", 0.2),
    "localiser frozen": ("pose: ", 3.5),
    "localiser no_rotation": ("no rotation", 0.2),
    "localiser twin": ("pose: it jumped", 0.2),
    "joystick forwards": ("something else moved the base", 1.2),
    "joystick turning": ("something else moved the base", 1.2),
}
OPEN_FLOOR = "{robot: diff_drive, goal_box: {low: [-3, -3], high: [6, 3]}, start: [0, 0, 0]}"


@pytest.fixture(scope="module")
def open_bench(tmp_path_factory):
    """No map, nothing in sight, and a planner that sends it at whatever it meets."""
    folder = tmp_path_factory.mktemp("open")
    (folder / "open.yaml").write_text(OPEN_FLOOR)
    run = prepare_run(folder / "open.yaml", {"planner": {"foresight": False}}, folder / "run")
    guide = run.make_guide()
    return lambda **changes: BaseBench(run.robot, guide.copy(learning=True), steer, **changes)


def in_a_room(bench):
    for name, (center, size) in enumerate(
        [((2.0, 0), (0.1, 3)), ((-1.2, 0), (0.1, 3)), ((0, 0.9), (4, 0.1)), ((0, -1.3), (4, 0.1))]
    ):
        bench.driver.base.add_obstacle(str(name), center, size)
    return bench


def test_every_fault_of_the_rehearsal_is_tried_here_or_on_ros():
    assert BASE_FAULTS.keys() - VERDICTS.keys() == {"stamps ahead", "stamps behind"}


@pytest.mark.parametrize("fault", VERDICTS)
def test_a_fault_holds_the_base_and_it_drives_again_once_mended(base_bench, fault):
    bench, (cause, undo) = moving(base_bench()), BASE_FAULTS[fault]
    bench.cause(**cause)
    assert_holds(bench, *VERDICTS[fault], lambda: bench.cause(**undo))
    bench.driver.localiser.ask()  # as the bridge does after odometry has jumped
    moving(bench.enable(1.7))


@pytest.mark.parametrize(
    "fault",
    [
        *(n for n in VERDICTS if n.startswith("scanner") and n[8:] not in ("frozen", "long")),
        *("localiser jumped", "localiser off_map", "localiser lost", "localiser no_rotation"),
    ],
)
def test_a_fault_from_the_start_refuses_enable(base_bench, fault):
    enabled, reason = base_bench(habits=BASE_FAULTS[fault][0]).try_enable(1.0)
    assert not enabled
    assert reason.startswith(("scan: ", "pose: ")), reason


@pytest.mark.parametrize(
    "fault",
    [
        *("scanner inf", "scanner frozen", "scanner dead_ahead", "scanner mostly failing"),
        *("scanner twin", "scanner backwards", "odometry reversed", "odometry frozen"),
    ],
)
def test_with_no_map_a_fault_still_shows_before_the_wall(open_bench, fault):
    bench = in_a_room(open_bench())
    bench.policy = charge
    moving(bench).cause(**BASE_FAULTS[fault][0])
    assert_holds(bench, "", 2.0)


@pytest.mark.parametrize("center", [(1.5, 0), (3.5, 0), (-1.0, 1.5)])
def test_one_small_box_is_enough_to_show_that_the_scanner_has_failed(open_bench, center):
    bench = open_bench()
    bench.driver.base.add_obstacle("box", center, (0.3, 0.3))
    bench.policy = charge
    moving(bench).cause(scanner="inf")
    assert_holds(bench, "no beam returns anything", 1.0)


@pytest.mark.parametrize(
    ("lone", "factor", "offset"),
    [(False, 1, 0.3), (False, 1, 0.08), (False, 1.2, 0), (True, 1, 0.3)],
)
def test_with_no_map_ranges_that_leap_are_a_fault_until_they_leap_back(
    open_bench, lone, factor, offset
):
    bench = open_bench() if lone else in_a_room(open_bench())
    bench.driver.base.add_obstacle("box", (1.5, 0), (0.3, 0.3))
    bench.policy = charge
    moving(bench).garble = lambda laser: laser._replace(ranges=factor * laser.ranges + offset)
    assert_holds(bench, "ranges leapt", 0.7)
    assert "ranges leapt" in bench.try_enable(1)[1]
    bench.garble = lambda laser: laser
    moving(bench.enable(1))


def test_a_lone_thing_that_hurries_away_is_no_leap_of_the_ranges(open_bench):
    bench = open_bench()
    bench.driver.base.add_obstacle("cart", (1.0, 0), (0.3, 0.6))
    began = bench.enable().now + 0.5
    bench.garble = lambda laser: laser._replace(
        ranges=laser.ranges + 2.5 * np.clip(bench.now - began, 0, 1)
    )
    bench.run(3)
    assert bench.pilot.armed, bench.status


@pytest.mark.parametrize("short", [0, 0.005])
def test_with_no_map_a_scanner_that_fails_as_its_range_max_shows_too(open_bench, short):
    bench = in_a_room(open_bench())
    bench.policy = charge
    moving(bench).garble = lambda laser: laser._replace(
        ranges=np.full(len(laser.ranges), laser.range_max - short)
    )
    assert_holds(bench, "no beam returns anything", 1.0)


@pytest.mark.parametrize("size", [0.03, 0.3])
def test_a_lone_thing_may_pass_behind_a_scanner_or_between_its_beams(open_bench, size):
    bench = open_bench()
    bench.driver.base.add_obstacle("lone", (1.0, 0.5), (size, size))

    def of_270_degrees(laser):
        cut = len(laser.ranges) // 8
        start = laser.angle_min + cut * laser.angle_increment
        return laser._replace(ranges=laser.ranges[cut:-cut], angle_min=start)

    bench.garble = of_270_degrees
    assert bench.enable().goto((3.0, 0.0)) == "arrived", bench.status


def test_with_no_map_a_mirrored_scan_shows_in_the_first_turn(open_bench):
    bench = in_a_room(open_bench(habits={"scanner": "mirrored"}))
    bench.enable().start((-0.6, 0.0))
    assert_holds(bench, "the scan shows about", 1.5)


def test_wheels_twice_the_size_that_the_driver_thinks_show_in_the_scan(open_bench):
    bench = in_a_room(open_bench(habits={"odometry": "halved"}, speed=0.4))
    receive, bench.policy = bench.driver.receive, charge
    bench.driver.receive = lambda twist: receive(2 * twist)
    bench.enable().start(AHEAD)
    assert_holds(bench, "the scan shows about", 7)


def test_a_frozen_scanner_without_noise_shows_once_the_base_moves(base_bench):
    bench = base_bench(habits={"noise": 0, "dropouts": 0}).enable(2)
    bench.cause(scanner="frozen")
    bench.run(2)
    assert bench.pilot.armed  # it cannot be told from a simulator's, at rest
    bench.start(AHEAD)
    assert_holds(bench, "repeats itself", 1.5)


@pytest.mark.parametrize("joystick", [(0.1, 0), (-0.1, 0), (0, 0.4)])
@pytest.mark.parametrize("under_way", [False, True])
def test_a_gentle_joystick_disarms_at_half_speed_too(base_bench, joystick, under_way):
    bench = base_bench(speed=0.5)
    (moving(bench) if under_way else bench.enable()).run(1)
    bench.cause(joystick=joystick)
    assert_holds(bench, "something else moved the base", 0.7, lambda: bench.cause(joystick=(0, 0)))


@pytest.mark.parametrize("habit", BASE_HABITS)
def test_an_odd_but_healthy_base_drives_round_a_corner(base_bench, habit):
    bench = base_bench(habits=BASE_HABITS[habit][0], seed=1).enable()
    assert bench.goto((-0.2, 1.6)) == "arrived", bench.status
    assert bench.miss((-0.2, 1.6)) < 0.16
    assert bench.planner.failure_count == bench.driver.contacts == 0


@pytest.mark.parametrize("habits", [{}, {"mount": "laser_ahead"}, {"posts": True}])
def test_on_an_open_floor_silence_is_open_space(open_bench, habits):
    bench = open_bench(habits=habits).enable(1)
    assert bench.goto((1.5, 1.0)) == "arrived", bench.status


@pytest.mark.parametrize("side", [1, -1])
def test_it_docks_through_the_heading_at_which_odometry_wraps(open_bench, side):
    bench = open_bench(pose_topic=None).enable()
    for yaw in (2.6 * side, -2.6 * side):
        bench.start({"position": [0, 0], "yaw": yaw})
        assert bench.run(10, lambda: bench.status[0] == "arrived"), bench.driver.base.pose
        assert abs(math.remainder(bench.driver.base.pose[2] - yaw, math.tau)) < 0.05


@pytest.mark.parametrize("zero_is_clear", [False, True])
def test_nan_is_open_space_only_where_the_task_says_so(base_bench, base_run, zero_is_clear):
    """As on a TurtleBot 3, the number of beams changes too."""
    task = base_run.robot.task
    task = task.model_copy(update={"robot": task.robot | {"zero_is_clear": zero_is_clear}})
    robot, rng = type(base_run.robot)(task, base_run.path), np.random.default_rng(0)
    bench = BaseBench(robot, base_bench().planner, steer)

    def like_an_lds(laser):
        ranges = np.where(laser.ranges > 2, np.nan, laser.ranges)
        count = len(ranges) - int(rng.integers(3))
        return laser._replace(ranges=ranges[:count], range_min=0.0, range_max=2.0)

    bench.garble = like_an_lds
    if zero_is_clear:
        assert bench.enable().goto((2.0, 0.0)) == "arrived", bench.status
    else:
        assert "no beam gives a reading" in bench.try_enable()[1]


def test_people_walking_past_are_no_fault(open_bench):
    bench, rng = in_a_room(open_bench()), np.random.default_rng(0)
    phases = rng.uniform(0, math.tau, 5)

    def with_legs(laser):
        angles = laser.angle_min + laser.angle_increment * np.arange(len(laser.ranges))
        ranges = laser.ranges.copy()
        if bench.now % 8 < 5:  # it stands for them, so they come and go
            return laser
        for phase, way in zip(phases, (1, -1, 1, -1, 1), strict=True):
            bearing = 1.2 + abs((phase + way * 1.4 * bench.now) % 7.8 - 3.9)  # never ahead
            ranges[np.cos(angles - bearing) > math.cos(0.25)] = 0.7
        return laser._replace(ranges=ranges)

    bench.garble = with_legs
    assert bench.enable().goto((1.5, 0.0)) == "arrived", bench.status


@pytest.mark.parametrize("habits", [{"range_min": 0.45}, {"mount": "laser_ahead"}])
def test_it_does_not_arm_with_something_too_near_to_see(open_bench, habits):
    bench = in_a_room(open_bench(habits=habits))
    bench.driver.base.add_obstacle("crate", (0.3, 0), (0.1, 0.5))
    enabled, reason = bench.try_enable()
    assert (enabled, "nothing within range_min" in reason) == (False, True), reason


@pytest.mark.parametrize("habits", [{"range_min": 0.45}, {"mount": "laser_ahead"}])
def test_what_has_entered_the_blind_zone_is_not_hit(open_bench, habits):
    bench = in_a_room(open_bench(habits=habits))
    bench.policy = charge
    bench.enable().start(AHEAD)
    bench.run(10)
    assert (bench.driver.contacts, bench.pilot.armed) == (0, True), bench.status
    assert 1.6 < bench.driver.base.pose[0] < 1.95 - 0.18


@pytest.mark.parametrize("speed", [0.05, 0.12])
def test_wheels_that_ignore_a_crawl_get_there_no_faster_than_asked(base_bench, speed):
    bench = base_bench(speed=speed).enable()
    bench.start((0.3, 0.15))
    assert bench.run(40, lambda: bench.status[0] != "moving")
    assert bench.status[0] == "arrived", bench.status
    assert bench.driver.metres < 0.3 * speed * bench.now


def test_a_crawl_still_notices_an_emergency_stop(base_bench):
    bench = base_bench(speed=0.05).enable()
    bench.cause(stopped=True)
    bench.start(AHEAD)
    assert_holds(bench, "not following", 6)


@pytest.mark.parametrize(
    ("scan_mount", "described", "refusal"),
    [
        ([0, 0, 0.15, math.pi, 0, 0], False, None),
        ([0, 0, 0.4, 0, math.pi, math.pi], True, None),  # the same turn, said otherwise
        (
            [0, 0, 0],
            True,
            "but robot_description puts 'laser_upside_down' at [0.0, 0.0, 0.15, 3.14",
        ),
        ([0.1, 0, 0, math.pi, 0, 0], True, "scan_mount is [0.1, "),
        ([0, 0, 0], False, "scanner's mount wrong"),  # the map gives it away
        ([0, 0, 0, 0, 0.5, 0], False, "not level"),
        (None, False, "set scan_mount"),
    ],
)
def test_an_upside_down_scanners_mount(base_bench, scan_mount, described, refusal):
    bench = base_bench(habits={"mount": "laser_upside_down"}, scan_mount=scan_mount)
    if not described:
        bench.machine.hear_description("")
    enabled, reason = bench.try_enable(1)
    assert enabled if refusal is None else refusal in reason, reason


def test_a_mount_of_four_numbers_is_refused():
    with pytest.raises(InputError, match=r"scan_mount: give \[x, y, yaw\] or"):
        load_profile("diff_drive", {"scan_mount": [0, 0, 0, 0]})


def test_a_late_fix_is_applied_where_the_base_then_was():
    locator = Locator(localised=True)
    for tenth in range(11):
        locator.hear_odometry((tenth / 10, 0, 0), np.array([1.0, 0]), tenth / 10, tenth / 10)
    locator.hear_fix((5, 5, math.pi / 2), measured_at=0.45, now=1)
    assert locator.pose == pytest.approx((5, 5.55, math.pi / 2))


@pytest.mark.parametrize("error", [(0.24, 0.1, 0.18), (-0.2, -0.15, -0.1), (0, 0, 0)])
def test_an_old_fix_is_not_current_and_the_scan_can_mend_it(base_bench, error):
    bench = base_bench(habits={"localiser": "silent"})
    bench.run(0.2)
    bench.machine.hear_fix(error, "map", (0.02, 0.02), bench.now - 60, bench.now)
    assert "waiting for a current one" in bench.try_enable(0.3)[1]
    bench.machine.make_do_with_old_fix(bench.now)
    assert bench.enable().machine.locator.pose == pytest.approx((0, 0, 0), abs=0.04)
