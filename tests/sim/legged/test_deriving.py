"""What is derived from a quadruped's description, and what is refused."""

import re
from pathlib import Path

import mujoco
import numpy as np
import pytest

from beag_core.errors import InputError
from beag_core.yaml_io import dump_yaml
from beag_sim.robots import load_robot
from tests.sim.legged.conftest import dog_urdf

SWEEPS = Path(__file__).parents[3] / "sweeps" / "legged"
PR2 = "package://example-robot-data/robots/pr2_description/urdf/pr2.urdf"
CROUCH = [0.0, 0.9, -1.8] * 4


def test_its_feet_are_where_mujoco_has_them(dog_task):
    robot, rng = load_robot(dog_task()), np.random.default_rng(0)
    data, quadruped = mujoco.MjData(robot.model), robot.quadruped
    assert [leg.foot_geom for leg in quadruped.legs] == [
        f"{leg}_foot#0" for leg in ("FL", "FR", "HL", "HR")
    ]
    for angles in rng.uniform(-2, 2, (10, 12)):
        data.qpos = [0, 0, 0, 1, 0, 0, 0, *angles]
        mujoco.mj_kinematics(robot.model, data)
        feet = [data.geom(leg.foot_geom).xpos for leg in quadruped.legs]
        np.testing.assert_allclose(quadruped.feet(angles), feet, atol=0.01)


def test_a_stance_is_found_or_read_or_given(dog_task):
    found = load_robot(dog_task()).quadruped
    # Each link leans by the angle whose cosine is the share of the reach, knees pointing back.
    np.testing.assert_allclose(found.stance, np.tile([0, 1, -2], 4) * np.arccos(0.72), atol=0.03)
    joints = "".join(
        f'<joint name="{name}" value="{angle}"/>'
        for name, angle in zip(found.joints, CROUCH, strict=True)
    )
    srdf = {"dog.srdf": f'<robot><group_state name="standing">{joints}</group_state></robot>'}
    read = load_robot(dog_task(files=srdf)).quadruped
    assert read.stance.tolist() == CROUCH
    assert read.height == pytest.approx(0.36 * np.cos(0.9) + 0.02, abs=0.01)
    inward = [0, 0.7, -1.4] * 2 + [0, -0.7, 1.4] * 2
    assert load_robot(dog_task({"stance": inward}, files=srdf)).quadruped.stance.tolist() == inward


def under_a_root(xyz, rpy):
    mount = f'<origin xyz="{xyz}" rpy="{rpy}"/><parent link="root"/><child link="body"/>'
    root = f'<link name="root"/><joint name="mount" type="floating">{mount}</joint></robot>'
    return {"dog.urdf": dog_urdf().replace("</robot>", root)}


@pytest.mark.parametrize(
    ("xyz", "rpy", "keys", "facing"),
    [
        ("1 0.5 0.3", "0 0 0", {}, "forwards is x and up is z"),
        ("0 0 0", f"0 0 {np.pi / 2}", {}, "forwards is y and up is z"),
        ("0 0.3 0", f"{-np.pi / 2} 0 0", {}, "forwards is x and up is y"),
        ("0 0 0", f"{np.pi} 0 0", {}, "forwards is x and up is -z"),
        ("0 0 0", f"0 {-np.pi / 2} 0", {}, "forwards is z and up is -x"),
        ("0 0 0", f"0 0 {-np.pi / 2}", {"forwards": "-y"}, "forwards is -y and up is z"),
    ],
)
def test_where_its_root_link_lies_changes_nothing(dog_task, tmp_path, xyz, rpy, keys, facing):
    plain = load_robot(dog_task()).quadruped
    robot = load_robot(dog_task(keys, files=under_a_root(xyz, rpy)))
    assert f"{facing} of 'root'" in robot.describe()
    (tmp_path / "task.yaml").write_text(dump_yaml(robot.bundle(tmp_path)))
    for same in (robot.quadruped, load_robot(tmp_path / "task.yaml").quadruped):
        np.testing.assert_allclose(same.feet(same.ready), plain.feet(plain.ready), atol=1e-4)
        np.testing.assert_allclose(same.ready, plain.ready, atol=1e-4)


def test_a_knee_bends_the_way_that_it_was_drawn(dog_task):
    drawn = dog_urdf()
    for part, pitch in (("thigh", -0.8), ("shin", 1.6)):
        drawn = re.sub(f'({part}_joint" type="revolute"><origin)', rf'\1 rpy="0 {pitch} 0"', drawn)
    assert np.abs(load_robot(dog_task(files={"dog.urdf": drawn})).quadruped.stance).max() < 0.1


def test_a_jointed_toe_is_held_still(dog_task):
    toes = dog_urdf(wheels=True).replace("continuous", "revolute")
    quadruped = load_robot(dog_task(files={"dog.urdf": toes})).quadruped
    assert quadruped.leg_joints.tolist() == np.arange(16).reshape(4, 4)[:, :3].tolist()


def test_an_mjcf_gives_its_keyframe_and_its_motors_limits(dog_task):
    spec = mujoco.MjSpec.from_file(str(dog_task().with_suffix(".urdf")))
    spec.compiler.fusestatic = False
    spec.body("body").add_freejoint()
    for joint in spec.joints[1:]:
        motor = spec.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        motor.ctrlrange, motor.gear[0] = (-1, 2), 15
    spec.add_key(name="home", qpos=[0, 0, 0.3, 1, 0, 0, 0, *CROUCH])
    spec.compile()
    task = dog_task({"urdf": None, "mjcf": "dog.xml"}, files={"dog.xml": spec.to_xml()})
    quadruped = load_robot(task).quadruped
    assert quadruped.stance.tolist() == CROUCH and quadruped.mass == pytest.approx(8)
    assert quadruped.effort.tolist() == [15] * 12
    task.with_suffix(".xml").write_text(spec.to_xml().replace("home", "lying"))
    assert load_robot(task).quadruped.stance_source == "its legs' reach"


def test_no_motor_passes_its_torque_or_speed_limit(dog_task):
    robot, rng = load_robot(dog_task(effort=9, speed=6)), np.random.default_rng(0)
    robot.model.opt.gravity[:] = 0
    body = robot.make_body(evaluating=True)
    body.reset(rng, "task")
    body.data.qpos[2] = 50
    torques, speeds = [], []
    for side in np.repeat([1, -1, 1], 20):
        body.step(robot.quadruped.stance + side * np.tile([0, 0, 0.7], 4))
        torques.append(np.abs(body.data.qfrc_actuator).max())
        speeds.append(np.abs(body.data.qvel[6:]).max())
    assert max(torques) <= 9 and 4 < max(speeds) <= 6.1


def test_what_it_senses_is_late_and_noisy(dog_task):
    def falling_speed(**conditions):
        robot = load_robot(dog_task({"conditions": conditions}))
        body = robot.make_body(evaluating=True)
        body.reset(np.random.default_rng(0), "task")
        body.data.qpos[2] = 50
        for _ in range(5):
            body.step(robot.quadruped.stance)
        return body.read().observation[8] - body.data.qvel[2]

    for delay in (0, 0.02, 0.07):
        assert falling_speed(delay=delay, noise=0) == pytest.approx(9.81 * delay, abs=0.04)
    assert 0 < abs(falling_speed(delay=0)) < 0.15


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"corners": {"L": (0, 1), "R": (0, -1)}}, "it is a biped"),
        ({"corners": {"L": (1, 1), "R": (1, -1), "H": (-1, 0)}}, "it has 3 legs"),
        ({"hip_axis": None}, "its legs have two joints"),
        ({"robot": {"urdf": PR2}}, "it has no legs that reach the floor"),
        ({"wheels": True}, "it has wheels"),
        ({"mass": 0}, "it has no mass"),
        ({"effort": 2}, "cannot stand on two legs.*shin_joint"),
        ({"speed": 0.7}, "too slow to trot.*shin_joint.*has 0.7"),
        ({"files": {"dog.urdf": dog_urdf().replace("2.6", "0")}}, "FL_hip_joint' cannot move"),
        ({"robot": {"forwards": "z"}}, "forwards: z is its vertical axis"),
        ({"robot": {"max_torque": 2}}, "cannot stand on two legs"),
        ({"robot": {"stance": [0, 1.57, 0] * 4}}, "cannot stand in the stance from the task"),
        ({"robot": {"stance": [0, 0.8, 0] * 4}}, "centre of mass is not between its feet"),
        ({"robot": {"stance": {"FL_shin": 0}}}, "stance: .*FL_shin_joint"),
        ({"robot": {"stance": [3] * 12}}, "outside its limits"),
        ({"robot": {"srdf": "dog.urdf"}}, "srdf: dog.urdf: has no group_state"),
    ],
)
def test_what_cannot_walk_is_refused(dog_task, changes, reason):
    with pytest.raises(InputError, match=reason):
        load_robot(dog_task(**changes))


def test_a_quadruped_that_is_taken_for_an_arm_is_told_its_kind(dog_task):
    task = dog_task()
    task.write_text("robot: {urdf: dog.urdf}")
    with pytest.raises(InputError, match="a quadruped needs kind: legged"):
        load_robot(task)


@pytest.mark.parametrize(("name", "height"), [("go2", 0.335), ("a1", 0.27), ("solo12", 0.235)])
def test_real_robots_stand_as_high_as_their_srdf_says(name, height):
    assert load_robot(SWEEPS / f"{name}.yaml").quadruped.height == pytest.approx(height, abs=0.01)
