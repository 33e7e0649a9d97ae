"""Profiles, and what `enable` and `beag check` refuse."""

import json
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from beag.launching.deploy import Arguments
from beag.run.deployment import Choices, Deployment
from beag_core.errors import InputError
from beag_core.goals import Goal
from beag_robots.arm import changed_cell
from beag_robots.arm.changed_cell import in_cell
from beag_robots.arm.control.joints import JointReader
from beag_robots.arm.matching import match
from beag_robots.arm.options import ArmOptions
from beag_robots.arm.reading import UR5E
from beag_robots.piloting.profile import ArmProfile, BaseProfile, built_in_profiles, load_profile
from beag_robots.task import Task
from beag_sim.robots.arm import read_urdf, write_urdf

UR = load_profile("ur5e")


def edited(arm, old, new):
    """The arm's URDF with the first `old` in any of its joints replaced."""
    urdf = write_urdf(arm.description)
    joint = next(text for text in re.findall(r"(?s)<joint .*?</joint>", urdf) if old in text)
    return urdf.replace(joint, joint.replace(old, new))


@pytest.mark.parametrize("name", built_in_profiles())
def test_no_topic_of_a_rehearsal_can_leave_its_namespace(name):
    assert '"/' not in load_profile(name).confined().model_dump_json()


def test_a_profile_as_people_write_it(tmp_path):
    file = tmp_path / "my arm.yaml"
    file.write_bytes(b"\xef\xbb\xbfbased_on: ur5e  \r\nprefix: left_\r\ntool_tolerance: 5e-3\r\n")
    assert load_profile(str(file)) == UR.model_copy(
        update={"prefix": "left_", "tool_tolerance": 0.005}
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("controler: a", "Did you mean 'controller'"),
        ("speed: 0.1\nspeed: 1", "duplicate key"),
        ("speed: 2", "speed"),
        ("kind: leg", "unknown kind"),
        ("based_on: ur5", "Did you mean 'ur5e'"),
        ("joint_states: a b", "joint_states"),
        ("joints: [a, a]", "twice"),
        ("signals: [{topic: a, type: 'os:system', running: [1]}]", "signals.0.type"),
    ],
)
def test_a_bad_profile_is_refused_by_file_and_key(tmp_path, text, said):
    (file := tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"bad\.yaml.*{said}"):
        load_profile(str(file))


@pytest.mark.parametrize(
    ("choices", "said"),
    [
        ({"profile": "fr3"}, "shoulder_pan_joint.*fr3_joint1"),
        ({"profile": "diff_drive"}, "of kind base"),
        ({"stamped": True}, "for a base"),
    ],
)
def test_choices_for_another_robot_are_refused(arm_run, choices, said):
    with pytest.raises(InputError, match=said):
        Deployment.of(arm_run, Choices(**choices), simulated=False)


def test_by_default_a_ur_gets_its_own_profile_at_a_quarter_speed(arm_run):
    profile = Deployment.of(arm_run, Choices(), simulated=False).profile
    assert profile.command_topic == "scaled_joint_trajectory_controller/joint_trajectory"
    assert profile.speed == 0.25


def test_factory_calibration_is_no_mismatch_and_the_live_chain_is_used(arm_run, arm_bench):
    urdf = edited(arm_run.robot, "-0.425", "-0.428")
    bench = arm_bench()
    bench.machine.hear_description(urdf)
    bench.enable()
    live = read_urdf(urdf).frames(dict(zip(bench.machine.names, bench.q, strict=True)))
    seen = bench.machine.look(bench.now).observation[:3]
    assert seen == pytest.approx(live["tool0"][:3, 3], abs=6e-4)
    assert bench.miss(seen) == pytest.approx(0.003, abs=6e-4)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("-0.425", "-0.6127", r"differ by up to 18\d\.\d mm.*the run has \[.*the driver \["),
        ('name="elbow_joint"', 'name="elbow"', "the run moves .*elbow_joint.*driver has .*elbow,"),
        ("<joint", "<join", "not valid XML"),
    ],
)
def test_another_arm_is_refused_with_both_values(arm_run, arm_bench, old, new, said):
    bench = arm_bench()
    bench.machine.hear_description(edited(arm_run.robot, old, new))
    enabled, why = bench.try_enable()
    assert not enabled
    assert re.search(said, why), why


def test_a_last_joint_that_turns_the_other_way_is_a_mismatch(arm_run):
    before, _, after = write_urdf(arm_run.robot.description).rpartition('<axis xyz="0.0 0.0 1.0"')
    assert match(arm_run.robot, UR, before + '<axis xyz="0 0 -1"' + after).arm is None


def test_the_tighter_limit_is_kept(arm_run, arm_bench):
    speed = repr(arm_run.robot.description.joints["shoulder_pan_joint"].speed)
    bench = arm_bench()
    bench.machine.hear_description(edited(arm_run.robot, f'velocity="{speed}"', 'velocity="0.2"'))
    bench.enable().start((0.35, 0.42, 0.25))
    bench.run(1)
    assert 0.1 < max(abs(command.points[0].velocities[0]) for _, command in bench.sent) <= 0.2


def test_enable_names_the_drivers_joints_a_missing_description_and_a_bad_pose(arm_bench):
    bench = arm_bench(prefix="left_", robot_description=None)
    bench.garble = lambda names, *rest: [([n.replace("left", "right") for n in names], *rest)]
    why = bench.try_enable()[1]
    assert "left_elbow_joint" in why
    assert "right_elbow_joint" in why

    bench = arm_bench(robot_description=None)
    bench.machine.profile = UR
    assert "nothing heard on robot_description" in bench.try_enable()[1]

    bench = arm_bench()
    bench.driver.place(bench.q + np.eye(6)[2] * 1.6)
    bench.driver.step = lambda: setattr(bench.driver, "time", bench.now + bench.driver.period)
    assert "elbow_joint is at 3.17" in bench.try_enable()[1]


def test_a_changed_cell_is_shielded(arm_run, arm_bench, tmp_path):
    board = "{center: [0.6, 0, 0.16], size: [0.6, 0.02, 0.38]}"
    crate = "{center: [0.4, 0.4, 0.1], size: [0.1, 0.1, 0.2]}"
    (file := tmp_path / "cell.yaml").write_text(f"world: {{boxes: [{crate}, {board}]}}")
    arm = in_cell(arm_run.robot, file)

    bench = arm_bench(arm, goal_timeout=4).enable()
    assert bench.goto((0.4, 0.4, 0.15)) == "refused"
    policy = bench.policy
    in_crate = arm_run.robot.target(Goal(position=[0.4, 0.4, 0.1])).point
    bench.policy = lambda observation, _: policy(observation, in_crate[None])
    assert bench.goto((0.6, 0.2, 0.3)) == "unreachable"
    assert bench.miss((0.4, 0.4, 0.1)) < 0.2
    assert bench.driver.record.contacts == 0

    for cut in ("", "world:", "robot: ur5e\nworld:", "tool_axis: down"):
        file.write_text(cut)
        with pytest.raises(InputError, match="no world"):
            in_cell(arm_run.robot, file)


def test_a_frame_that_another_joint_moves_is_not_guessed(arm_run, arm_bench):
    tray = """<link name="tray"/><joint name="belt" type="prismatic"><parent link="base_link"/>
        <child link="tray"/><limit lower="0" upper="1"/></joint></robot>"""
    bench = arm_bench()
    bench.machine.hear_description(write_urdf(arm_run.robot.description).replace("</robot>", tray))
    assert bench.machine.frame("tool0") is None  # no joint has been heard yet
    assert np.diag(bench.machine.frame("base")) == pytest.approx([-1, -1, 1, 1])
    bench.run(0.1)
    assert bench.miss(bench.machine.frame("tool0")[:3, 3]) < 0.001
    assert bench.machine.frame("tray") is None


def test_a_cell_file_is_obeyed_or_refused_key_by_key(arm_run, tmp_path):
    def cell(**keys):
        (tmp_path / "cell.yaml").write_text(json.dumps({"world": {}} | keys))
        return in_cell(arm_run.robot, tmp_path / "cell.yaml")

    rod = {"cylinders": [{"center": [0, 0, 0.1], "radius": 0.01, "height": 0.2}]}
    arm = cell(robot={"name": "ur5e", "attached": rod, "clearance": 0.02}, tool_axis="down")
    assert arm.rig.axis.tolist() == [0, 0, -1]
    assert arm.rig.margin == 0.02
    assert cell().goal_problem(np.array([0.45, 0.3, 0.13])) is None
    assert arm.goal_problem(np.array([0.45, 0.3, 0.13]))  # the rod would be 7 cm in the table
    assert cell(robot={"urdf": str(UR5E), "max_speed": 0.8}, episode_steps=5).spec == arm.spec

    (tmp_path / "other.urdf").write_text(UR5E.read_text().replace("-0.425", "-0.6"))
    robots = {"urdf": "other.urdf", "tool": "flange", "max_speed": 0.1, "home": [0] * 6}
    for key, value in robots.items():
        with pytest.raises(InputError, match=f"robot.{key}: it differs from the run's"):
            cell(robot={key: value})
    with pytest.raises(InputError, match="goal_box: it differs"):
        cell(goal_box={"low": [0, 0, 0], "high": [1, 1, 1]})
    assert cell(robot={"kind": "arm"}).spec == arm.spec
    with pytest.raises(InputError, match="robot: kind"):
        cell(robot={"kind": "base"})
    with pytest.raises(InputError, match="Did you mean 'attached'"):
        cell(robot={"atached": rod})


def test_every_key_of_a_task_has_its_place_in_a_cell_file():
    """A new key must be obeyed, compared with the run's, or known to matter only to training."""
    compared = {"kind", "name", "urdf", "mjcf", "args", "packages", "tool", "home"}
    compared |= {"max_speed", "max_acceleration"}
    assert set(ArmOptions.model_fields) == changed_cell._ROBOT_KEYS | compared
    training = {"name", "description", "goals", "goal_spread", "episode_steps", "exact_start"}
    compared = {"robot", "goal_box", "start"}
    assert set(Task.model_fields) == changed_cell._TASK_KEYS | compared | training


def test_an_arm_with_reflexes_takes_no_forward_positions():
    with pytest.raises(InputError, match="trip its reflexes"):
        load_profile("fr3", {"output": "forward"})


def test_a_parked_joint_that_leaves_its_range_is_noticed(arm_run):
    options = arm_run.robot.options.model_copy(update={"joint_limits": {"door": (0, 0.1)}})
    arm = SimpleNamespace(**vars(arm_run.robot) | {"options": options})
    arm.joints, arm.limits = arm_run.robot.joints, arm_run.robot.limits
    joints = JointReader(arm, {name: name for name in [*arm.joints, "door"]})
    joints.hear([*arm.joints, "door"], [*arm.home, 0.1], [], 0, 0)
    assert joints.problem(1, 0) is None
    joints.hear(["door"], [0.2], [], 0, 0)
    assert "door is at 0.200, outside 0.000 to 0.100" in joints.problem(1, 0)


@pytest.mark.parametrize("kind", [Arguments, ArmProfile, BaseProfile])
def test_the_manual_has_every_argument_and_key_as_the_code_does(kind):
    manual = "".join(page.read_text() for page in Path(__file__).parents[2].glob("docs/real-*.md"))
    for name, field in kind.model_fields.items():
        default = "" if field.default in (None, "") else f"`{json.dumps(field.default)}`"
        meaning = " ".join((field.description or "").split())
        assert (
            name == "kind" or f"| `{name}` | {default.replace(chr(34), '')} | {meaning} |" in manual
        )
