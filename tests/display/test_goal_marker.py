"""The menu of RViz's marker, against the real goal owner on ROS."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

pytest.importorskip("rclpy")

from std_srvs.srv import Trigger
from visualization_msgs.msg import InteractiveMarkerFeedback as Feedback
from visualization_msgs.srv import GetInteractiveMarkers

from beag_core.goal_owner import GoalOwner
from beag_core.goals import GoalChoices, point_target
from beag_ros.display.about import About
from beag_ros.display.buttons import Hand
from beag_ros.display.goal_marker import GoalMarker
from beag_ros.goals.server import GoalServer
from beag_sim.robots import load_robot


@pytest.fixture
def rviz(ros):
    """Does what RViz's client does. `choose` picks the one entry that holds some words."""
    display = ros.node("display")

    def start(about, judge, pose=None):
        robot, node, owner, replies = ros.node("robot"), ros.node("rviz"), GoalOwner(), []
        GoalServer(robot, owner, judge).poll_on_timer()
        for name, act in {"enable": owner.arm, "stop": lambda: owner.disarm("paused", "")}.items():
            robot.create_service(
                Trigger, name, lambda _, __, act=act: act() or Trigger.Response(success=True)
            )
        server = GoalMarker(display, about, lambda: pose, replies.append, Hand(display))
        client = node.create_client(GetInteractiveMarkers, "goal_marker/get_interactive_markers")
        feedback = node.create_publisher(Feedback, "goal_marker/feedback", 10)
        ros.until(lambda: client.service_is_ready() and feedback.get_subscription_count())
        ros.until(lambda: all(map(server._buttons.offered, ("stop", "cancel", "enable"))))
        [marker] = ros.until(client.call_async(GetInteractiveMarkers.Request()).result).markers

        def choose(words):
            [entry] = [one for one in marker.menu_entries if words in one.title]
            event = Feedback(header=marker.header, marker_name=marker.name, pose=marker.pose)
            event.event_type, event.menu_entry_id = Feedback.MENU_SELECT, entry.id
            feedback.publish(event)

        return SimpleNamespace(owner=owner, marker=marker, choose=choose, replies=replies)

    with display.on_exit:
        yield start


def test_an_arm_takes_every_kind_of_goal(rviz, ros):
    arm = load_robot("ur5e_wall")
    pose = arm.workspace.tool.poses(arm.home)[:3].copy()
    pose[:, :3] = Rotation.from_euler("x", 0.1).as_matrix() @ pose[:, :3]
    pose[2, 3] += 0.03
    choices = GoalChoices(joints=arm.joints, poses=["home"])
    about = About("", arm.spec.frame, [0] * 3, [1] * 3, 0.02, True, choices)
    started = rviz(about, lambda goal: arm.target(goal, arm.home), pose)
    owner = started.owner

    def taken(words):
        before = owner.latest
        started.choose(words)
        errand = ros.until(
            lambda: owner.latest is not before and not owner.checking and owner.latest
        )
        assert errand.target, owner.status()
        return errand.goal, errand.target, arm.workspace.tool.poses(errand.target.point)[:3]

    goal, _, reached = taken("any orientation")
    assert goal.rotation() is None and not goal.axis
    assert reached[:, 3] == pytest.approx(pose[:, 3], abs=1e-3)
    goal, _, reached = taken("along the rod")
    assert goal.rotation() is None and reached[:, 2:] == pytest.approx(pose[:, 2:], abs=0.02)
    for words in ("turned like", "straight line", "Only show"):
        goal, target, reached = taken(words)
        assert reached == pytest.approx(pose, abs=5e-3)
        assert (target.line is not None) == (words == "straight line")
        assert goal.plan_only == (words == "Only show")
    assert taken("Go to home")[1].point == pytest.approx(arm.home)
    assert len(started.marker.menu_entries) == 6 + 3


@pytest.mark.parametrize("k", [2, 3])
def test_any_robot_can_be_stopped_and_enabled(rviz, ros, until, k):
    about = About("", "map", [0] * k, [1] * k, 0.1, False)
    started = rviz(about, lambda goal: point_target(goal, k), np.eye(4)[:3])
    started.choose("Cancel")
    ros.until(lambda: any("Cancel: no goal" in reply for reply in started.replies))
    started.marker.header.frame_id, started.marker.pose.position.x = "another", np.nan
    started.choose("Stop")
    until(lambda: any("Stop: sent" in reply for reply in started.replies))  # while no node spins
    ros.until(lambda: not started.owner.armed)
    started.choose("Enable")
    ros.until(lambda: started.owner.armed)
    assert started.owner.latest is None
