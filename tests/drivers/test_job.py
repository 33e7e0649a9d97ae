"""Gripping, carrying and a changing cell, in one process and judged by the simulated driver."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import trimesh

from beag_core.errors import InputError
from beag_core.goals import Goal
from beag_robots.arm.geometry.hand import Stroke
from beag_robots.arm.job.requests import JobRequest
from beag_robots.piloting.machine import Trouble
from beag_sim.drivers.arm_habits import ArmEvent
from beag_sim.robots.arm import Arm, write_urdf
from tests.drivers.job_bench import JobBench

EXAMPLE = Path(__file__).parents[2] / "examples/pick_and_place.py"
AT, PART = (0.45, -0.35), {"center": [0.45, -0.35, 0.07], "size": [0.04, 0.04, 0.12]}
LEFT, RIGHT = (0.4, 0.35, 0.3), (0.35, -0.4, 0.3)


@pytest.fixture
def bench(pick_run):
    bench = JobBench(pick_run).enable()
    yield bench
    record = bench.driver.record
    assert record.unsafe_commands == record.rejected == 0
    assert record.contacts == getattr(bench, "contacts", 0)


def round_the_part(bench, **part):
    """The open fingers are on both sides of it."""
    bench.driver.place(bench.machine.target(Goal(position=[*AT, 0.11], yaw=0), None).point)
    bench.run(2)
    bench.enable().open_gripper()
    bench.put("part", graspable=True, **part or PART)
    return bench


def holding(bench, **part):
    assert round_the_part(bench, **part).close_gripper()
    bench.attach("part")
    return bench


def test_the_example_takes_a_part_from_the_bin_to_the_shelf(bench):
    assert len(EXAMPLE.read_text().splitlines()) < 40
    runpy.run_path(str(EXAMPLE))["cycle"](bench, 0)
    figures, scene = bench.driver.figures(), bench.machine.robot.scene
    assert (figures["carried"], figures["holding"]) == (1, [])
    assert figures["parts"]["part"] == pytest.approx([0.76, 0.3, 0.322], abs=0.002)
    assert scene.find("part").center == pytest.approx(figures["parts"]["part"], abs=0.002)
    assert scene.graspable == scene.surfaces == []  # the hand has drawn clear


def test_a_held_part_is_shielded_and_the_driver_counts_one_that_is_not(bench):
    holding(bench)
    beside = (0.45, -0.1, 0.09)  # room for the fingers, but the part would be in the table
    assert "the held part touches the table" in bench.goto(*beside, yaw=0).reason
    bench.policy, policy = lambda *_: np.array([[0.04, 0, 0, 0, 0, 0]]), bench.policy
    bench.start(LEFT)
    bench.run(2)  # it is swung at the bin's wall
    assert bench.miss((*AT, 0.11)) > 0.05
    assert bench.driver.record.contacts == 0

    bench.cancel()
    bench.machine.adopt(bench.machine.robot.with_cell(bench.machine.robot.scene.world))
    bench.planner.foresee(bench.machine.robot.foresight(True))
    bench.policy = policy
    assert bench.goto(*beside, yaw=0)
    bench.contacts = bench.driver.record.contacts
    assert bench.contacts > 0


def test_a_planned_way_goes_round_a_part_that_was_just_let_go(bench):
    holding(bench)
    assert bench.goto(0.4, 0.1, 0.3, yaw=0)
    assert "released part" in bench.open_gripper()
    assert bench.goto(0.4, 0.3, 0.28, yaw=0)
    assert bench.driver.figures()["parts"]["part"] == pytest.approx([0.4, 0.1, 0.26], abs=0.003)


def test_a_mesh_is_carried_and_set_down_only_where_that_is_allowed(bench, tmp_path):
    trimesh.creation.cylinder(0.02, 0.12).export(tmp_path / "peg.stl")
    holding(bench, center=PART["center"], file=tmp_path / "peg.stl")
    assert bench.goto(*AT, 0.14, yaw=0, line=True)
    assert "bin" in bench.goto(*AT, 0.111, yaw=0, line=True).reason
    bench.allow("part", "bin")
    assert "bin" in bench.goto(*AT, 0.1, yaw=0, line=True).reason
    assert bench.goto(*AT, 0.111, yaw=0, line=True)


def test_an_obstacle_that_comes_into_the_way_is_gone_round_and_one_that_goes_is_forgotten(bench):
    assert bench.goto(*RIGHT, axis="down")
    errand = bench.start({"position": LEFT, "axis": "down"})
    bench.run(0.3)
    bench.put("post", center=[0.5, 0.05, 0.25], radius=0.05, height=0.5)
    assert bench.until(lambda: errand.ended)
    assert errand.state == "arrived"
    assert "world.cylinders.post" in bench.goto(0.5, 0.05, 0.3).reason
    bench.put("post", center=[0.5, 0.05, -1])
    assert bench.goto(0.5, 0.05, 0.3)
    bench.put("post", center=RIGHT)
    bench.remove("post")
    assert bench.goto(*RIGHT)


def test_a_line_ends_when_something_is_put_across_it(bench):
    assert bench.goto(0.4, 0.2, 0.3, yaw=0)
    errand = bench.start({"position": [0.4, -0.2, 0.3], "yaw": 0, "line": True})
    bench.run(0.5)
    bench.put("bar", center=[0.4, -0.1, 0.3], size=[0.2, 0.01, 0.01])
    assert (errand.state, "blocks the line" in errand.reason) == ("unreachable", True)


@pytest.mark.parametrize("link", ["base_link", "shoulder_link", "forearm_link", "palm"])
def test_an_obstacle_on_the_arm_is_refused_and_the_arm_holds(bench, link):
    errand, scene = bench.start(LEFT), bench.machine.robot.scene
    bench.run(0.4)
    center = bench.machine.frame(link)[:3, 3] + [0, 0, 0.04 * (link == "base_link")]
    with pytest.raises(InputError, match="put crate: it would be on the arm"):
        bench.put("crate", center=center, size=[0.05] * 3 if link != "forearm_link" else [0.2] * 3)
    assert (errand.state, bench.machine.robot.scene) == ("cancelled", scene)
    bench.run(0.6)
    assert np.abs(bench.driver.plant.velocity).max() < 0.01


def test_a_part_attached_to_nothing_is_refused(bench):
    def refusal(name="part"):
        with pytest.raises(InputError) as error:
            bench.attach(name)
        return str(error.value)

    assert "unknown shape 'prat'" in refusal("prat")
    bench.put("part", **PART)
    assert "attached to nothing: the hand is" in refusal()
    assert not bench.close_gripper()
    assert "closed on nothing" in refusal()
    bench.remove("part")
    round_the_part(bench)
    assert "the gripper is open" in refusal()
    assert bench.close_gripper()
    assert bench.close_gripper()
    bench.attach("part")
    with pytest.raises(InputError, match="still grips it"):
        bench.release("part")
    with pytest.raises(InputError, match="holds it"):
        bench.remove("part")


def test_a_part_that_slips_out_ends_the_goal(bench):
    errand = holding(bench).start(LEFT)
    bench.run(0.5)
    ArmEvent(drop=True).apply(bench.driver)
    assert bench.until(lambda: errand.ended)
    assert errand.reason == "the gripper has lost part"


def test_the_gripper_moves_only_while_armed(pick_run):
    bench = JobBench(pick_run)
    start = bench.workcell.position
    bench.put("part", **PART)  # the cell may change all the same
    with pytest.raises(InputError, match="disarmed"):
        bench.open_gripper()
    bench.job.submit(JobRequest(do="open", key="early"))
    assert bench.pilot.enable(bench.now, [])[0]
    bench.run(1)
    assert (bench.answers["early"].ok, bench.workcell.position, bench.sent) == (False, start, [])

    for key in ("open", "close"):
        bench.job.submit(JobRequest(do=key, key=key))
    bench.run(0.1)
    bench.pilot.disarm(Trouble("stopped", "paused"), bench.now)
    stopped_at = bench.workcell.position
    assert bench.pilot.enable(bench.now, [])[0]
    bench.run(1)
    assert start < stopped_at == pytest.approx(bench.workcell.position, abs=0.001)
    assert [bench.answers[key].ok for key in ("open", "close")] == [False, False]


def test_a_gripper_that_ignores_commands_is_no_grip(bench):
    ArmEvent(gripper_deaf=True).apply(bench.driver)
    with pytest.raises(InputError, match="is it blocked, or its controller inactive"):
        bench.close_gripper()


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"center": [1, 1, 1]}, "size"),
        ({"size": [1, 1, float("nan")]}, "finite"),
        ({"sise": [1, 1, 1]}, "Did you mean 'size'"),
        ({"size": [1, 1, 1], "radius": 1}, "unknown key 'radius'"),
        ({"file": "/nowhere.stl"}, "does not exist"),
    ],
)
def test_a_bad_shape_is_refused_by_its_key(bench, keys, said):
    with pytest.raises(InputError, match=said):
        bench.put("thing", **keys)


def test_the_cell_outlasts_the_drivers_calibration(pick_run):
    bench = JobBench(pick_run)
    bench.put("post", center=LEFT, size=[0.1] * 3)
    assert "post" in bench.enable().goto(*LEFT).reason


def test_which_end_is_open_comes_from_the_shapes(pick_run):
    arm = pick_run.robot
    assert arm.fingers().stroke() == Stroke("finger_joint", 0.04, 0.0)
    mirrored = write_urdf(arm.description).replace('"0.0" upper="0.04"', '"-0.04" upper="0.0"')
    for old, new in (("0.0 1.0", "0.0 -1"), ("0.0 -1.0", "0.0 1")):
        mirrored = mirrored.replace(f'<axis xyz="{old} 0.0"', f'<axis xyz="{new} 0.0"')
    assert Arm.from_urdf(mirrored, arm.task).fingers().stroke() == Stroke("finger_joint", -0.04, 0)
