"""Arms that do not stand on a table at their root link."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from beag_core.errors import InputError
from beag_robots.description.urdf import read_urdf, write_urdf

ON_A_BENCH = (
    '<link name="tip"/>',
    """<link name="tip"/><link name="world"/><joint name="stand" type="fixed">
    <parent link="world"/><child link="base"/><origin xyz="1 2 0.8"/></joint>""",
)


def test_without_a_table_the_arm_reaches_under_its_base(small):
    under = np.array([0, 0.45, 0.5, 0])
    assert "touches the table" in small().pose_problem(under)
    arm = small(world={"table": False})
    assert arm.kinematics().tool(under)[2] < 0
    assert arm.pose_problem(under) is None
    plant = arm.plant()
    plant.place(under)
    assert not plant.track(np.tile(under, (3, 1)))


def test_without_a_table_the_first_obstacle_still_counts(small):
    crate = {"name": "crate", "center": [0, 0.6, 0.2], "size": [0.1, 0.1, 0.1]}
    arm, inside = small(world={"table": False, "boxes": [crate]}), np.array([np.pi / 2, 0, 0, 0])
    assert "touches world.boxes.crate" in arm.pose_problem(inside)
    plant = arm.plant()
    plant.place(inside)
    assert plant.track(inside[None])
    with pytest.raises(InputError, match="another shape is called 'crate'"):
        small(world={"boxes": [crate, crate]})


@pytest.mark.parametrize(
    ("rpy", "out"),
    [([0, 0, 1], [0, 0, 1]), ([0, np.pi / 2, 0], [1, 0, 0]), ([np.pi, 0, 0], [0, 0, -1])],
)
def test_a_mounted_arm_works_on_its_own_side_of_the_mount(small, rpy, out):
    position = np.array([0.2, -0.1, 0.9])
    arm = small(robot={"mount": {"position": position.tolist(), "rpy": rpy}})
    tip = Rotation.from_euler("xyz", rpy).apply([0.65, 0, 0.2]) + position
    assert arm.kinematics().tool(np.zeros(4)) == pytest.approx(tip)
    for point in (arm.kinematics().tool(arm.home), *arm.spec.shown.corners):
        assert (point - position) @ out > 0.03
    driven = arm.calibrated(read_urdf(write_urdf(arm.description)))
    assert driven.kinematics().tool(np.zeros(4)) == pytest.approx(tip)


def test_defaults_follow_an_arm_that_stands_far_from_its_root_link(small):
    bench = {"center": [1, 2, 0.775], "size": [1.6, 1.6, 0.05]}
    plain, raised = small(), small(ON_A_BENCH, world={"boxes": [bench]})
    assert raised.home == pytest.approx(plain.home, abs=0.02)
    for corner in ("low", "high"):
        shift = np.subtract(getattr(raised.spec.shown, corner), getattr(plain.spec.shown, corner))
        assert shift == pytest.approx([1, 2, 0.8], abs=0.005)
