"""Operating a robot from the viewer, against the real goal owner on ROS."""

import threading
from types import SimpleNamespace

import pytest

pytest.importorskip("viser")
pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticStatus
from std_srvs.srv import Trigger

from beag.views.viewer.live import LiveViewer
from beag_core.goal_owner import GoalOwner
from beag_core.goals import point_target
from beag_ros import topics
from beag_ros.display.about import About
from beag_ros.display.node import Display
from beag_ros.goals.server import GoalServer
from beag_ros.messages import goal_status_message
from tests.display.controls import Controls


@pytest.fixture
def launch(ros):
    """Starts a display and a viewer with one page. `serve_goals` adds the robot's side."""
    robot, opened = ros.node("robot"), []

    def serve_goals(owner, can_disarm=True):
        GoalServer(robot, owner, lambda goal: point_target(goal, 2)).poll_on_timer()
        services = {"enable": owner.arm, "stop": lambda: owner.disarm("paused", "stopped")}
        for name, act in services.items() if can_disarm else ():
            robot.create_service(
                Trigger, name, lambda _, __, act=act: act() or Trigger.Response(success=True)
            )
        needed = ["cancel", *services] if can_disarm else ["cancel"]
        ros.until(lambda: all(map(opened[0].buttons.offered, needed)))
        return owner

    def start(simulated=True, hardware_goals=False, training=False, progress=str):
        display = ros.node("display")
        about = About("task", "odom", [0, 0], [4, 4], 0.1, simulated, training=training)
        Display(display, about, lambda: None, progress)
        opened.append(viewer := LiveViewer(ros.node("viewer"), 0, hardware_goals))
        opened.append(page := Controls(viewer.page.url, ros.until))
        return SimpleNamespace(page=page, viewer=viewer, display=display, serve_goals=serve_goals)

    yield start
    for one in reversed(opened):
        one.close()


def set_off(page, owner, ros):
    page.shows("hint", "Click the floor")
    page.press("send", x="2", y="3")
    return ros.until(lambda: owner.moving)


def test_the_robots_state_has_its_own_line_whatever_became_of_a_goal(launch, ros):
    page = (started := launch(simulated=False, hardware_goals=True)).page
    owner = started.serve_goals(GoalOwner())
    page.shows("robot", "Armed")
    owner.disarm("faulted", "a joint is stuck")
    page.shows("hint", "Click the floor")
    page.press("send", x="2", y="3")
    page.shows("status", "faulted | goal 1 refused")
    page.shows("robot", "Faulted: a joint is stuck")
    page.press("enable", ago=10)
    page.shows("reply", "held up")
    assert not owner.armed
    page.press("enable", x="2", y="3")
    page.shows("robot", "Armed")
    page.shows("status", "task | goal 1 refused: it was sent before enable")
    assert owner.latest.id == 1 and not owner.moving


def test_a_real_robot_can_always_be_stopped_but_is_moved_only_when_asked(launch, ros):
    page = (started := launch(simulated=False)).page
    owner = started.serve_goals(GoalOwner())
    page.shows("hint", "real robot")
    page.press("send", x="2", y="3")
    page.shows("answer", "Not sent")
    page.press("cancel")
    page.shows("reply", "Cancel: no goal")
    page.press("stop")
    page.shows("robot", "Disarmed: stopped")
    page.press("enable")
    page.shows("reply", "Not sent")
    assert page.part("enable")["disabled"] and not owner.armed and owner.latest is None


def test_a_buttons_answer_goes_when_the_robots_state_contradicts_it(launch):
    page = (started := launch()).page
    owner = started.serve_goals(GoalOwner())
    owner.disarm("paused", "stopped")
    page.shows("robot", "Disarmed")
    page.press("cancel")
    page.shows("reply", "Cancel: no goal")
    owner.arm()  # from a terminal
    page.shows("robot", "Armed")
    assert page.part("reply")["textContent"] == ""


@pytest.mark.parametrize(
    ("press", "can_disarm"), [("stop", True), ("stop", False), ("cancel", True)]
)
def test_stop_and_cancel_do_not_wait_for_drawing(launch, ros, monkeypatch, press, can_disarm):
    page, drawing, done = (started := launch()).page, threading.Event(), threading.Event()
    owner = started.serve_goals(GoalOwner(), can_disarm)
    monkeypatch.setattr(
        started.viewer.page._canvas, "draw", lambda *_: (drawing.set(), done.wait())
    )
    try:
        errand = set_off(page, owner, ros)
        ros.until(drawing.is_set)
        page.press(press)
        ros.until(lambda: errand.ended)
        disarms = press == "stop" and can_disarm
        page.shows("robot", "Disarmed") if disarms else page.shows("reply", "cancelled goal 1")
        assert owner.armed != disarms
    finally:
        done.set()


def test_a_training_is_shown_as_one_and_says_how_it_ended(launch):
    words = ["training is unfinished"]
    page = (started := launch(training=True, progress=lambda: words[-1])).page
    status = started.display.create_publisher(DiagnosticStatus, topics.STATUS, topics.LATCHED)
    status.publish(goal_status_message({"goal_id": 1, "state": "moving"}))  # as its planner does
    page.shows("robot", "Training")
    page.shows("status", "task | training is unfinished")
    page.press("stop")
    page.shows("reply", "Ctrl-C")
    words.append("training finished")
    page.shows("status", "task | training finished")
    started.display.on_exit.close()
    for timer in started.display.timers:
        timer.cancel()
    page.shows("robot", "The launch has ended. Its training finished.")
    page.shows("hint", "No launch is running")
