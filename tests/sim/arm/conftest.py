import os
from pathlib import Path

import pytest

from beag_core.yaml_io import dump_yaml
from beag_sim.robots import load_robot

# A yaw, two pitches and an endless roll, with a two-finger gripper. `tip` is 0.65 m out at zero.
SMALL_ARM = """<robot name="small">
  <link name="base"><collision><origin xyz="0 0 0.04"/>
    <geometry><cylinder radius="0.05" length="0.08"/></geometry></collision></link>
  <link name="turret"><collision><origin xyz="0 0 0.06"/>
    <geometry><cylinder radius="0.03" length="0.12"/></geometry></collision></link>
  <link name="upper"><collision><origin xyz="0.15 0 0"/>
    <geometry><box size="0.3 0.03 0.03"/></geometry></collision></link>
  <link name="fore"><collision><origin xyz="0.125 0 0"/>
    <geometry><box size="0.25 0.03 0.03"/></geometry></collision></link>
  <link name="hand"><collision><geometry><sphere radius="0.02"/></geometry></collision></link>
  <link name="left"><collision><origin xyz="0.06 0 0"/>
    <geometry><box size="0.06 0.01 0.01"/></geometry></collision></link>
  <link name="right"><collision><origin xyz="0.06 0 0"/>
    <geometry><box size="0.06 0.01 0.01"/></geometry></collision></link>
  <link name="tip"/>
  <joint name="yaw" type="continuous"><parent link="base"/><child link="turret"/>
    <origin xyz="0 0 0.08"/><axis xyz="0 0 1"/></joint>
  <joint name="lift" type="revolute"><parent link="turret"/><child link="upper"/>
    <origin xyz="0 0 0.12"/><axis xyz="0 1 0"/>
    <limit lower="-2" upper="0.5" velocity="2" effort="1"/></joint>
  <joint name="bend" type="revolute"><parent link="upper"/><child link="fore"/>
    <origin xyz="0.3 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-0.1" upper="2.6" velocity="2" effort="0"/></joint>
  <joint name="roll" type="continuous"><parent link="fore"/><child link="hand"/>
    <origin xyz="0.25 0 0"/></joint>
  <joint name="left_finger" type="prismatic"><parent link="hand"/><child link="left"/>
    <axis xyz="0 1 0"/><limit lower="0" upper="0.05" velocity="1" effort="9"/></joint>
  <joint name="right_finger" type="prismatic"><parent link="hand"/><child link="right"/>
    <axis xyz="0 1 0"/><limit lower="-0.05" upper="0" velocity="1" effort="9"/>
    <mimic joint="left_finger" multiplier="-1"/></joint>
  <joint name="to_tip" type="fixed"><parent link="hand"/><child link="tip"/>
    <origin xyz="0.1 0 0"/></joint>
</robot>"""


@pytest.fixture(scope="session")
def wall():
    return load_robot("ur5e_wall")


@pytest.fixture
def small_urdf():
    return SMALL_ARM


@pytest.fixture
def load(tmp_path):
    """Load a task given as keys, from a file in `tmp_path`."""

    def load(**task):
        (tmp_path / "task.yaml").write_text(dump_yaml(task))
        return load_robot(tmp_path / "task.yaml")

    return load


@pytest.fixture
def small(tmp_path, load):
    """Load the small arm, after replacing text in its URDF."""

    def small(*replacements, robot=None, **task):
        urdf = SMALL_ARM
        for old, new in replacements:
            assert old in urdf
            urdf = urdf.replace(old, new, 1)
        (tmp_path / "small.urdf").write_text(urdf)
        return load(robot={"urdf": "small.urdf", "tool": "tip"} | (robot or {}), **task)

    return small


@pytest.fixture
def so101_urdf():
    if "BEAG_TEST_DATA" not in os.environ:
        pytest.skip("BEAG_TEST_DATA is unset, so the SO-101's files are not at hand")
    return str(Path(os.environ["BEAG_TEST_DATA"], "arms/so101/so101_new_calib.urdf"))
