"""Real clients of a real launch: each hears its own goal's outcome, and none leaves it moving."""

import math
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from unittest.mock import patch

import pytest
import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped, Twist
from std_msgs.msg import Header, String
from std_srvs.srv import Trigger

from beag_core.errors import InputError
from beag_ros import topics
from beag_ros.goals.client import request_message
from beag_ros.goals.remote import Remote
from beag_ros.isolation import claim_namespace
from beag_ros.messages import pose_message, read_values
from tests.drivers.session import LEASE, LENIENT, PATIENCE, Session, beag, check_until

NAMESPACE, FAR, IN_A_WALL = "/beag_sim_clients", (4.5, 0.0), (2.5, 1.0)


@pytest.fixture(scope="module")
def launched(launch, base_run):
    running = launch(
        "deploy", run=base_run.path, driver="sim", namespace=NAMESPACE, speed=0.2, **LENIENT
    )
    session = Session(running, NAMESPACE, Twist, "cmd_vel")
    with session.remote:
        yield session
    assert running.ctrl_c() == 0


@pytest.fixture
def cart(launched):
    launched.remote.cancel()
    launched.enable()
    assert_at_rest(launched)
    return launched


def assert_at_rest(cart):
    cart.until(lambda: cart.remote.status.state != "moving")
    cart.assert_silent()
    cart.until(lambda: not cart.commands or cart.commands[-1] == Twist())
    assert cart.remote.status.state != "moving"


def until_moving(cart):
    sent = cart.watch()
    cart.until(lambda: any(command != Twist() for command in sent()))


@pytest.mark.skipif(find_spec("nav2_msgs") is not None, reason="nav2_msgs is installed")
def test_without_nav2_msgs_it_says_so_once(cart):
    assert cart.launched.output.count("Nav2's actions are off") == 1


def test_a_cancel_a_timeout_or_a_stop_right_after_a_goal_leaves_it_standing(cart):
    remote = cart.remote
    goal_id = remote.send(FAR)
    remote.cancel()
    assert remote.wait(goal_id, PATIENCE).state == "cancelled"
    assert_at_rest(cart)
    assert remote.goto(*FAR, timeout=0.02)[1:3] == ("cancelled", "not there after 0.02 s")
    assert_at_rest(cart)
    goal_id = remote.send(FAR)
    remote.stop()
    cart.enable()
    assert remote.wait(goal_id, PATIENCE).state == "paused"
    assert_at_rest(cart)


def test_a_goal_pose_that_is_here_before_a_cancel_is_cancelled_by_it(cart):
    goals = cart.publisher(PoseStamped, topics.GOAL)
    for _ in range(5):
        goals.publish(pose_message(Header(), FAR))
    goals.wait_for_all_acked()
    cart.remote.cancel()
    assert_at_rest(cart)
    cart.node.destroy_publisher(goals)


def test_each_client_hears_of_its_own_goal(cart):
    first = cart.remote.send(FAR)
    refused = cart.remote.goto(*IN_A_WALL)
    assert (refused.goal_id, refused.state) == (first + 1, "refused")
    assert cart.remote.wait(first)[:3] == (first, "cancelled", "another goal replaced it")
    with Remote(NAMESPACE, PATIENCE, lease=LEASE) as other, ThreadPoolExecutor() as pool:
        for _ in range(5):
            theirs = pool.submit(other.goto, *IN_A_WALL)
            ours = cart.remote.goto(*FAR, timeout=0.1)
            assert ours.goal_id != theirs.result().goal_id
            assert ours.state == "cancelled"
            assert "wall" in theirs.result().reason or "replaced" in theirs.result().reason
        old, new = cart.remote.send(FAR), other.send(FAR)
        cart.remote._client.cancel(cart.remote._keys[old])  # as its timeout would, too late
        until_moving(cart)
        assert other.wait(new, 0) is None


def test_a_key_that_is_used_again_gets_its_new_goals_outcome(cart):
    requests, events = cart.publisher(String, topics.GOAL_REQUESTS), []
    topic = f"{NAMESPACE}/{topics.GOAL_EVENTS}"
    listener = cart.node.create_subscription(
        DiagnosticStatus, topic, lambda event: events.append(read_values(event)), topics.OUTCOMES
    )
    cart.until(listener.get_publisher_count)

    def ending(goal):
        events.clear()
        requests.publish(request_message("go", "k1", goal=goal, lease=LEASE))
        cart.until(lambda: events and (events[-1]["key"], events[-1]["ended"]) == ("k1", "True"))
        return events[-1]["reason"]

    assert "wall" in ending({"position": IN_A_WALL})
    assert "takes no pose" in ending({"pose": "home"})
    cart.node.destroy_subscription(listener)
    cart.node.destroy_publisher(requests)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL, signal.SIGSTOP])
def test_a_goal_ends_with_its_client(cart, number):
    command = [sys.executable, "-m", "beag", "goto", *map(str, FAR), "--namespace", NAMESPACE]
    with subprocess.Popen(command) as client:
        until_moving(cart)
        client.send_signal(number)
        assert_at_rest(cart)
        client.kill()
    reason = "by its client" if number == signal.SIGTERM else "went silent"
    assert (cart.remote.status.state, reason in cart.remote.status.reason) == ("cancelled", True)


def test_a_client_that_cancels_as_it_leaves_waits_for_that_to_be_heard(cart):
    def interrupt(*_):
        until_moving(cart)
        raise KeyboardInterrupt

    other = Remote(NAMESPACE, PATIENCE, lease=LEASE)
    requests = other._client._requests
    with (
        patch.object(requests, "wait_for_all_acked", wraps=requests.wait_for_all_acked) as waited,
        patch.object(other, "_outcome", interrupt),
        pytest.raises(KeyboardInterrupt),
        other,
    ):
        other.goto(*FAR)
    waited.assert_called_once()
    assert_at_rest(cart)
    assert cart.remote.status[1:3] == ("cancelled", "by its client")


def test_a_goal_that_was_only_sent_outlasts_an_orderly_close_but_not_an_error(cart):
    with Remote(NAMESPACE, PATIENCE) as other:
        other.send(FAR)
    cart.count_statuses(8)  # longer than a lease
    assert cart.remote.status.state == "moving"
    with pytest.raises(ZeroDivisionError), Remote(NAMESPACE, PATIENCE, lease=LEASE) as other:
        other.send(FAR)
        raise ZeroDivisionError
    assert_at_rest(cart)


def test_a_goal_lasts_for_the_lease_that_its_client_asks_for(cart):
    requests = cart.publisher(String, topics.GOAL_REQUESTS)
    requests.publish(request_message("go", "busy", goal={"position": FAR}, lease=LEASE))
    until_moving(cart)
    cart.count_statuses(8)
    assert cart.remote.status.state == "moving"
    requests.publish(request_message("renew", "busy"))
    cart.until(lambda: "went silent" in cart.remote.status.reason)
    cart.node.destroy_publisher(requests)
    with pytest.raises(InputError, match="lease: give from 1 to 60 s"):
        Remote(NAMESPACE, PATIENCE, lease=math.inf)


def test_stop_gets_through_a_flood_of_goals_and_nonsense(cart):
    requests = cart.publisher(String, topics.GOAL_REQUESTS)
    goals = cart.publisher(PoseStamped, topics.GOAL)
    flooding = True

    def flood():
        while flooding:
            requests.publish(String(data="{nonsense"))
            goals.publish(pose_message(Header(), FAR))

    with ThreadPoolExecutor() as pool:
        done = pool.submit(flood)
        try:
            cart.until(lambda: cart.remote.status.state == "moving")
            cart.remote.stop()
            cart.until(lambda: "disarmed" in cart.remote.status.reason)
        finally:
            flooding = False
        done.result()
    for publisher in (requests, goals):
        cart.node.destroy_publisher(publisher)
    assert_at_rest(cart)


@pytest.mark.parametrize("name", ["bt_navigator", "renamed"])
def test_it_will_not_work_beside_nav2s_navigator(cart, base_run, name):
    goal_id = cart.remote.send(FAR)
    nav2 = rclpy.create_node(name, namespace=NAMESPACE, context=cart.node.context)
    try:
        if name == "renamed":
            nav2.create_service(Trigger, "navigate_to_pose/_action/send_goal", lambda _, r: r)
        nav2.create_subscription(PoseStamped, topics.GOAL, lambda _: None, 1)
        outcome = cart.remote.wait(goal_id, PATIENCE)
        assert (outcome.state, f"{NAMESPACE}/{name}" in outcome.reason) == ("faulted", True)
        assert "Nav2's navigator" in cart.refusal()
        assert "Nav2's navigator" in cart.remote.goto(*FAR).reason
        if name == "bt_navigator":
            assert check_until("Nav2's navigator", base_run.path, "--namespace", NAMESPACE) == 2
    finally:
        nav2.destroy_node()


def test_a_client_never_picks_the_real_robot_for_want_of_discovering_a_rehearsal():
    with socket.socket(socket.AF_UNIX) as real, socket.socket(socket.AF_UNIX) as rehearsal:
        claim_namespace("", real)
        claim_namespace("/beag_sim", rehearsal)
        with pytest.raises(InputError, match="launches run in both"):
            Remote()


def test_stop_stops_the_real_robot_though_a_rehearsal_runs_beside_it(launch, base_run):
    running = launch("deploy", run=base_run.path, **LENIENT)
    with Remote("/", PATIENCE), socket.socket(socket.AF_UNIX) as rehearsal:
        claim_namespace("/beag_sim", rehearsal)
        code, said = beag("stop")
    assert (code, "stopped and disarmed in /;" in said) == (0, True), said
    assert running.ctrl_c() == 0
