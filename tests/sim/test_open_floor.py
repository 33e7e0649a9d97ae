import math

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage

from beag_core.errors import InputError
from beag_core.yaml_io import dump_yaml
from beag_robots.floor.outline import section
from beag_robots.floor.regions import Pixels, eroded
from beag_robots.obstacles import Box, Cylinder
from beag_sim.robots import load_robot

BOX = {"low": [-4, -4], "high": [8, 4]}
CRATE = {"name": "crate", "center": [3, 0, 0.5], "size": [1, 2, 1], "rpy": [0, 0, 0.3]}
POST = {"center": [0, 2.5, 0.5], "radius": 0.3, "height": 1}


def robot_in(folder, robot="diff_drive", **task):
    task = {"robot": robot, "goal_box": BOX, "world": {"boxes": [CRATE]}} | task
    (folder / "task.yaml").write_text(dump_yaml(task))
    return load_robot(folder / "task.yaml")


@pytest.mark.parametrize("name", ["ant", "diff_drive"])
@pytest.mark.parametrize("building", [{}, {"maze": "...\n.S.\n...", "cell": 6}])
def test_boxes_and_cylinders_are_solid_and_hold_no_goal(tmp_path, name, building):
    robot = robot_in(tmp_path, name, world={"boxes": [CRATE], "cylinders": [POST]} | building)
    body, rng = robot.make_body(evaluating=True), np.random.default_rng(0)
    goals = np.array([body.reset(rng, "task") for _ in range(300)])
    assert np.linalg.norm(goals - (0, 2.5), axis=1).min() > 0.3 + 0.2
    assert np.linalg.norm(goals - (3, 0), axis=1).min() > 0.5 + 0.2
    assert np.ptp(goals, axis=0) == pytest.approx([12, 8], abs=0.5)
    for place, touching in [((3, 1.1), True), ((0, 2.15), True), ((-2, -2), False)]:
        body.data.qpos[:2] = place
        mujoco.mj_forward(body.model, body.data)
        names = {body.model.geom(geom).name for geom in body.data.contact.geom.ravel()}
        assert any(name.startswith("wall") for name in names) == touching


def test_an_open_floor_has_no_walls_and_can_be_used_to_its_edge(tmp_path):
    robot = robot_in(tmp_path, world={}, start=[-4, -4], goals=[[8, 4]])
    assert robot.ground.plan.walls == []
    assert (robot.spec.goal_low, robot.spec.goal_high) == (BOX["low"], BOX["high"])


def test_a_start_may_have_a_yaw(tmp_path):
    rng = np.random.default_rng(0)
    base = robot_in(tmp_path, start=[-2, 1, 1.57]).make_body(evaluating=True)
    base.reset(rng, "task")
    assert base.data.qpos.tolist() == [-2, 1, 1.57]
    ant = robot_in(tmp_path, "ant", start=[-2, 1, 1.57]).make_body(evaluating=True)
    ant.reset(rng, "task")
    assert 2 * math.atan2(ant.data.qpos[6], ant.data.qpos[3]) == pytest.approx(1.57, abs=0.3)


def test_a_base_drives_under_what_hangs_above_it(tmp_path):
    shelf = {"center": [3, 0, 1], "size": [1, 2, 0.1]}
    assert robot_in(tmp_path, world={"boxes": [shelf]}).goal_problem(np.array([3, 0])) is None


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        ({"start": [3, 0]}, "start: .* inside a wall"),
        ({"start": [-4.1, 0]}, "start: .* outside the goal box"),
        ({"goals": [[3, 0]]}, "goals.* inside a wall"),
        ({"goals": [[6, 0]], "world": {"boxes": [CRATE | {"size": [0.01, 9, 1]}]}}, "walled off"),
        ({"goal_box": None}, "needs a maze, a map or a goal_box"),
    ],
)
def test_bad_open_floors_are_refused(tmp_path, task, cause):
    with pytest.raises(InputError, match=cause):
        robot_in(tmp_path, **task)


def test_a_tilted_solid_blocks_only_where_it_is_low():
    pole = Cylinder(center=(0, 0, 1), rpy=(0, math.pi / 4, 0), radius=0.1, height=4)
    plank = Box(center=(0, 0, 1), rpy=(0, math.pi / 4, 0), size=(0.2, 0.2, 4))
    for solid in (pole, plank):
        corners, reach = section(solid, 0, 0.5).corners, 0.1 * math.sqrt(2)
        assert corners.min(axis=0) == pytest.approx([-1 - reach, -0.1], abs=0.002)
        assert corners.max(axis=0) == pytest.approx([-0.5 + reach, 0.1], abs=0.002)
        assert section(solid, 3, 4) is None


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=12), fill=st.just(True)),
    st.floats(0, 14),
)
def test_regions_agree_with_scipy_and_numpy(free, pixels):
    room = ndimage.distance_transform_edt(np.pad(free, 1))[1:-1, 1:-1]
    assert np.array_equal(eroded(free, pixels), room > pixels)
    listed = Pixels(free)
    assert [listed[n].tolist() for n in range(len(listed))] == np.argwhere(free).tolist()
