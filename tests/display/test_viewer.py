"""The browser viewer and RViz's ways to set a goal, on real launches."""

import io
import os
from urllib.parse import urlparse

import numpy as np
import psutil
import pytest
import yaml
from PIL import Image

pytest.importorskip("viser")

from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from beag.views.viewer.goal_fields import read_point as read_typed
from beag.views.viewer.page import Page
from beag_core.errors import InputError
from beag_core.overlay import Overlay

STAND_IN = r"""#!/bin/sh
printf '%s\n' "$@" > "$0.draft" && mv "$0.draft" "$0.words"
exec sleep 999
"""


def status_has(tab, text):
    tab.locator("#beag-status", has_text=text).wait_for()


def share_of_reached_blue(tab):
    picture = Image.open(io.BytesIO(tab.screenshot())).convert("RGB")
    red, green, blue = np.asarray(picture)[:, :300].T.astype(int)
    return np.mean((red < 60) & (blue > green + 30) & (green > 60))


def test_the_page_is_for_this_computer_and_its_own_address_only():
    page = Page(0, print)
    port = urlparse(page.url).port
    try:
        listening = psutil.Process().net_connections("tcp")
        assert {one.laddr.ip for one in listening if one.laddr.port == port} == {"127.0.0.1"}
        with connect(f"ws://127.0.0.1:{port}", origin=page.url):
            pass
        for path in ("", "/goal"):
            with pytest.raises(InvalidStatus, match="403"):
                connect(f"ws://127.0.0.1:{port}{path}", origin="http://localhost.example")
    finally:
        page.server.stop()


@pytest.fixture
def goal_page():
    """A page that takes goals, and the list of those that it was sent."""
    goals = []
    page = Page(
        0, lambda goal: goals.append(goal["position"] if len(goal) == 1 else goal), live=True
    )
    page.frame(Overlay([-2, -2], [4, 4], 0.1))
    page.allow_goals(None)
    yield page, goals
    page.server.stop()


def type_goal(tab, *texts):
    """Key by key, with no pause. Tab selects the next field's text."""
    tab.get_by_label("x", exact=True).select_text(force=True)
    for text in texts:
        tab.keyboard.press("Backspace")
        tab.keyboard.type(text)
        tab.keyboard.press("Tab")


def send(tab, answer):
    tab.locator("button:enabled", has_text="Send goal").dispatch_event("click")
    tab.locator("#beag-answer", has_text=answer).wait_for()


def test_the_goal_sent_is_the_text_shown(goal_page, tab):
    page, goals = goal_page
    tab.goto(page.url)
    type_goal(tab, "-0.3", "-0.05")
    send(tab, "Sent -0.3, -0.05")
    type_goal(tab, "\u22120,25", "")
    send(tab, "y is empty")
    tab.get_by_label("y", exact=True).fill("1,5", force=True)
    tab.keyboard.press("Enter")  # which ends a number, and sends nothing
    send(tab, "Sent -0.25, 1.5")
    assert goals == [[-0.3, -0.05], [-0.25, 1.5]]


def test_each_browser_sends_its_own_goal(goal_page, tab, chromium, until):
    page, goals = goal_page
    tab.set_viewport_size({"width": 800, "height": 420})
    tab.goto(page.url)
    type_goal(tab, "-1", "2")
    with chromium.new_page(viewport={"width": 640, "height": 420}) as other:
        other.goto(page.url)
        x = other.get_by_label("x", exact=True)
        assert x.input_value() == "1.0"
        until(lambda: x.input_value() != "1.0", lambda: other.mouse.click(60, 300))  # on the floor
        clicked = [float(other.get_by_label(axis, exact=True).input_value()) for axis in "xy"]
        send(other, "Sent")
    field = tab.get_by_label("x", exact=True).element_handle()
    tab.set_viewport_size({"width": 400, "height": 420})  # viser lays its panel out anew
    tab.wait_for_function("field => !field.isConnected", arg=field)
    send(tab, "Sent")
    assert goals == [clicked, [-1, 2]]


def test_an_arm_is_sent_orientations_lines_and_named_postures(goal_page, tab):
    page, goals = goal_page
    page.frame(Overlay([0, 0, 0], [1, 1, 1], 0.1), ["home", 'a "<b>" one'])
    tab.goto(page.url)
    tab.get_by_label("roll").fill("3,14", force=True)
    send(tab, "pitch is empty")
    tab.get_by_label("pitch").fill("0", force=True)
    tab.get_by_label("yaw").fill("-1", force=True)
    tab.get_by_text("Show the way").dispatch_event("click")
    tab.locator("#beag-answer", has_text="Planning to 0.5").wait_for()
    tab.get_by_label("go to").select_option(index=2, force=True)
    tab.get_by_label("straight line").dispatch_event("click")
    field = tab.get_by_label("yaw").element_handle()
    tab.set_viewport_size({"width": 400, "height": 420})
    tab.wait_for_function("field => !field.isConnected", arg=field)
    send(tab, "Sent a")
    assert goals == [
        {"position": [0.5] * 3, "rpy": [3.14, 0, -1], "plan_only": True},
        {"pose": 'a "<b>" one', "line": True},
    ]


def test_numbers_are_read_as_people_type_them():
    typed = {" +1. ": 1, "-,5": -0.5, "\u20130.3": -0.3, "0,300": 0.3, "2e-1": 0.2}
    assert {text: read_typed([text])[0] for text in typed} == typed
    for text in ("", "-", "nan", "1e999", "1_0", "0.3.1", "1,000.5", "1,250", "1 2", "30cm"):
        with pytest.raises(InputError, match=r"^y "):
            read_typed(["0", text])


def test_a_saved_run_is_replayed_without_ros(ant_run, serving, tab, tmp_path):
    (tmp_path / "rclpy.py").write_text("raise ImportError('no ROS here')")
    with serving("view", ant_run.path, "--port", 0, PYTHONPATH=str(tmp_path)) as url:
        tab.goto(url)
        status_has(tab, "ant_u | as saved")
        tab.get_by_label("x", exact=True).wait_for()
        tab.get_by_text("Send goal").dispatch_event("click")  # at first it is in the middle wall
        status_has(tab, "goal refused: inside a wall")
        tab.get_by_text("Playback training").dispatch_event("click")
        status_has(tab, "1.2 s |")


@pytest.mark.parametrize(
    ("simulated", "allowed", "sent"), [(True, False, 1), (False, False, 0), (False, True, 1)]
)
def test_goals_reach_hardware_only_when_asked(ros, simulated, allowed, sent):
    from geometry_msgs.msg import PoseStamped

    from beag.views.viewer.live import LiveViewer
    from beag_ros.display.node import About, Display

    robot, goals = ros.node("robot"), []
    robot.create_subscription(PoseStamped, "goal_pose", goals.append, 10)
    viewer = LiveViewer(ros.node("viewer"), 0, allowed)
    try:
        ros.until(lambda: robot.count_publishers("goal_pose"))
        viewer._send_goal({"position": [1.0, 1.0]})  # nothing has said what the robot is yet
        Display(robot, About("", "odom", [0, 0], [4, 4], 0.1, simulated), lambda: None, str)
        ros.until(lambda: any(word in viewer.page._hint.content for word in ("drag", "real robot")))
        viewer._send_goal({"position": [2.0, 3.0]})
        ros.spin(0.5)
        ros.until(lambda: len(goals) >= sent)
    finally:
        viewer.page.server.stop()
    assert [(goal.header.frame_id, goal.pose.position.y) for goal in goals] == [("odom", 3)] * sent


def test_an_arm_takes_goals_from_rviz_and_the_browser(
    arm_run, ros, serving, tab, tmp_path, script, until
):
    from diagnostic_msgs.msg import DiagnosticStatus
    from nav_msgs.msg import Odometry
    from visualization_msgs.msg import InteractiveMarkerFeedback as Feedback
    from visualization_msgs.msg import InteractiveMarkerUpdate
    from visualization_msgs.srv import GetInteractiveMarkers

    from beag_ros.messages import read_point, read_values

    # RViz 2 is not to be had here, so two scripts note how it and its helper are started.
    programs = [tmp_path / "rviz2", tmp_path / "lib/tf2_ros/static_transform_publisher"]
    for program in programs:
        program.parent.mkdir(parents=True, exist_ok=True)
        program.write_text(STAND_IN)
        program.chmod(0o755)
    (index := tmp_path / "share/ament_index/resource_index/packages").mkdir(parents=True)
    (index / "tf2_ros").touch()
    environment = {
        name: f"{tmp_path}:{os.environ.get(name, '')}" for name in ("PATH", "AMENT_PREFIX_PATH")
    }
    arguments = [f"run:={arm_run.path}", f"namespace:={ros.namespace}", "first_goal:=false"]
    arguments += ["rviz:=true", "view:=true", "port:=0", "deadline:=120"]
    node, seen = ros.node("rviz"), {}
    node.create_subscription(Odometry, "odom", lambda m: seen.update(pose=m.pose.pose), 1)
    node.create_subscription(DiagnosticStatus, "status", lambda m: seen.update(read_values(m)), 1)

    def arrived(goal_id, goal):
        ros.until(lambda: (seen.get("goal_id"), seen.get("state")) == (str(goal_id), "arrived"))
        return ros.until(lambda: np.linalg.norm(read_point(seen["pose"], 3) - goal) < 0.015)

    with serving(
        "launch", "sim_run", *arguments, XDG_CACHE_HOME=str(tmp_path), **environment
    ) as url:
        noted = [program.with_suffix(".words") for program in programs]
        until(lambda: all(path.exists() for path in noted))
        rviz_words, frame_words = (path.read_text().splitlines() for path in noted)
        assert f"__ns:={ros.namespace}" in rviz_words and "/tf_static:=tf_static" in frame_words
        manager = yaml.safe_load((tmp_path / rviz_words[1]).read_text())["Visualization Manager"]
        frame = manager["Global Options"]["Fixed Frame"]
        assert frame == frame_words[1] == arm_run.spec.frame

        # What RViz's interactive marker client does.
        server = manager["Displays"][-1]["Interactive Markers Namespace"]
        client = node.create_client(GetInteractiveMarkers, f"{server}/get_interactive_markers")
        feedback, updates = node.create_publisher(Feedback, f"{server}/feedback", 1), []
        node.create_subscription(InteractiveMarkerUpdate, f"{server}/update", updates.append, 100)
        ros.until(client.service_is_ready)
        answer = ros.until(client.call_async(GetInteractiveMarkers.Request()).result)
        [marker] = answer.markers
        assert marker.header.frame_id == frame
        ros.until(lambda: "pose" in seen and feedback.get_subscription_count())
        marker.pose.position = seen["pose"].position
        marker.pose.position.z += 0.05
        goal = read_point(marker.pose, 3)
        event = Feedback(header=marker.header, marker_name=marker.name, pose=marker.pose)
        for event.event_type in (Feedback.MOUSE_DOWN, Feedback.POSE_UPDATE, Feedback.MOUSE_UP):
            feedback.publish(event)
            ros.spin(0.3)
        assert ros.until(lambda: updates)[0].seq_num == answer.sequence_number + 1
        assert ros.until(lambda: seen.get("goal_id")) == "0"  # dragging is not sending
        event.event_type, event.menu_entry_id = Feedback.MENU_SELECT, marker.menu_entries[0].id
        feedback.publish(event)
        assert arrived(1, goal)

        tab.goto(url)
        status_has(tab, f"{script} | goal 1 arrived")
        until(lambda: share_of_reached_blue(tab) > 0)
        goal = (goal - [0, 0, 0.05]).round(3)
        for axis, value in zip("xyz", goal, strict=True):
            tab.get_by_label(axis, exact=True).fill(str(value), force=True)
        tab.locator("button:enabled", has_text="Send goal").dispatch_event("click")
        status_has(tab, "goal 2 arrived")
        tab.goto("about:blank")
        assert arrived(2, goal)
