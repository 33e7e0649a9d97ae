"""The browser viewer and RViz's ways to set a goal, on real launches."""

import io
import shutil
from urllib.parse import urlparse
from urllib.request import urlopen

import numpy as np
import psutil
import pytest
import yaml
from PIL import Image

pytest.importorskip("viser")

from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from beag.views.viewer.goal_fields import read_goal, read_number
from beag.views.viewer.page import Page
from beag_core.errors import InputError
from beag_core.goals import GoalChoices
from beag_core.overlay import Overlay
from tests.display.controls import Controls


def status_has(tab, text):
    tab.locator("#beag-status", has_text=text).wait_for()


def share_of_blue(tab):
    """In the scene, where the arm has blue joints."""
    picture = Image.open(io.BytesIO(tab.screenshot(clip=tab.locator("iframe").bounding_box())))
    red, green, blue = np.asarray(picture.convert("RGB")).T.astype(int)
    return np.mean((blue > green + 15) & (green > red + 15))


def test_the_page_is_for_this_computer_and_its_own_address_only():
    page = Page(0, print, print)
    port = urlparse(page.url).port
    try:
        listening = psutil.Process().net_connections("tcp")
        assert {one.laddr.ip for one in listening if one.laddr.port == port} == {"127.0.0.1"}
        with connect(f"ws://127.0.0.1:{port}/controls", origin=page.url):
            pass
        for path in ("/scene/a", "/controls"):
            with pytest.raises(InvalidStatus, match="403"):
                connect(f"ws://127.0.0.1:{port}{path}", origin="http://localhost.example")
        with urlopen(page.url) as response:
            assert response.headers["Content-Security-Policy"] == "frame-ancestors 'self'"
    finally:
        page.close()


@pytest.fixture
def goal_page():
    """A page that takes goals, and the list of the goals and presses that it was sent."""
    sent = []

    def on_press(press):
        sent.extend([press.name] * (press.name != "edit"))

    page = Page(0, sent.append, on_press, live=True)
    page.frame("a <b> task", Overlay([-2, -2], [4, 4], 0.1), GoalChoices(heading=True))
    page.allow_goals(None)
    yield page, sent
    page.close()


def type_goal(tab, *texts):
    """Key by key, with no pause. Tab selects the next field's text."""
    tab.get_by_label("x", exact=True).select_text(force=True)
    for text in texts:
        tab.keyboard.press("Backspace")
        tab.keyboard.type(text)
        tab.keyboard.press("Tab")


def answered(tab, answer):
    tab.locator("#beag-answer", has_text=answer).wait_for()


def send(tab, answer):
    tab.locator("button:enabled", has_text="Send goal").dispatch_event("click")
    answered(tab, answer)


def test_the_goal_sent_is_the_text_shown(goal_page, tab):
    page, sent = goal_page
    tab.goto(page.url)
    send(tab, "x is empty")
    assert tab.title() == "a <b> task · beag"
    type_goal(tab, "-0.3", "-0.05")
    send(tab, "Sent -0.3, -0.05")
    type_goal(tab, "\u22120,25", "")
    send(tab, "y is empty")
    type_goal(tab, "\u22120,25", "1,5")
    tab.keyboard.type("-1.57\n")
    answered(tab, "Sent -0.25, 1.5; yaw -1.57")
    assert sent == [{"position": [-0.3, -0.05]}, {"position": [-0.25, 1.5], "yaw": -1.57}]


def test_stop_is_taken_while_the_scene_has_hung(goal_page, tab, until):
    page, sent = goal_page
    tab.goto(page.url)
    scene = tab.frame_locator("iframe").frame_locator("iframe").locator("canvas").first
    scene.wait_for()
    with tab.expect_console_message(lambda message: message.text == "hung"):
        scene.evaluate("() => { setTimeout(() => { console.log('hung'); for (;;); }) }")
    tab.get_by_role("button", name="Stop").dispatch_event("click")
    until(lambda: sent == ["stop"])


def test_neither_enable_nor_a_new_connection_sends_the_goal_in_the_fields(goal_page, tab, until):
    page, sent = goal_page
    page.show("enable", hidden=False)
    tab.goto(page.url)
    type_goal(tab, "1", "2")
    tab.get_by_role("button", name="Enable").dispatch_event("click")
    until(lambda: sent == ["enable"])  # a page that is closing takes no more presses
    page.close("The launch has ended.")
    tab.locator("#beag-robot", has_text="The launch has ended.").wait_for()
    tab.get_by_role("button", name="Stop").dispatch_event("click")
    tab.locator("#beag-reply", has_text="Nothing was sent").wait_for()

    again = Page(urlparse(page.url).port, sent.append, lambda press: sent.append(press.name))
    try:
        again.frame("", Overlay([-2, -2], [4, 4], 0.1), GoalChoices(heading=True))
        again.allow_goals(None)
        send(tab, "x is empty")
    finally:
        again.close()
    assert sent == ["enable"]


def test_each_browser_sends_its_own_goal_and_a_narrow_one_sees_the_whole_world(
    goal_page, tab, chromium, until
):
    page, sent = goal_page
    tab.goto(page.url)
    type_goal(tab, "-1", "2")
    with chromium.new_page(viewport={"width": 250, "height": 800}) as other:
        other.goto(page.url)
        x, scene = other.get_by_label("x", exact=True), other.locator("iframe")

        def click_the_left_edge():
            box = scene.bounding_box()
            other.mouse.click(3, box["y"] + box["height"] * 0.7)

        until(lambda: x.input_value() and -4 < float(x.input_value()) < -2, click_the_left_edge)
        send(other, "Sent")
        # Here WebGL runs on the CPU, and viser's notice of that would cover half of the scene.
        notice = other.frame_locator("iframe").frame_locator("iframe").get_by_text("Software WebGL")
        assert not notice.is_visible()
        assert other.evaluate("document.documentElement.scrollWidth") == 250
    send(tab, "Sent")
    assert sent[0]["position"][0] < -2 and sent[1:] == [{"position": [-1, 2]}]


def test_an_arm_is_sent_orientations_lines_joints_and_named_postures(goal_page, tab):
    page, sent = goal_page
    choices = GoalChoices(joints=["<i>elbow", "wrist"], poses=["home", 'a "<b>" one'])
    page.frame("", Overlay([0, 0, 0], [1, 1, 1], 0.1), choices)
    tab.goto(page.url)
    type_goal(tab, "0.5", "0", "0.2", "3,14")
    send(tab, "pitch is empty")
    type_goal(tab, "0.5", "0", "0.2", "3,14", "0", "-1")
    tab.get_by_text("Show the way").dispatch_event("click")
    answered(tab, "Planning to 0.5")
    tab.get_by_label("go to").select_option("joints", force=True)
    assert not tab.get_by_label("x", exact=True).is_visible()
    tab.get_by_label("<i>elbow").fill("-0.3", force=True)
    send(tab, "wrist is empty")
    tab.get_by_label("wrist").fill("2", force=True)
    send(tab, "Sent -0.3, 2.0")
    tab.get_by_label("go to").select_option(index=3, force=True)
    tab.get_by_label("straight line").dispatch_event("click")
    send(tab, "Sent a")
    assert sent == [
        {"position": [0.5, 0, 0.2], "rpy": [3.14, 0, -1], "plan_only": True},
        {"joints": [-0.3, 2]},
        {"pose": 'a "<b>" one', "line": True},
    ]


def test_numbers_are_read_as_people_type_them():
    typed = {" +1. ": 1, "-,5": -0.5, "\u20130.3": -0.3, "0,300": 0.3, "2e-1": 0.2}
    assert {text: read_number("x", text) for text in typed} == typed
    for text in ("", "-", "nan", "1e999", "1_0", "0.3.1", "1,000.5", "1,250", "1 2", "30cm"):
        with pytest.raises(InputError, match=r"^y "):
            read_number("y", text)


@pytest.mark.parametrize("angles", [{"heading": "-90"}, {"roll": "0", "pitch": "-90", "yaw": "0"}])
def test_an_angle_in_degrees_is_not_sent(angles):
    with pytest.raises(InputError, match=r"is in radians; for -90 degrees, write -1\.5708"):
        read_goal({"x": "1", "y": "2"} | angles, 2, GoalChoices())


def test_a_replay_needs_no_ros_and_outlives_bad_numbers_and_a_damaged_file(
    ant_run, serving, tmp_path, until
):
    (tmp_path / "rclpy.py").write_text("raise ImportError('no ROS here')")
    run = shutil.copytree(ant_run.path, tmp_path / "run")
    (run / "history/160.npz").write_bytes(b"cut short")
    with (
        serving("view", run, "--port", 0, PYTHONPATH=str(tmp_path)) as url,
        Controls(url, until) as page,
    ):
        page.shows("status", "ant_u | as saved")
        page.press("send", x="0", y="8")
        page.shows("status", "goal refused: inside a wall")
        page.press("moment", evaluation="99", speed="0")
        page.shows("status", "| 240 steps |")
        page.press("moment", evaluation="2", speed="0")
        page.shows("status", "160.npz is damaged")
        page.press("training", speed="0")
        page.shows("robot", "The episode failed. The policy does not follow its waypoints")
        page.shows("status", "failed: did not follow")


def test_an_arm_takes_goals_from_rviz_and_the_browser(
    arm_run, ros, serving, tab, tmp_path, script, until, rviz2
):
    from diagnostic_msgs.msg import DiagnosticStatus
    from nav_msgs.msg import Odometry
    from visualization_msgs.msg import InteractiveMarkerFeedback as Feedback
    from visualization_msgs.msg import InteractiveMarkerUpdate
    from visualization_msgs.srv import GetInteractiveMarkers

    from beag_ros.messages import read_point, read_values
    from beag_ros.node import Every

    arguments = [f"run:={arm_run.path}", f"namespace:={ros.namespace}", "first_goal:=false"]
    arguments += ["rviz:=true", "view:=true", "port:=0", "deadline:=120"]
    node, seen = ros.node("rviz"), {}
    node.create_subscription(Odometry, "odom", lambda m: seen.update(pose=m.pose.pose), 1)
    node.create_subscription(DiagnosticStatus, "status", lambda m: seen.update(read_values(m)), 1)

    def arrived(goal_id, goal):
        ros.until(lambda: (seen.get("goal_id"), seen.get("state")) == (str(goal_id), "arrived"))
        return ros.until(lambda: np.linalg.norm(read_point(seen["pose"], 3) - goal) < 0.015)

    with serving("launch", "sim_run", *arguments, XDG_CACHE_HOME=str(tmp_path)) as url:
        until(rviz2.with_suffix(".words").exists)
        rviz_words = rviz2.with_suffix(".words").read_text().splitlines()
        assert {f"__ns:={ros.namespace}", "/tf:=tf", "/tf_static:=tf_static"} <= set(rviz_words)
        manager = yaml.safe_load((tmp_path / rviz_words[1]).read_text())["Visualization Manager"]
        frame = manager["Global Options"]["Fixed Frame"]
        assert frame == arm_run.spec.frame

        # What RViz's interactive marker client does.
        server = manager["Displays"][-1]["Interactive Markers Namespace"]
        client = node.create_client(GetInteractiveMarkers, f"{server}/get_interactive_markers")
        feedback, updates = node.create_publisher(Feedback, f"{server}/feedback", 10), []
        node.create_subscription(InteractiveMarkerUpdate, f"{server}/update", updates.append, 100)
        ros.until(client.service_is_ready)
        asked, again = [], Every(2)  # a reply is lost if the server has not yet found the client

        def answered():
            if again():
                asked.append(client.call_async(GetInteractiveMarkers.Request()))
            return next((one.result() for one in asked if one.done()), None)

        answer = ros.until(answered)
        [marker] = answer.markers
        assert marker.header.frame_id == frame
        ros.until(lambda: "pose" in seen and feedback.get_subscription_count())
        marker.pose.position = seen["pose"].position
        marker.pose.position.z += 0.05
        goal = read_point(marker.pose, 3)
        event = Feedback(header=marker.header, marker_name=marker.name, pose=marker.pose)
        for event.event_type in (Feedback.MOUSE_DOWN, Feedback.POSE_UPDATE, Feedback.MOUSE_UP):
            feedback.publish(event)
        assert ros.until(lambda: updates)[0].seq_num == answer.sequence_number + 1
        ros.spin(0.5)
        assert ros.until(lambda: seen.get("goal_id")) == "0"  # dragging is not sending
        entry = next(one for one in marker.menu_entries if "any orientation" in one.title)
        event.event_type, event.menu_entry_id = Feedback.MENU_SELECT, entry.id
        feedback.publish(event)
        assert arrived(1, goal)

        tab.goto(url)
        status_has(tab, f"{script} | goal 1 arrived")
        until(lambda: share_of_blue(tab) > 0)
        goal = (goal - [0, 0, 0.05]).round(3)
        for axis, value in zip("xyz", goal, strict=True):
            tab.get_by_label(axis, exact=True).fill(str(value), force=True)
        tab.locator("button:enabled", has_text="Send goal").dispatch_event("click")
        status_has(tab, "goal 2 arrived")
        tab.goto("about:blank")
        assert arrived(2, goal)
