from types import SimpleNamespace

import mujoco
import numpy as np
import pytest

from beag_core.overlay import Overlay, Trails
from beag_core.places import Places
from beag_core.scene import unit_surface
from beag_core.spec import Region
from beag_planner import Planner, PlannerSettings
from beag_robots.arm.geometry.holding import SKIN
from beag_robots.arm.scene import Scene
from beag_robots.scenery import MOST_BODIES
from beag_sim.robots import load_robot
from beag_sim.scene import Stage

CUBE = SimpleNamespace(shown=Region(low=[-1.0] * 3, high=[1.0] * 3, radius=0.1))
GEOMS = [
    'type="box" size=".1 .2 .3"',
    'type="sphere" size=".2"',
    'type="ellipsoid" size=".1 .2 .3"',
    'type="cylinder" size=".1 .3"',
    'type="capsule" size=".1 .3"',
    'type="mesh" mesh="wedge"',
]


def floating(geom):
    """A robot of one free geom, off its body's origin and axes."""
    model = mujoco.MjModel.from_xml_string(f"""
    <mujoco><asset><mesh name="wedge" vertex=".1 0 0  .5 0 0  .1 .2 0  .1 0 .3"/></asset>
    <worldbody><body><freejoint/><geom {geom} pos=".1 .2 0" euler="20 30 40"/></body></worldbody>
    </mujoco>""")
    return SimpleNamespace(model=model, spec=CUBE, places=Places())


def surface_points(shapes):
    parts = []
    for shape in shapes:
        if shape.kind == "balls":
            parts += [centre + unit_surface("ball") * shape.size for centre in shape.points]
        else:
            parts.append(shape.placed(shape.triangles()))
    return np.concatenate(parts).reshape(-1, 3)


@pytest.mark.parametrize(
    ("kind", "volume"), [("box", 1), ("ball", np.pi / 6), ("cylinder", np.pi / 4)]
)
def test_unit_surfaces_are_closed_and_face_outwards(kind, volume):
    triangles = unit_surface(kind) + np.array([3, 4, 5])
    assert np.linalg.det(triangles).sum() / 6 == pytest.approx(volume, rel=0.07)


@pytest.mark.parametrize("geom", GEOMS)
def test_a_body_is_drawn_where_mujocos_rays_hit_it(geom):
    robot, rng = floating(geom), np.random.default_rng(0)
    data = mujoco.MjData(robot.model)
    data.qpos = [0.3, -0.2, 0.5, 0.5, 0.1, -0.7, 0.5]
    mujoco.mj_forward(robot.model, data)
    drawn = surface_points(Stage(robot).robots(np.zeros((1, 3)), data.qpos[None]))
    centre, hits = data.geom_xpos[0], []
    directions = rng.normal(size=(2000, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    for way in directions:
        start = centre + 2 * way
        gap = mujoco.mj_ray(robot.model, data, start, -way, None, 1, -1, np.zeros(1, np.int32))
        hits.append(start - gap * way)
    # Convex solids are equal if they reach equally far in every direction.
    reach = [(points @ directions[:50].T).max(axis=0) for points in (drawn, np.array(hits))]
    assert reach[0] == pytest.approx(reach[1], abs=0.05)


def test_a_mazes_walls_cover_what_its_floor_plan_blocks():
    robot = load_robot("ant_bottleneck")
    walls = [shape for shape in Stage(robot).world if shape.layer == "obstacles"]
    plan = robot.ground.plan
    for point in np.random.default_rng(0).uniform(-11, 27, (500, 2)):
        covered = any(
            np.all(abs(point - wall.position[:2]) < np.array(wall.size[:2]) / 2) for wall in walls
        )
        assert covered != bool(plan.at(plan.free, point))


def test_every_robot_is_drawn_even_without_a_model_or_past_the_limit():
    count = MOST_BODIES + 3
    positions, qpos = np.zeros((count, 3)), np.tile([0, 0, 0, 1.0, 0, 0, 0], (count, 1))
    *bodies, balls = Stage(floating(GEOMS[0])).robots(positions, qpos)
    assert (len(bodies), len(balls.points)) == (MOST_BODIES, 3)
    [balls] = Stage(SimpleNamespace(model=None, spec=CUBE, places=Places())).robots(
        positions, np.empty((count, 0))
    )
    assert len(balls.points) == count


def test_each_node_is_drawn_in_exactly_its_state():
    planner = Planner([0, 0], [8, 8], 0.5, PlannerSettings(interval=2.0))
    planner.grid.refine(14)
    planner.grid.reached[[0, 1, 40]] = True
    snapshot = planner.snapshot()
    snapshot["marked"][[1, 2]] = True
    snapshot["attempts"][[0, 2, 3]] = 1
    drawn = {}
    for shape in Overlay([0, 0], [8, 8], 0.5).grid(snapshot):
        drawn.setdefault(shape.layer, set()).update(map(tuple, shape.points[:, :2].tolist()))
    places = list(map(tuple, snapshot["position"].tolist()))
    assert drawn["marked"] == {places[1], places[2]}
    assert drawn["reached"] == {places[0], places[40]}
    assert drawn["failed"] == {places[3]}
    assert drawn["untried"] == set(places) - drawn["marked"] - drawn["reached"] - drawn["failed"]
    assert drawn["refined"] == {places[14], *places[36:]}


def test_counts_leave_out_nodes_beyond_the_goal_box_and_claim_nothing_of_landmarks():
    overlay = Overlay([0, 0], [8, 8], 0.5)
    snapshot = Planner([0, 0], [8, 8], 0.5, PlannerSettings(interval=2.0)).snapshot()
    snapshot["reached"][[0, 7]] = snapshot["attempts"][8] = True  # at -1, -1; 1, 1; and 1, 3
    assert overlay.describe(snapshot) == "1 of 16 nodes reached, 1 failed, 0 marked"
    snapshot["reached"][:], snapshot["attempts"][:] = True, 0  # as a baseline gives its landmarks
    assert overlay.describe(snapshot) == "36 nodes"


def test_a_lost_position_drops_only_its_own_lines():
    path = np.array([[0, 0], [1, 0], [np.nan, 0], [3, 0], [4, 0]])
    [trail] = Overlay([0, 0], [8, 8], 0.5).paths("trail", [path])
    assert trail.points[:, 0].tolist() == [0, 1, 3, 4]


def test_a_trail_ends_when_its_robot_is_put_back():
    trails = Trails(Overlay([0, 0], [8, 8], 0.5))
    for first, second in [(5, 0), (5.5, 0.5), (0, 1), (0.5, 1.5)]:
        trails.add(np.array([[first, 0], [second, 1]]))
    assert [path[:, 0].tolist() for path in trails.paths()] == [[0, 0.5], [0, 0.5, 1, 1.5]]


def test_the_planner_counts_the_nodes_that_the_views_count():
    planner = Planner([0, 0], [8, 8], 0.5, PlannerSettings(interval=2.0))
    planner.grid.reached[[0, 7]] = True  # at -1, -1 and at 1, 1
    assert planner.stats()["nodes_reached"] == 1
    assert Overlay([0, 0], [8, 8], 0.5).describe(planner.snapshot()).startswith("1 of 16")


def test_a_held_part_has_a_colour_that_the_arm_has_not():
    arm = load_robot("ur5e_pick")
    part = {"name": "part", "center": [0, 0, 0.2], "size": [0.04, 0.04, 0.12]}
    holding = arm.in_scene(Scene(world=arm.task.world, held={"boxes": [part]}))
    empty, full = (stage.robots(*stage.start()) for stage in map(Stage, (arm, holding)))
    [held] = [shape for shape in full if shape.colour not in {one.colour for one in empty}]
    assert held.size == pytest.approx(np.subtract(part["size"], 2 * SKIN))
