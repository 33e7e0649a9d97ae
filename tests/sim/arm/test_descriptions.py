"""Reading arms: kinematics against independent answers, file formats, and bad input."""

import importlib.metadata
import re
import shutil
from pathlib import Path

import mujoco
import numpy as np
import pytest
import trimesh
from scipy.spatial import ConvexHull

from beag_core.errors import InputError
from beag_core.yaml_io import dump_yaml
from beag_robots.description.meshes import MAX_HULL_VERTICES, hull
from beag_sim.robots import load_robot
from beag_sim.robots.arm import Arm, read_urdf, write_urdf

UPPER_BOX = '<box size="0.3 0.03 0.03"/>'
PANDA = "package://example-robot-data/robots/panda_description/urdf/panda.urdf"


def ur5e_by_dh(q):
    """tool0 in UR's `base` frame, from the published table."""
    pose = np.eye(4)
    lengths, offsets = [0, -0.425, -0.3922, 0, 0, 0], [0.1625, 0, 0, 0.1333, 0.0997, 0.0996]
    for angle, a, d, twist in zip(q, lengths, offsets, [1, 0, 0, 1, -1, 0], strict=True):
        c, s, ct, st = np.cos(angle), np.sin(angle), 1 - abs(twist), twist
        step = [[c, -s * ct, s * st, a * c], [s, c * ct, -c * st, a * s], [0, st, ct, d]]
        pose = pose @ np.vstack([step, [0, 0, 0, 1]])
    return pose


def test_ur5e_has_the_reference_poses_masses_and_limits(wall):
    kinematics = wall.kinematics()
    assert kinematics.tool(np.zeros(6)) == pytest.approx([0.8172, 0.2329, 0.0628], abs=1e-4)
    assert kinematics.tool(wall.home) == pytest.approx([0.4919, 0.1333, 0.4879], abs=1e-4)
    for q in np.random.default_rng(0).uniform(-3, 3, (20, 6)):
        in_base = np.linalg.inv(kinematics.frame("base", q)) @ kinematics.frame("tool0", q)
        assert in_base == pytest.approx(ur5e_by_dh(q), abs=1e-9)
    masses = wall.model.body_mass[wall.model.jnt_bodyid]
    assert masses == pytest.approx([3.761, 8.058, 2.846, 1.37, 1.3, 0.365])
    assert wall.rig.chain.high / np.pi == pytest.approx([2, 2, 1, 2, 2, 2])
    assert wall.spec.frame == "base_link"


def test_a_gripper_is_not_commanded_and_its_whole_travel_is_shielded(small):
    arm = small()
    assert arm.joints == ["yaw", "lift", "bend", "roll"]
    assert arm.kinematics().tool(np.zeros(4)) == pytest.approx([0.65, 0, 0.2])
    for side, finger in ((1, "left"), (-1, "right")):
        for y, problem in ((0.05, f"{finger} touches world.boxes.0"), (0.07, None)):
            post = {"center": [0.62, side * y, 0.2], "size": [0.01] * 3}
            world = arm.task.world.model_validate({"boxes": [post]})
            assert arm.with_cell(world).pose_problem(np.zeros(4)) == problem


def test_a_mimic_joint_in_the_chain_follows_its_leader(small):
    level = '<origin xyz="0.25 0 0"/><axis xyz="0 1 0"/><mimic joint="bend" multiplier="-1"/>'
    arm = small(('<origin xyz="0.25 0 0"/>', level))
    assert arm.joints == ["yaw", "lift", "bend"]
    kinematics, q = arm.kinematics(), np.array([0, 0, 0.5])
    assert kinematics.tool(q) == pytest.approx(
        [0.4 + 0.25 * np.cos(0.5), 0, 0.2 - 0.25 * np.sin(0.5)]
    )
    slope = kinematics.jacobian()[:3, 2]
    assert slope == pytest.approx([-0.25 * np.sin(0.5), 0, -0.25 * np.cos(0.5)])


def test_tool_offset_payload_and_attached_shapes(load):
    plate = {"center": [0, 0, 0.1], "size": [0.3, 0.3, 0.01]}
    robot = {
        "name": "ur5e",
        "tool_offset": [0, 0, 0.2],
        "payload": 2,
        "attached": {"boxes": [plate]},
    }
    arm = load(robot=robot)
    assert arm.kinematics().tool(arm.home) == pytest.approx([0.4919, 0.1333, 0.2879], abs=1e-4)
    assert arm.model.body_mass[arm.model.site_bodyid[0]] == 2
    post = {"center": [0.62, 0.26, 0.2], "size": [0.02, 0.02, 0.4]}
    in_cell = arm.with_cell(arm.task.world.model_validate({"boxes": [post]}))
    assert in_cell.pose_problem(arm.home) == "tool0 touches world.boxes.0"


def test_links_that_overlap_at_rest_do_not_stop_the_arm(small):
    # The upper arm's heel now lies inside the base, which is not its neighbour.
    arm = small(('radius="0.05" length="0.08"', 'radius="0.05" length="0.34"'))
    assert arm.pose_problem(arm.home) is None
    assert arm.pose_problem(np.array([0, 0, 2.6, 0])) is not None


def test_xacro_takes_arguments_and_finds_packages(tmp_path, load, small_urdf):
    package = tmp_path / "src" / "some checkout"
    (package / "urdf").mkdir(parents=True)
    (package / "package.xml").write_text("<package><name>small_description</name></package>")
    trimesh.creation.box([300, 30, 30]).export(package / "upper.stl")
    mesh = '<mesh filename="package://small_description/upper.stl" scale="1e-3 1e-3 1e-3"/>'
    body = small_urdf.replace(UPPER_BOX, mesh).replace('"yaw"', '"$(arg prefix)yaw"')
    (package / "urdf" / "body.xacro").write_text(body)
    (package / "urdf" / "arm.urdf.xacro").write_text(
        """<robot name="small" xmlns:xacro="http://www.ros.org/wiki/xacro">
          <xacro:arg name="prefix" default=""/>
          <xacro:include filename="$(find small_description)/urdf/body.xacro"/></robot>"""
    )
    robot = {"urdf": "src/some checkout/urdf/arm.urdf.xacro", "tool": "tip"}
    arm = load(robot=robot | {"args": {"prefix": "left_"}})
    assert arm.joints[0] == "left_yaw"
    points = arm.description.links["upper"].shapes[0].points
    assert np.ptp(points, axis=0) == pytest.approx([0.3, 0.03, 0.03])
    with pytest.raises(InputError, match=r"'prefx'\. Did you mean 'prefix'"):
        load(robot=robot | {"args": {"prefx": "left_"}})


def test_mjcf_keeps_its_kinematics(tmp_path, load):
    (tmp_path / "arm.xml").write_text(
        """<mujoco><worldbody><geom type="plane" size="1 1 1"/>
        <body name="prop" pos="2 0 1"><freejoint/><geom size="0.1"/></body>
        <body name="column" pos="0 0.1 0.2" euler="0 0 30">
          <joint name="rise" type="slide" range="0 0.3"/>
          <joint name="turn" ref="20" pos="0.02 0 0"/>
          <geom type="capsule" size="0.02" fromto="0 0 0 0.3 0 0"/>
          <body name="fore" pos="0.3 0 0" euler="0 90 0">
            <joint name="bend" axis="1 0 0" range="-140 140"/>
            <geom type="cylinder" size="0.02" fromto="0 0 0 0 0 0.25"/>
            <site name="tcp" pos="0.03 0 0.25"/>
        </body></body></worldbody></mujoco>"""
    )
    arm = load(robot={"mjcf": "arm.xml", "tool": "tcp"})
    assert arm.joints == ["rise", "turn", "bend"]
    model = mujoco.MjModel.from_xml_path(str(tmp_path / "arm.xml"))
    data = mujoco.MjData(model)
    for q in np.random.default_rng(0).uniform(0, 0.3, (5, 3)) * [1, 5, 5]:
        data.qpos[7:] = q
        mujoco.mj_kinematics(model, data)
        assert arm.kinematics().tool(q) == pytest.approx(data.site("tcp").xpos, abs=1e-9)
    (tmp_path / "copy.yaml").write_text(dump_yaml(arm.bundle(tmp_path)))
    assert np.array_equal(load_robot(tmp_path / "copy.yaml").model.geom_pos, arm.model.geom_pos)


def test_collada_is_read_in_its_own_unit(tmp_path, small):
    text = trimesh.creation.box([300, 30, 30]).export(file_type="dae").decode()
    unit = '<unit name="millimeter" meter="0.001"/></asset>'
    (tmp_path / "upper.dae").write_text(text.replace("</asset>", unit, 1))
    arm = small((UPPER_BOX, '<mesh filename="upper.dae"/>'))
    points = arm.description.links["upper"].shapes[0].points
    assert np.ptp(points, axis=0) == pytest.approx([0.3, 0.03, 0.03])


def test_an_unreadable_visual_mesh_is_skipped_but_a_collision_one_is_not(tmp_path, small):
    (tmp_path / "bad.dae").write_text("not a mesh")
    part = '<{0}><geometry><mesh filename="bad.dae"/></geometry></{0}></link>'
    assert small(('<link name="tip"/>', '<link name="tip">' + part.format("visual"))).joints
    with pytest.raises(InputError, match=r"link 'tip'.*bad.dae cannot be read"):
        small(('<link name="tip"/>', '<link name="tip">' + part.format("collision")))


def test_a_large_hull_is_thinned_by_little():
    points = trimesh.creation.icosphere(4, 0.03).vertices
    thinned = hull(points)
    faces = ConvexHull(thinned).equations
    assert len(thinned) <= MAX_HULL_VERTICES < len(points)
    assert (points @ faces[:, :3].T + faces[:, 3]).max() < 5e-4
    assert np.array_equal(hull(thinned), thinned)


def test_a_bundle_is_the_same_arm_without_its_source_files(tmp_path, small, tmp_path_factory):
    trimesh.creation.icosphere(2, 0.02).export(tmp_path / "ball.obj")
    arm = small(
        ('<sphere radius="0.02"/>', '<mesh filename="ball.obj" scale="1.1 1 -1"/>'),
        robot={"attached": {"meshes": [{"file": "ball.obj", "scale": 0.5}]}},
        world={"meshes": [{"file": "ball.obj", "center": [0.4, 0.3, 0.1]}]},
    )
    folder = tmp_path_factory.mktemp("run")
    (folder / "task.yaml").write_text(dump_yaml(arm.bundle(folder)))
    shutil.rmtree(tmp_path)
    copy = load_robot(folder.rename(folder.with_name("moved run")) / "task.yaml")
    assert copy.spec == arm.spec
    assert np.array_equal(copy.home, arm.home)
    for name in ("mesh_vert", "geom_pos", "body_inertia", "actuator_gainprm"):
        assert np.array_equal(getattr(copy.model, name), getattr(arm.model, name))


def test_calibration_takes_the_live_axes_and_the_tighter_limits(wall):
    text = write_urdf(wall.description).replace("-0.425 0.0 0.0", "-0.4256 0.0004 0.0")
    text = text.replace('rpy="1.5707963267948966 0.0 0.0"', 'rpy="1.5718 0.0 0.001"')
    text = text.replace('upper="3.141592653589793"', 'upper="2.0"').replace('name="', 'name="a_')
    live = read_urdf(text.replace('link="', 'link="a_'))
    names = {name: f"a_{name}" for name in [*wall.joints, "base_link", "tool0"]}
    calibrated = wall.calibrated(live, names)
    for q in np.random.default_rng(0).uniform(-2, 2, (5, 6)):
        tool = live.frames({f"a_{name}": v for name, v in zip(wall.joints, q, strict=True)})
        assert calibrated.kinematics().tool(q) == pytest.approx(tool["a_tool0"][:3, 3], abs=1e-9)
        assert np.linalg.norm(wall.kinematics().tool(q) - tool["a_tool0"][:3, 3]) > 1e-4
    assert calibrated.limits.high[2] < 2 < wall.limits.high[2]
    assert calibrated.spec == wall.spec


def test_an_arm_is_built_from_text(wall):
    arm = Arm.from_urdf(write_urdf(wall.description), wall.task)
    assert np.array_equal(arm.model.geom_size, wall.model.geom_size)


def test_so101_agrees_with_mujocos_own_reader(load, so101_urdf):
    arm = load(robot={"urdf": so101_urdf, "tool": "gripper_frame_link"})
    assert arm.joints == ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll"]
    assert arm.pose_problem(arm.home) is None
    bare = re.sub(r"(?s)<(visual|collision)>.*?</\1>", "", Path(so101_urdf).read_text())
    model = mujoco.MjModel.from_xml_string(bare)
    data = mujoco.MjData(model)
    data.qpos[:5] = q = np.array([0.3, -0.5, 0.4, 0.9, -1])
    mujoco.mj_kinematics(model, data)
    assert arm.kinematics().frame("gripper_link", q)[:3, 3] == pytest.approx(
        data.body("gripper_link").xpos
    )


def test_panda_has_its_published_flange_pose_and_a_sensible_home(load):
    if not any(importlib.metadata.distributions(name="example-robot-data")):
        pytest.skip("example-robot-data is not installed")
    arm = load(robot={"urdf": PANDA, "tool": "panda_hand_tcp"})
    assert arm.joints == [f"panda_joint{number}" for number in range(1, 8)]
    flange = arm.kinematics().frame("panda_link8", np.zeros(7))[:3, 3]
    assert flange == pytest.approx([0.088, 0, 0.926], abs=1e-6)
    assert arm.kinematics().frame("panda_hand_tcp", arm.home)[2, 2] < -0.99
    assert np.abs(arm.home[::2]).max() < 0.2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</robot>", "", "not valid XML"),
        ('<child link="fore"/>', '<child link="for"/>', "unknown link 'for'. Did you mean 'fore'"),
        ('<child link="tip"/>', '<child link="hand"/>', "two parents"),
        ('<parent link="base"/>', '<parent link="hand"/>', "not joined to 'base'"),
        ('<link name="tip"/>', '<link name="tip"/><link name="stray"/>', "exactly one root"),
        ('type="continuous"', 'type="floating"', "unknown type 'floating'"),
        ('xyz="0.3 0 0"', 'xyz="0.3 nan 0"', "link 'fore': 'xyz' needs 3 finite"),
        ('xyz="0.3 0 0"', 'xyz="1e300 0 0"', "limit"),
        ('<axis xyz="0 0 1"/>', '<axis xyz="0 0 0"/>', "axis of length 0"),
        ('lower="-2" upper="0.5"', "", "'lift' has no range"),
        ('mimic joint="left_finger"', 'mimic joint="right_finger"', "mimics itself"),
        (UPPER_BOX, '<mesh filename="package://absent_pkg/a.stl"/>', "packages: {absent_pkg"),
    ],
)
def test_a_faulty_urdf_is_refused_with_the_cause(small, old, new, message):
    with pytest.raises(InputError, match="robot:") as refusal:
        small((old, new))
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ({"robot": {"tool": "tipp"}}, "tool: unknown link 'tipp'. Did you mean 'tip'"),
        ({"robot": {"tool": None}}, "such as: left, right, tip"),
        ({"robot": {"tool": "left"}}, "'left_finger' looks like a gripper's"),
        ({"robot": {"tool": "base"}}, "no joint moves"),
        ({"robot": {"paylod": 1}}, "Did you mean 'payload'"),
        ({"robot": {"home": [0, 0]}}, "one value for each of yaw, lift"),
        ({"robot": {"home": [0, 1, 0, 0]}}, "lift is at 1.000, outside"),
        ({"robot": {"home": [0, 0.45, 0.5, 0]}}, "touches the table"),
        ({"robot": {"joint_limits": {"lft": [0, 1]}}}, "joint_limits: unknown joint"),
        ({"tool_axis": "dwon"}, "Did you mean 'down'"),
        ({"goals": [[0.4, 0, 0]]}, "goals.0: on or under the table"),
        ({"goal_box": {"low": [3, 3, 3], "high": [4, 4, 4]}}, "goal_box: none of"),
        ({"world": {"maze": "S"}}, "world.maze"),
        ({"world": {"meshes": [{"file": "absent.stl"}]}}, "world.meshes.0: mesh"),
    ],
)
def test_a_faulty_task_is_refused_with_the_key(small, task, message):
    with pytest.raises(InputError, match=r"task\.yaml") as refusal:
        small(**task)
    assert message in str(refusal.value)
