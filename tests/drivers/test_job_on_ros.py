"""The job through real processes: the example, the commands, the topics and a gripper's actions."""

import json
import runpy

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from nav_msgs.msg import Path
from rclpy.action import ActionServer
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from beag import Remote
from beag_core.errors import BeagError, InputError
from beag_robots.piloting.profile import load_profile
from beag_ros import topics
from beag_ros.display.markers import SCENE, read_markers
from beag_ros.job.gripper import gripper_sender
from beag_ros.messages import read_point, read_values
from tests.drivers.session import LEASE, LENIENT, PATIENCE, Session, beag
from tests.drivers.test_job import EXAMPLE
from tests.interfaces.build import built
from tests.ros.conftest import probe  # noqa: F401


def test_the_example_the_commands_and_the_topics(launch, pick_run):
    launched = launch("deploy", run=pick_run.path, driver="sim", speed=1, **LENIENT)
    session, there = Session(launched, "/beag_sim"), ("--namespace", "/beag_sim")
    with session.remote as robot:
        session.enable()
        runpy.run_path(str(EXAMPLE))["cycle"](robot, 0)
        record = session.record()
        assert (record["carried"], record["contacts"], record["unsafe_commands"]) == (1, 0, 0)
        assert record["parts"]["part"] == pytest.approx([0.76, 0.3, 0.322], abs=0.003)

        robot.stop()
        assert "disarmed" in beag("gripper", "close", *there)[1]
        assert "attached to nothing" in beag("cell", "attach", "part", *there)[1]
        crate = ("crate", "--center", 0.3, -0.6, 0.9, "--size", 0.1, 0.1, 0.1, "--frame", "base")
        assert beag("cell", "put", *crate, *there)[0] == 0
        scenes, answers = [], []
        listen = session.node.create_subscription
        listen(MarkerArray, f"/beag_sim/{SCENE}", lambda m: scenes.append(m), topics.LATCHED)

        def is_drawn():
            places = [shape.position.round(3).tolist() for shape in read_markers(scenes[-1])]
            return [-0.3, 0.6, 0.9] in places

        session.until(lambda: scenes and is_drawn())
        listen(DiagnosticStatus, "/beag_sim/job_events", lambda m: answers.append(m), topics.EVENTS)
        requests = session.publisher(String, topics.JOB_REQUESTS)
        for text in ("[", "{do: fly}"):
            requests.publish(String(data=text))
        # An answer is lost if the launch has not yet found the listener, so ask until it comes.
        removal = String(data="{do: remove, name: crate, key: a}")
        session.node.create_timer(0.2, lambda: requests.publish(removal))
        session.until(lambda: not is_drawn() and answers and read_values(answers[-1])["key"] == "a")
        assert read_values(answers[-1])["ok"] == "True"
    assert launched.ctrl_c() == 0


def assert_plans_without_moving(robot):
    states, plans, listen = [], [], robot.node.create_subscription
    listen(JointState, "/plain/joint_states", states.append, qos_profile_sensor_data)
    listen(Path, "/plain/plan", plans.append, topics.LATCHED)
    assert robot.until(lambda: states, PATIENCE)
    assert robot.goto(0.4, -0.35, 0.3, yaw=0, plan_only=True).state == "planned"
    later = len(states) + 20
    assert robot.until(lambda: len(states) > later and plans and plans[-1].poses, PATIENCE)
    assert read_point(plans[-1].poses[-1].pose, 3) == pytest.approx([0.4, -0.35, 0.3], abs=0.005)
    assert np.ptp([state.position for state in states], axis=0).max() < 0.01


def test_the_cell_of_a_plain_simulation_changes_too(launch, pick_run):
    launched = launch("sim_run", run=pick_run.path, speed=20, first_goal=False, namespace="plain")
    with Remote("/plain", PATIENCE, lambda: launched.process.poll() is None, LEASE) as robot:
        assert_plans_without_moving(robot)
        robot.put("part", center=[0.45, -0.35, 0.07], size=[0.04, 0.04, 0.12])
        assert "world.boxes.part" in robot.goto(0.45, -0.35, 0.11, yaw=0).reason
        robot.allow("part")
        assert robot.goto(0.45, -0.35, 0.11, yaw=0)
        with pytest.raises(InputError, match="no gripper"):
            robot.close_gripper()
        robot.attach("part")
        assert robot.goto(0.4, 0.3, 0.3, yaw=0)
        robot.release("part")
        cells = []
        robot.node.create_subscription(
            String, "/plain/cell", lambda m: cells.append(json.loads(m.data)), topics.LATCHED
        )
        assert robot.until(lambda: cells, PATIENCE)
        assert cells[0]["world"]["boxes"][-1]["center"] == pytest.approx(
            [0.4, 0.3, 0.26], abs=0.005
        )
    assert launched.ctrl_c() == 0


@pytest.mark.parametrize("kind", ["ParallelGripperCommand", "GripperCommand"])
def test_a_grippers_action_gets_the_joints_position(probe, monkeypatch, kind):  # noqa: F811
    monkeypatch.syspath_prepend(built("control"))
    import control_msgs.action

    action, asked = getattr(control_msgs.action, kind), []
    profile = load_profile("arm", {"gripper_type": kind, "gripper_effort": 30})
    send = gripper_sender(probe.node, profile, "left_finger")
    with pytest.raises(BeagError, match=r"no .* controller on /gripper_controller/gripper_cmd"):
        send(0.0)

    def carry_out(goal):
        asked.append(goal.request.command)
        goal.abort()  # as the controller does on a part, unless it has allow_stalling
        return action.Result(stalled=True)

    def is_sent():
        try:
            send(0.025)
        except BeagError:
            return False
        return True

    server = ActionServer(probe.node, action, "gripper_controller/gripper_cmd", carry_out)
    probe.until(is_sent)
    command = probe.until(lambda: asked)[0]
    server.destroy()
    if kind == "GripperCommand":
        assert (command.position, command.max_effort) == (0.025, 30)
    else:
        assert (command.name, *command.position, *command.effort) == (["left_finger"], 0.025, 30)
