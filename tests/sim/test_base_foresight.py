"""A base that sees ahead: routes, gaps, poses, keep-out zones, walkers and what it cannot see."""

import io
import json
import math
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import beag
from beag.bench import barn, base_trials
from beag.bench.base_trials import RECTANGLE, drive, make_base
from beag.views.report.preview import preview_figure
from beag_core.errors import InputError
from beag_core.goals import Goal, GoalRefusedError
from beag_core.storage import read_state, write_state
from beag_core.yaml_io import dump_yaml, load_yaml
from beag_planner import Planner, PlannerSettings
from beag_policy.steering import SteeringPolicy
from beag_robots.wheeled.scenery import FloorScenery
from beag_sim.robots.diff_drive.hardships import Hardships
from beag_sim.scene import Stage
from beag_sim.simulation import Simulation

FLOOR = {"low": [-1, -2], "high": [4, 2]}
POST = {"cylinders": [{"center": [1.5, 0, 0.5], "radius": 0.5, "height": 1}]}
ACROSS = {"goal_box": FLOOR, "start": [0, 0, 0], "goals": [[3, 0]]}


def box(x, y, length, width, height=0.6):
    return {"center": [x, y, height / 2], "size": [length, width, height]}


def write_map(folder, name, pixels, resolution=0.05, origin=(-1, -2, 0)):
    Image.fromarray(pixels).save(folder / f"{name}.pgm")
    reading = {"negate": 0, "occupied_thresh": 0.65, "free_thresh": 0.196}
    content = {"image": f"{name}.pgm", "resolution": resolution, "origin": list(origin)} | reading
    (folder / f"{name}.yaml").write_text(dump_yaml(content))
    return str(folder / f"{name}.yaml")


@pytest.fixture
def masked(tmp_path):
    """An empty hall, and a mask that forbids x from 1 to 2 m, up to y = 1 m."""
    hall = np.full((80, 100), 254, np.uint8)
    mask = hall.copy()
    mask[20:, 40:60], mask[:5] = 0, 205  # grey forbids nothing
    return {"map": write_map(tmp_path, "hall", hall), "keepout": write_map(tmp_path, "mask", mask)}


def poses_of(base, mapped=True, **more):
    poses = []
    [(episode, _)] = drive(
        base, 1, 0, mapped, watch=lambda now: poses.append(now.bodies[0].chassis.pose), **more
    )
    return episode, np.array(poses)


@pytest.mark.parametrize("mapped", [True, False])
def test_path_ratio_is_the_way_driven_over_the_tangents_and_arc_round_a_post(mapped):
    base = make_base({}, world=POST, **ACROSS)
    episode, poses = poses_of(base, mapped)
    driven = np.hypot(*np.diff(poses[:, :2], axis=0).T).sum() + math.dist(poses[-1, :2], (3, 0))
    shortest = 2 * math.sqrt(1.5**2 - 0.68**2) + 2 * 0.68 * math.asin(0.68 / 1.5)
    assert base.figures([episode])["path_ratio"] == pytest.approx(driven / shortest, abs=0.005)
    assert 1 < driven / shortest < 1.05


def test_an_episode_is_the_same_in_any_batch():
    base = make_base({}, world=POST, goal_box=FLOOR)
    alone, among = (drive(base, count, 0, mapped=False)[0][0] for count in (1, 3))
    assert np.array_equal(alone.path, among.path)


def test_it_passes_gaps_five_centimetres_wider_than_it_needs():
    assert [row["success"] for row in base_trials.gap_figures(2).values()] == [1, 1, 1, 1]


def test_it_docks_in_the_open_and_in_a_bay_forwards_and_backwards():
    for row in base_trials.docking_figures(2).values():
        assert (row["success"], row["worst_mm"] <= 30, row["worst_mrad"] <= 30) == (1, True, True)


def test_a_round_base_edges_past_a_corner_that_it_grazes():
    corner = {"boxes": [box(1, 0.19 + 0.5, 1, 1)]}
    base = make_base({}, world=corner, **ACROSS | {"start": [0.389, 0, 0]}, episode_steps=25)
    episode, poses = poses_of(base, policy=lambda *_: np.array([[0.3, 0.0]]))
    assert (poses[-1, 0] > 0.6, episode.collided) == (True, False)


DEAD_END = {"boxes": [box(2, 0.34, 2, 0.1), box(2, -0.34, 2, 0.1), box(3, 0, 0.1, 0.6)]}


def test_it_backs_out_of_a_dead_end_that_it_has_driven_into():
    goals = [{"position": [2.5, 0], "yaw": 0}]
    base = make_base(RECTANGLE, world=DEAD_END, **ACROSS | {"goals": goals})
    speeds = []

    def watch(now):
        speeds.append(now.bodies[0].helm.command[0])
        base.targets = [base.target(Goal(position=[0, 1.5]))] * 2

    trips = drive(base, 2, 0, mapped=False, watch=watch, in_a_row=True)
    assert [episode.success for episode, _ in trips] == [True, True]
    assert min(speeds) == pytest.approx(-0.15)


def test_it_reverses_to_the_end_of_a_deep_bay():
    task = ACROSS | {"goals": [{"position": [2.5, 0], "yaw": math.pi}], "episode_steps": 300}
    episode, poses = poses_of(make_base(RECTANGLE, world=DEAD_END, **task))
    assert (episode.success, episode.collided) == (True, False)
    assert math.dist(poses[-1, :2], (2.5, 0)) < 0.05
    assert abs(math.remainder(poses[-1, 2] - math.pi, math.tau)) < 0.05


@pytest.mark.parametrize("goals", [[[1, 0]], [[1, 0], [0, 1]]])
def test_no_listed_goal_in_a_row_is_met_by_standing_still(goals):
    base = make_base({}, **ACROSS | {"goals": goals})
    episodes = [episode for episode, _ in drive(base, 5, 0, mapped=True, in_a_row=True)]
    assert all(episode.success and episode.length > 0.7 for episode in episodes)


@pytest.mark.parametrize(("scan_angle", "leaves"), [(4.712, False), (6.284, True)])
def test_it_does_not_back_into_space_that_it_has_never_seen(scan_angle, leaves):
    task = ACROSS | {"start": [2.5, 0, 0], "goals": [[0, 0]], "episode_steps": 250}
    episode, poses = poses_of(
        make_base(RECTANGLE | {"scan_angle": scan_angle}, world=DEAD_END, **task)
    )
    assert (episode.success, episode.collided) == (leaves, False)
    assert leaves or poses[:, 0].min() > 2.5 - 0.04


@pytest.mark.parametrize("mapped", [True, False])
def test_the_planner_goes_round_a_keep_out_zone(masked, mapped):
    episode, poses = poses_of(make_base({}, world=masked, **ACROSS), mapped)
    assert episode.success
    assert poses[(poses[:, 0] > 1) & (poses[:, 0] < 2), 1].min() > 1 + 0.18


def test_the_shield_stops_a_policy_that_charges_at_a_keep_out_zone(masked):
    base = make_base({}, world=masked, **ACROSS, episode_steps=60)
    _, poses = poses_of(base, policy=lambda *_: np.array([[0.3, 0.0]]))
    assert poses[:, 0].max() == pytest.approx(1 - 0.22, abs=0.01)


def test_a_mask_of_another_resolution_is_laid_on_the_same_ground(masked, tmp_path):
    coarse = np.asarray(Image.open(tmp_path / "mask.pgm"))[::2, ::2]
    other = masked | {"keepout": write_map(tmp_path, "coarse", coarse, 0.1)}
    fine, rough = (make_base({}, world=world, **ACROSS).ground.keepout for world in (masked, other))
    assert np.array_equal(fine, rough)


@pytest.mark.parametrize(
    ("rows", "origin"), [(70, (-1, -2, 0)), (80, (0, 0, 0)), (80, (-1, -2, 1))]
)
def test_a_mask_that_does_not_fit_its_map_is_refused(masked, tmp_path, rows, origin):
    wrong = write_map(tmp_path, "wrong", np.full((rows, 100), 254, np.uint8), origin=origin)
    with pytest.raises(InputError, match=r"world.keepout: .* does not fit the map"):
        make_base({}, world=masked | {"keepout": wrong})


@pytest.mark.parametrize(
    ("goal", "cause"),
    [
        ({"position": [1.5, 0]}, "in a keep-out zone"),
        ({"position": [0.97, 0]}, "no room for the body"),
        ({"position": [0.73, 0], "yaw": 0}, "no room for the body .* at that heading"),
        ({"position": [0, 0], "rpy": [1, 0, 0]}, "cannot tilt"),
        ({"position": [0, 0], "tolerance": 0.001}, "less than 0.01"),
        ({"joints": [0, 0]}, "takes no joints"),
    ],
)
def test_goals_that_cannot_be_met_are_refused(masked, goal, cause):
    base = make_base(RECTANGLE, world=masked, **ACROSS)
    base.target(Goal(position=[0.73, 0], yaw=math.pi / 2))  # sideways, it fits there
    with pytest.raises(GoalRefusedError, match=cause):
        base.target(Goal(**goal))


def test_both_views_draw_the_footprint_the_zone_and_a_cylinder(masked):
    post = {"cylinders": [{"center": [3, 1, 0.5], "radius": 0.2, "height": 1}]}
    base, pose = (
        make_base(RECTANGLE, world=masked | post, **ACROSS),
        np.array([[0, 0, math.pi / 2]]),
    )

    def extent(shapes):
        points = np.concatenate([one.placed(one.triangles()).reshape(-1, 3) for one in shapes])
        return [*points.min(axis=0)[:2], *points.max(axis=0)[:2]]

    for view in (Stage(base), FloorScenery(base)):
        assert extent(view.robots(pose[:, :2], pose)) == pytest.approx(
            [-0.215, -0.254, 0.215, 0.254]
        )
        assert extent(s for s in view.world if s.layer == "keep-out") == pytest.approx(
            [1, -2, 2, 1]
        )
        drawn = extent(shape for shape in view.world if shape.kind == "cylinder")
        assert drawn == pytest.approx([2.8, 0.8, 3.2, 1.2], abs=0.01)


def test_a_preview_shows_a_goals_heading_and_names_the_zone(masked):
    goals = [{"position": [3, 0], "yaw": math.pi / 2}]
    figure = preview_figure(make_base({}, world=masked, **ACROSS | {"goals": goals}))
    labels = [text.get_text() for text in figure.legends[0].get_texts()]
    assert labels == ["goal", "its heading", "keep-out zone"]
    tail, tip = figure.axes[0].collections[-2].get_segments()[0]
    assert (tail.tolist(), tip[0], tip[1] > 0.2) == ([3, 0], pytest.approx(3), True)


def test_it_learns_to_avoid_what_its_scanner_cannot_see_and_knows_after_a_restart():
    real = make_base({}, world={"boxes": [box(1.5, 0, 0.3, 0.8, height=0.05)]}, **ACROSS)
    mapped, spec = make_base({}, **ACROSS), real.spec

    def start_planner():
        settings = PlannerSettings(**real.defaults("fast")["planner"])
        planner = Planner(spec.goal_low, spec.goal_high, spec.goal_radius, settings)
        planner.foresee(mapped.foresight(mapped=True))
        return planner

    def bumps(planner, trip):
        """Whether it touched on its way."""
        simulation, touched = Simulation(real, 1, evaluating=True), False
        tick = simulation.start([np.random.default_rng(trip)])
        for _ in range(real.episode_steps):
            tick.episode[:] = trip
            tick = simulation.step(
                SteeringPolicy(spec)(tick.observation, planner.step(tick).waypoint)
            )
            touched |= simulation.readings[0].collided
            if simulation.arrived()[0]:
                return touched
        raise AssertionError("it never arrived")

    planner, file = start_planner(), io.BytesIO()
    trips = [bumps(planner, trip) for trip in range(4)]
    assert (trips[0], trips[-1]) == (True, False), trips
    write_state(file, "grid", planner.state())
    restarted = start_planner()
    restarted.restore(read_state(io.BytesIO(file.getvalue()), "grid", "memory"))
    assert not bumps(restarted, 9)


@pytest.fixture(scope="module")
def untrained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("untrained")
    (folder / "post.yaml").write_text(dump_yaml({"robot": "diff_drive", "world": POST} | ACROSS))
    brief = {"train": {"final_episodes": 2, "evaluation_episodes": 2}}
    return beag.train(folder / "post.yaml", brief, out=folder / "run", steps=0, quiet=True)


def test_the_untrained_policy_file_is_the_steering_law(untrained):
    rng, spec = np.random.default_rng(0), untrained.spec
    observation, yaw = rng.random((200, spec.observation_size)), rng.uniform(-4, 4, 200)
    observation[:, 2:6] = np.column_stack([np.cos(yaw / 2), 0 * yaw, 0 * yaw, np.sin(yaw / 2)])
    waypoint = observation[:, :2] + rng.normal(0, 1, (200, 2))
    law = SteeringPolicy(spec)(observation, waypoint)
    assert untrained.load_policy()(observation, waypoint) == pytest.approx(law, abs=1e-4)
    at_rest = np.array([[0, 0, 1, *[0] * 18]] * 3, float)
    actions = untrained.load_policy()(at_rest, np.array([[2, 0], [-2, 0], [0, 0]]))
    assert np.abs(actions) == pytest.approx(np.array([[0.3, 0], [0, 1.5], [0, 0]]), abs=1e-4)
    assert untrained.summary()["success"] == 1


def test_a_run_drives_in_a_far_larger_world_on_a_coarser_lattice(untrained, tmp_path):
    task = {"robot": "diff_drive"} | ACROSS | {"goal_box": {"low": [-5, -5], "high": [395, 395]}}
    (tmp_path / "field.yaml").write_text(dump_yaml(task))
    evaluator = untrained.evaluator(task=tmp_path / "field.yaml")
    assert len(evaluator.guide.grid) < 102_000
    assert evaluator.episodes(1)[0].success


def test_a_run_of_format_1_gains_foresight_and_a_scanner_that_will_do(untrained, tmp_path):
    old = shutil.copytree(untrained.path, tmp_path / "old")
    (old / "checksums.json").unlink()
    config, task = load_yaml(old / "config.yaml") | {"format": 1}, load_yaml(old / "task.yaml")
    config["planner"] |= {"training_lasts": True, "timeout_steps": 66}
    del config["planner"]["foresight"], config["planner"]["lookahead"]
    task["robot"] |= {"scan_beams": 16, "latency": 0, "scan_range": 0.35}
    (old / "config.yaml").write_text(dump_yaml(config))
    (old / "task.yaml").write_text(dump_yaml(task))
    run = beag.Run(old)
    assert (run.config.planner.foresight, run.config.planner.stall_steps) == (True, 33)
    for base in (run.robot, run.setup):
        assert (base.settings.scan_beams, base.settings.scan_range) == (None, pytest.approx(0.39))
    assert run.evaluator().episodes(1)[0].success


def test_barn_is_scored_by_its_own_rule(tmp_path):
    worlds = {"quick": (5, []), "slow": (0.1, [])}
    content = {name: {"optimal_time": t, "cylinders": c} for name, (t, c) in worlds.items()}
    (tmp_path / "worlds.json").write_text(json.dumps(content))
    quick, slow = barn.read_worlds(tmp_path / "worlds.json").values()
    figures = barn.score_worlds([quick, slow], None, Hardships())
    assert figures["score"] == pytest.approx((1 / 2 + 1 / 8) / 2)
    assert figures["mean_s"] == pytest.approx(8.9 / 2, abs=0.2)
    for text, cause in [("[", "not JSON"), ("{}", "no worlds"), ('{"a": {}}', "optimal_time")]:
        (tmp_path / "worlds.json").write_text(text)
        with pytest.raises(InputError, match=cause):
            barn.read_worlds(tmp_path / "worlds.json")


def test_a_jackal_crosses_barn_worlds_untouched():
    if "BEAG_TEST_DATA" not in os.environ:
        pytest.skip("BEAG_TEST_DATA is unset, so BARN's worlds are not here")
    worlds = barn.read_worlds(Path(os.environ["BEAG_TEST_DATA"]) / "barn/train.json")
    figures = barn.score_worlds(list(worlds.values())[4::10], None, Hardships())
    assert (figures["success"], figures["collisions"], figures["score"] >= 0.46) == (1, 0, True)
