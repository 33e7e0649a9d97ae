import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image

from beag_core.errors import InputError
from beag_core.yaml_io import dump_yaml, load_yaml
from beag_robots.floor.floor_plan import FloorPlan
from beag_robots.floor.nav2_map import free_space, load_map_file
from beag_robots.floor.speckle import without_speckle
from beag_robots.floor.walls import merged_walls
from beag_sim.robots import load_robot

MAP = {
    "image": "map.png",
    "resolution": 0.1,
    "origin": [0, 0, 0],
    "negate": 0,
    "occupied_thresh": 0.65,
    "free_thresh": 0.25,
}
SHADES = np.array([[254, 0, 205], [200, 128, 255]], np.uint8)
SHADES_FREE = [[True, False, True], [True, False, False]]  # lowest row first


def write_map(folder, pixels=None, **changes):
    content = MAP | changes
    if pixels is not None:
        Image.fromarray(pixels).save(folder / content["image"])
    (folder / "map.yaml").write_text(dump_yaml(content))
    return folder / "map.yaml"


def read(path):
    return free_space(load_map_file(path)).tolist()


def robot_on(path, robot="diff_drive", **task):
    file = path.with_name("task.yaml")
    file.write_text(dump_yaml({"robot": robot, "world": {"map": path.name}} | task))
    return load_robot(file)


def two_rooms():
    """6 m by 3 m: a room 1.5 m wide, a wall, and a room from x = 2 m to 5.1 m."""
    pixels = np.full((31, 60), 205, np.uint8)
    pixels[:, :15] = pixels[:, 20:51] = 254
    return pixels


@pytest.fixture
def real_maps():
    if "BEAG_TEST_DATA" not in os.environ:
        pytest.skip("BEAG_TEST_DATA is unset, so Nav2's own maps are not here")
    return Path(os.environ["BEAG_TEST_DATA"]) / "maps"


@pytest.mark.parametrize("image", ["map.png", "map.bmp", "map.pgm"])
def test_unknown_grey_is_blocked_although_the_threshold_would_free_it(tmp_path, image):
    assert read(write_map(tmp_path, SHADES, image=image)) == SHADES_FREE


@pytest.mark.parametrize(
    "content",
    [
        b"P2\n# made by hand\n3 2\n# more\n255\n254 0 205\n200 128 255\n",
        b"P2\r\n3 2\r\n100\r\n99 0 40\r\n78 50 100\r\n",
        b"P5\n# CREATOR: map_saver\n3 2\n255\n" + SHADES.tobytes(),
        b"P5 3 2 65535\n" + (SHADES.astype(int) * 257).astype(">u2").tobytes(),
    ],
)
def test_every_kind_of_pgm(tmp_path, content):
    (tmp_path / "map.pgm").write_bytes(content)
    assert read(write_map(tmp_path, image="map.pgm")) == SHADES_FREE


@pytest.mark.parametrize("negate", [1, True])
def test_negate(tmp_path, negate):
    assert read(write_map(tmp_path, 255 - SHADES, negate=negate)) == SHADES_FREE


def test_modes(tmp_path):
    assert read(write_map(tmp_path, SHADES, mode="Scale")) == SHADES_FREE
    raw = np.array([[0, 50, 100, 255]], np.uint8)
    assert read(write_map(tmp_path, raw, mode="raw")) == [[True, False, False, False]]


def test_transparent_is_unknown_and_colours_are_averaged(tmp_path):
    pixels = np.array([[[255] * 4, [255, 255, 255, 0], [255, 255, 0, 255]]], np.uint8)
    assert read(write_map(tmp_path, pixels)) == [[True, False, False]]


def test_map_yaml_as_people_write_it(tmp_path):
    path = write_map(tmp_path, SHADES, image="my map.png", saved_by="another tool")
    text = path.read_text().replace("0.1", "1e-1").replace("\n", " \r\n")
    path.write_bytes(text.encode("utf-8-sig"))
    assert read(path) == SHADES_FREE
    assert load_map_file(path).resolution == 0.1


@pytest.mark.parametrize("grey", [192, 200, 204, 205, 206, 211, 220])
@pytest.mark.parametrize("smear", [0, 6])
def test_the_outdoors_stay_unknown_in_any_editors_grey(tmp_path, grey, smear):
    pixels = grey + np.random.default_rng(0).integers(-smear, smear + 1, (60, 60))
    pixels[20:40, 10:40] = 254
    assert np.array_equal(read(write_map(tmp_path, pixels.astype(np.uint8))), pixels == 254)


def test_a_floor_that_is_itself_grey_stays_free(tmp_path):
    pixels = np.where(two_rooms() == 254, 220, 0).astype(np.uint8)
    assert np.array_equal(read(write_map(tmp_path, pixels)), pixels == 220)


def hall(speckle):
    """10 m square, with a post 0.1 m thick at (5, 5) and a one-pixel leg at (2.025, 7.975)."""
    pixels = np.where(np.random.default_rng(0).random((200, 200)) < speckle, 0, 254)
    pixels[99:101, 99:101] = pixels[40, 40] = 0
    return np.pad(pixels[1:-1, 1:-1], 1).astype(np.uint8)


def refused_share(robot):
    goals = np.random.default_rng(1).uniform(0.5, 9.5, (200, 2))
    return np.mean([robot.goal_problem(goal) is not None for goal in goals])


def test_speckle_is_cleared_with_a_notice_and_a_post_stays(tmp_path, caplog):
    robot = robot_on(write_map(tmp_path, hall(0.01), resolution=0.05))
    assert refused_share(robot) < 0.02 and "speckle: keep" in caplog.text
    assert "inside a wall" in robot.goal_problem(np.array([5.0, 5.0]))
    kept = robot_on(write_map(tmp_path, resolution=0.05, speckle="keep"))
    (tmp_path / "run").mkdir()
    (tmp_path / "run/task.yaml").write_text(dump_yaml(kept.bundle(tmp_path / "run")))
    assert refused_share(load_robot(tmp_path / "run/task.yaml")) > 0.2


def test_a_few_specks_are_furniture_and_so_are_many_large_ones(tmp_path, caplog):
    robot = robot_on(write_map(tmp_path, hall(0), resolution=0.05))
    assert "inside a wall" in robot.goal_problem(np.array([2.025, 7.975]))
    robot = robot_on(write_map(tmp_path, hall(0.01), resolution=0.15))
    assert "inside a wall" in robot.goal_problem(3 * np.array([2.025, 7.975]))
    assert not caplog.text


def test_default_start_and_goal_box_come_from_the_largest_region(tmp_path):
    robot = robot_on(write_map(tmp_path, two_rooms(), origin=[-1, 2, 0]))
    assert robot.ground.plan.start == pytest.approx([2.55, 3.55])
    assert robot.spec.goal_low + robot.spec.goal_high == pytest.approx([1, 2, 4.1, 5.1])


def test_a_start_chooses_its_own_region(tmp_path):
    robot = robot_on(write_map(tmp_path, two_rooms()), start=[0.7, 1])
    assert robot.spec.goal_high == pytest.approx([1.5, 3.1])


def test_a_rotated_origin_turns_the_map_about_its_corner(tmp_path):
    robot = robot_on(write_map(tmp_path, two_rooms(), origin=[10, 0, np.pi / 2]))
    assert robot.ground.plan.start == pytest.approx([10 - 1.55, 3.55])
    assert robot.spec.goal_low + robot.spec.goal_high == pytest.approx([6.9, 2, 10, 5.1])


@settings(max_examples=40, deadline=None, derandomize=True)
@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=9)))
def test_walls_cover_each_blocked_pixel_once_and_no_free_one(free):
    plan = FloorPlan([], free, 0.5, (1.0, -2.0, 0.7), np.zeros(2), np.empty((0, 2)))
    fenced = np.pad(free, 1)
    centres = plan.point(*(np.indices(fenced.shape) - 0.5))
    covers = np.zeros(fenced.shape, int)
    for wall in merged_walls(plan, free, 1.0):
        local = ((centres - wall.center[:2]) @ (1, 1j)) * np.exp(-1j * wall.rpy[2])
        covers += (abs(local.real) < wall.size[0] / 2) & (abs(local.imag) < wall.size[1] / 2)
    assert np.array_equal(covers, ~fenced)


def test_a_plain_room_takes_four_boxes(tmp_path):
    assert len(robot_on(write_map(tmp_path, two_rooms())).ground.plan.walls) == 4


@pytest.mark.parametrize(
    ("changes", "task", "cause"),
    [
        ({"image": "gone.pgm"}, {}, "gone.pgm: No such file"),
        ({"image": "map.yaml"}, {}, "not a PGM, PNG or BMP"),
        ({"origin": [float("nan"), 0, 0]}, {}, "origin.0: .*finite"),
        ({"origin": [0, 0, float("inf")]}, {}, "origin.2: .*finite"),
        ({"origin": [0, 0]}, {}, "origin"),
        ({"origin": [500_000, 0, 0]}, {}, "limit of 2,000 m"),
        ({"resolution": 0}, {}, "resolution"),
        ({"resolution": 50}, {}, "limit of 2,000 m"),
        ({"mdoe": "raw"}, {}, "Did you mean 'mode'"),
        ({"free_thresh": 0.9}, {}, "free_thresh must not exceed"),
        ({"negate": 1}, {}, "no free space"),
        ({}, {"start": [1.7, 1]}, "start: .* inside a wall"),
        ({}, {"start": [-3, 1]}, "start: .* outside the map"),
        ({}, {"start": [2.21, 1]}, "start: .* too near a wall"),
        ({}, {"goals": [[1.7, 1]]}, "goals: .* inside a wall"),
        ({}, {"goals": [[2.01, 0.01]]}, "goals: .* out of reach"),
    ],
)
def test_bad_maps_are_refused_with_the_cause(tmp_path, changes, task, cause):
    write_map(tmp_path, two_rooms())
    with pytest.raises(InputError, match=cause):
        robot_on(write_map(tmp_path, **changes), **task)


@pytest.mark.parametrize("side", [5_001, 12_000, 100_000])
def test_a_huge_map_is_refused_from_its_header(tmp_path, side):
    (tmp_path / "map.pgm").write_bytes(f"P5 {side} {side} 255\n".encode())
    with pytest.raises(InputError, match="limit of 25,000,000 pixels"):
        read(write_map(tmp_path, image="map.pgm"))


@pytest.mark.parametrize("image", ["map.png", "map.bmp", "map.pgm"])
def test_a_truncated_image_is_refused(tmp_path, image):
    path = write_map(tmp_path, two_rooms(), image=image)
    whole = (tmp_path / image).read_bytes()
    for length in (0, 3, 20, len(whole) // 2):
        (tmp_path / image).write_bytes(whole[:length])
        with pytest.raises(InputError, match="damaged"):
            read(path)


@pytest.mark.parametrize("image", ["depot.pgm", "mask.PNG"])
def test_an_image_named_in_place_of_its_yaml_file_is_refused_as_that(tmp_path, image):
    Image.new("L", (4, 4), 254).save(tmp_path / image)
    with pytest.raises(InputError, match="is an image; name the YAML file"):
        load_map_file(tmp_path / image)


def test_speckle_past_the_limit_is_refused(tmp_path):
    pixels = np.full((520, 520), 254, np.uint8)
    pixels[::2, ::2] = 0
    pixels[250:270, 250:270] = 254  # room to start
    with pytest.raises(InputError, match="limit of 60,000"):
        robot_on(write_map(tmp_path, pixels))


@pytest.mark.parametrize("name", ["diff_drive", "ant"])
def test_a_bundled_map_works_without_its_source(tmp_path, name):
    source, run = tmp_path / "source", tmp_path / "run"
    source.mkdir()
    robot = robot_on(write_map(source, two_rooms(), origin=[1, 2, 0.3]), name)
    bundled = robot.bundle(run)
    (run / "task.yaml").write_text(dump_yaml(bundled))
    shutil.rmtree(source)
    assert load_robot(run / "task.yaml").spec == robot.spec


def test_nav2s_test_map_reads_alike_in_all_three_formats(real_maps, tmp_path):
    content = load_yaml(real_maps / "testmap.yaml")
    maps = [
        read(write_map(tmp_path, **content | {"image": str(real_maps / f"testmap.{kind}")}))
        for kind in ("png", "pgm", "bmp")
    ]
    assert maps[0] == maps[1] == maps[2]
    assert np.sum(maps[0]) == 71


def test_the_depot_is_free_only_where_it_is_white(real_maps):
    white = np.asarray(Image.open(real_maps / "depot.pgm"))[::-1] == 254
    assert np.array_equal(read(real_maps / "depot.yaml"), white)


def test_the_legs_of_the_depots_shelves_are_no_speckle(real_maps):
    free = free_space(load_map_file(real_maps / "depot.yaml"))
    assert np.array_equal(without_speckle(free, 0.05, real_maps), free)
