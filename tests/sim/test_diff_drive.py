import io
import math

import numpy as np
import pytest
from PIL import Image

from beag_core.episodes import SimSettings
from beag_core.errors import InputError
from beag_core.storage import read_state, write_state
from beag_core.yaml_io import dump_yaml
from beag_robots.wheeled.control.shield import CRAWL
from beag_sim.robots import load_robot
from beag_sim.robots.diff_drive import BaseSettings, Scan, SimulatedBase, observe, shape, shield
from beag_sim.simulation import TrainingSimulation

BASE = BaseSettings()
FULL_AHEAD = np.array([BASE.max_speed, 0.0])


def laser(ranges, first=-math.pi, span=2 * math.pi, **extra):
    return Scan.from_laser(ranges, first, span / len(ranges), 0.12, 3.5, **extra)


def wall_ahead(metres, beams=360, first=-math.pi, span=2 * math.pi):
    cosines = np.cos(first + span / beams * np.arange(beams))
    return np.where(cosines > metres / 3.5, metres / cosines, np.inf)


def room(scan):
    return observe((0, 0, 0), (0, 0), scan, BASE)[8:]


@pytest.fixture(scope="module")
def office():
    return load_robot("base_office")


@pytest.fixture(scope="module")
def clutter(tmp_path_factory):
    """A turned 6 m room full of posts one pixel thick."""
    folder = tmp_path_factory.mktemp("clutter")
    posts = np.random.default_rng(0).random((120, 120)) < 0.003
    Image.fromarray(np.where(posts, 0, 254).astype(np.uint8)).save(folder / "map.png")
    thresholds = {"negate": 0, "occupied_thresh": 0.65, "free_thresh": 0.196}
    content = {"image": "map.png", "resolution": 0.05, "origin": [3, -1, 0.6]} | thresholds
    (folder / "map.yaml").write_text(dump_yaml(content))
    (folder / "task.yaml").write_text("robot: diff_drive\nworld: {map: map.yaml}")
    return folder / "task.yaml"


@pytest.mark.parametrize(
    "geometry",
    [(360, -math.pi, 2 * math.pi), (360, 0, 2 * math.pi), (1081, -2.35, 4.7), (640, 2.0, -4.0)],
)
def test_any_scanner_sees_the_same_room(geometry):
    scan = laser(wall_ahead(0.77, *geometry), *geometry[1:])
    degrees = np.array([-55, -35, -17, 0, 17, 35, 55])
    expected = (0.77 - 0.22) / np.cos(np.radians(degrees)) / 1.1
    assert room(scan) == pytest.approx([1, 1, 1, *expected, 1, 1, 1], abs=0.005)


def test_a_mounted_scanner_is_moved_into_the_bases_frame():
    scan = Scan.from_laser([1.0, np.inf], math.pi / 2, math.pi / 2, 0.1, 5, (0.1, 0.2, math.pi))
    assert scan.points == pytest.approx(np.array([[0.1, -0.8]]))
    assert not scan.blind


@pytest.mark.parametrize("value", [np.inf, np.nan, 0.0, 0.05, 4.5, -1.0])
def test_readings_outside_the_range_are_no_obstacles(value):
    ranges = np.full(360, np.inf)
    ranges[::3] = value
    scan = laser(ranges)
    assert room(scan).min() == 1
    assert shield(FULL_AHEAD, FULL_AHEAD, scan, BASE).tolist() == FULL_AHEAD.tolist()


def test_minus_infinity_is_something_too_near_to_measure():
    ranges = np.full(360, np.inf)
    ranges[180] = -np.inf
    assert shield(np.array([0.1, 0.0]), (0, 0), laser(ranges), BASE)[0] == 0


@pytest.mark.parametrize(
    "scan",
    [
        laser(np.full(360, np.nan)),
        laser(np.zeros(360)),
        laser(np.where(np.abs(np.arange(360) - 180) < 50, np.nan, 2.0)),
        laser(np.full(90, 2.0), first=math.pi / 2, span=math.pi),
        Scan.from_laser([], 0, 0.1, 0.1, 3.5),
        Scan.from_laser([2.0] * 9, 0, math.nan, 0.1, 3.5),
        Scan.from_laser([2.0] * 9, 0, 0.1, 0.0, 0.0),
    ],
)
def test_a_base_that_cannot_see_ahead_does_not_drive(scan):
    assert shield(np.array([0.1, 0.0]), (0, 0), scan, BASE)[0] == 0
    assert np.isfinite(room(scan)).all()


def test_zero_can_mean_nothing_in_sight():
    assert not laser(np.zeros(360), zero_is_clear=True).blind


def test_the_shaper_limits_speed_and_acceleration():
    assert shape((9, -9), (0, 0), BASE) == pytest.approx([0.18, -0.8])
    assert shape((9, -9), (0.18, -0.8), BASE) == pytest.approx([0.3, -1.5])
    assert shape((9, -9), (0.1, -0.5), BASE, speed_scale=0.5) == pytest.approx([0.15, -0.75])
    assert shape((-9, 0), (0, 0), BASE).tolist() == [0, 0]
    assert shape((math.nan, 1), (0.1, 0.5), BASE).tolist() == [0, 0]


def test_a_base_that_is_too_near_a_wall_may_turn_and_leave():
    near = laser(wall_ahead(0.2))
    assert shield(np.array([0.1, 0.5]), (0, 0), near, BASE).tolist() == [0, 0.5]
    behind = laser(np.roll(wall_ahead(0.2), 180))
    assert shield(np.array([0.1, 0.0]), (0, 0), behind, BASE).tolist() == [CRAWL, 0]


def test_the_simulated_scan_agrees_with_the_maps_pixels(clutter):
    robot, rng = load_robot(clutter), np.random.default_rng(0)
    base, plan = SimulatedBase(robot), robot.ground.plan
    angles, along = np.linspace(-math.pi, math.pi, 90), np.arange(0, 2.0005, 0.001)
    for _ in range(4):
        base.place([*robot.random_place(rng), rng.uniform(-3, 3)])
        beams = np.stack([np.cos(angles + base.pose[2]), np.sin(angles + base.pose[2])], axis=1)
        rows, columns = plan.pixel(base.pose[:2] + along[:, None, None] * beams)
        blocked = ~np.pad(plan.free, 50)[rows + 50, columns + 50]
        marched = np.where(blocked.any(axis=0), along[blocked.argmax(axis=0)], np.inf)
        assert base.ranges(angles, 2.0) == pytest.approx(marched, abs=0.002)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"radius": 0.105, "max_speed": 0.22, "period": 0.1},
        {"radius": 0.25, "max_speed": 1.2, "max_acceleration": 0.5, "scan_range": 3},
    ],
)
def test_a_reckless_driver_keeps_the_limits_and_touches_nothing(clutter, options):
    robot, rng = load_robot(clutter, {"robot": options}), np.random.default_rng(1)
    settings, body, driven = robot.settings, robot.make_body(), 0.0
    limits = np.array([settings.max_speed, settings.max_turn_rate])
    changes = np.array([settings.max_acceleration, settings.max_turn_acceleration])
    for _ in range(6):
        body.reset(rng, "task")
        for step in range(120):
            if step % 5 == 0:
                action = np.array([10.0, rng.uniform(-2, 2)])
            before = body.data.ctrl[:2].copy()
            body.step(action)
            assert not body.read().collided
            assert np.all(np.abs(body.data.ctrl[:2]) <= limits + 1e-9)
            assert np.all(np.abs(body.data.ctrl[:2] - before) <= changes * settings.period + 1e-9)
            driven += body.data.ctrl[0] * settings.period
    assert driven > 5


def test_the_chassis_follows_the_arc_of_its_twist(office):
    base = SimulatedBase(office)
    base.drive((0.1, 0.5), 3.0)
    arc = [0.2 * math.sin(1.5), 0.2 * (1 - math.cos(1.5)), 1.5]
    assert base.pose == pytest.approx(arc, abs=0.015)
    assert base.twist == pytest.approx([0.1, 0.5], abs=0.002)


def test_an_added_obstacle_is_seen_and_felt_until_it_is_removed(office):
    base, ahead = SimulatedBase(office), np.zeros(1)
    base.place((0, 0, math.pi / 2))
    base.add_obstacle("crate", center=(0, 1), size=(1.5, 0.2))
    assert base.ranges(ahead, 5) == pytest.approx([0.9])
    assert base.drive((0.3, 0), 4.0)
    assert base.pose[1] == pytest.approx(0.9 - 0.18, abs=0.02)
    base.remove_obstacle("crate")
    assert not base.drive((0.3, 0), 2.0)
    assert base.pose[1] > 1.25


def test_random_goals_are_where_the_base_fits(office):
    rng = np.random.default_rng(0)
    goals = np.array([office.random_place(rng) for _ in range(200)])
    walls = office.ground.plan.walls
    centres, sizes = (np.array([getattr(w, key)[:2] for w in walls]) for key in ("center", "size"))
    gaps = np.maximum(np.abs(goals[:, None] - centres) - sizes / 2, 0)
    assert 0.22 <= np.linalg.norm(gaps, axis=2).min() < 0.25


def test_a_restored_simulation_goes_on_exactly(office):
    actions = np.random.default_rng(0).uniform((0, -1), (0.3, 1), (80, 3, 2))
    first, second = (TrainingSimulation(office, SimSettings(), 3, seed) for seed in (0, 1))
    for action in actions[:40]:
        first.step(action)
    file = io.BytesIO()
    write_state(file, "sim", first.state())
    second.restore(read_state(io.BytesIO(file.getvalue()), "sim", "memory"))
    for action in actions[40:]:
        assert np.array_equal(first.step(action).observation, second.step(action).observation)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"raduis": 0.2}, "Did you mean 'radius'"),
        ({"max_speed": 2, "scan_range": 2}, "scan_range must be at least 3.24 m"),
        ({"scan_beams": 36}, "scan_beams: too few; its beams are 10.00° apart"),
        ({"footprint": [[0.2, 0.2], [-0.2, -0.2], [0.2, -0.2], [-0.2, 0.2]]}, "crosses itself"),
        ({"footprint": [[0.2, 0.2], [0.4, 0.2], [0.2, 0.4]]}, "turning centre"),
        ({"footprint": [[0.2, 0.2], [0.2, 0.2], [-0.2, 0]]}, "three or more"),
        ({"footprint": [[254, 215], [-254, 215], [0, -215]]}, "is it metres"),
        ({"footprint": "[[0.2, 0], [-0.1, 0.2], [-0.1, -0.2]]", "radius": 0.2}, "not both"),
        ({"radius": 0.8}, "start: .* too near a wall"),
    ],
)
def test_bad_settings_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        load_robot("base_office", {"robot": options})
