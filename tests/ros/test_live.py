"""`sim_run` and `planner`, driven as a user's nodes would drive them."""

import math
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from nav_msgs.msg import Path as PathMessage
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import Trigger

from beag_core.places import Places
from beag_core.storage import load_state
from beag_core.tick import Progress, Tick
from beag_planner import Planner, PlannerSettings
from beag_planner.node import LivePlannerNode
from beag_ros import topics
from beag_ros.exchange import read_tick, tick_message
from beag_ros.goals import remote
from beag_ros.messages import read_point, read_values
from beag_ros.node import BeagNode
from beag_sim.node import LiveSimNode
from beag_sim.node_state import StateTopics
from tests.ros.conftest import PATIENCE
from tests.ros.follower import Client, Follower


def test_sim_run_takes_refuses_and_cancels_goals(launch, probe, tiny_run):
    running = launch("sim_run", run=tiny_run.path, namespace="lab/one")
    client = Client(probe, "/lab/one")
    plans = probe.listen(PathMessage, "/lab/one/plan")
    joints = probe.listen(JointState, "/lab/one/joint_states")

    def plan_ends_at(goal):
        poses = plans[-1].poses if plans else []
        return read_point(poses[-1].pose, 2).tolist() == goal if poses else goal is None

    assert client.until("moving")["goal"] == "0.0 16.0"
    probe.until(lambda: joints and plan_ends_at([0, 16]))
    assert joints[0].name[:2] == ["hip_1", "ankle_1"]
    for name in ("sim_bridge", "planner", "policy"):
        assert not any("libtorch" in item.path for item in running.node(name).memory_maps())

    for goal, frame, reason in [
        ([0, 8], "map", "wall"),
        ([16, 0], "odom", "frame 'odom'"),
        ([math.nan, 0], "map", "not finite"),
    ]:
        client.send(goal, frame)
        assert reason in client.until("refused")["reason"]
    probe.until(lambda: plan_ends_at(None))

    assert client.send([16, 0])["goal_id"] == "5"
    probe.until(lambda: plan_ends_at([16, 0]))
    assert probe.call("/lab/one/cancel").success
    assert client.until("cancelled")["goal_id"] == "5"
    probe.until(lambda: plan_ends_at(None))

    trained = (tiny_run.path / "grid.npz").read_bytes()
    saved = Path(probe.call("/lab/one/save_grid").message)
    assert load_state(saved, "grid")["shape"]["interval"] == 2
    assert (tiny_run.path / "grid.npz").read_bytes() == trained
    assert running.ctrl_c() == 0


def test_nothing_outlives_a_killed_launcher(launch, probe, tiny_run):
    running = launch("sim_run", run=tiny_run.path, namespace="orphans")
    waypoints = probe.listen(PoseStamped, "/orphans/waypoint")
    probe.until(lambda: waypoints)
    running.node("planner").suspend()
    running.process.kill()
    assert running.end() == -signal.SIGKILL


def test_the_planner_leads_a_follower_round_a_wall_and_remembers(launch, probe, tmp_path):
    """The wall is x = 2 for y < 2. Only the follower knows of it."""
    params, grid = tmp_path / "params.yaml", tmp_path / "grid.npz"
    params.write_text("planner:\n  ros__parameters: {stall_steps: 25}\n")
    shared = {"grid": grid, "params_file": params, "use_sim_time": True}

    def move(here, ahead):
        return ahead if (here[0] < 2) == (ahead[0] < 2) or ahead[1] >= 2 else here

    planning = launch("planner", low="0,0", high="[4, 4]", interval=1, namespace="base", **shared)
    follower, client = Follower(probe, "/base", 0.1, move), Client(probe, "/base")
    failures = probe.listen(DiagnosticArray, "/base/failures", topics.LATCHED_HISTORY)
    client.until("paused", "no Odometry on odom")
    probe.until(lambda: failures)
    assert not follower.waypoints
    follower.reports = True
    client.until("idle")
    probe.until(lambda: follower.waypoints)
    assert "outside the goal box" in client.send([5, 0.5])["reason"]
    client.send([3.5, 0.5])
    client.until("arrived")
    assert math.dist(follower.position, [3.5, 0.5]) <= 0.25
    failed = probe.until(lambda: [read_values(one) for array in failures for one in array.status])
    assert (failed[0]["waypoint"], failed[0]["count"]) == ("2.5 0.5", "1")
    follower.reports = False
    client.until("paused")
    follower.timer.cancel()
    assert planning.ctrl_c() == 0

    # The file alone gives the box and the wall: the first plan already avoids the failed edge.
    planning = launch("planner", namespace="again", **shared)
    follower, client = Follower(probe, "/again", 0.1, move), Client(probe, "/again")
    plans = probe.listen(PathMessage, "/again/plan")
    follower.reports = True
    probe.until(lambda: plans and follower.waypoints)
    client.send([3.5, 0.5])
    poses = probe.until(lambda: next((plan.poses for plan in plans if plan.poses), None))
    assert max(pose.pose.position.y for pose in poses) >= 1.5

    # A save that fails is reported, ends nothing badly, and leaves the last good file.
    good = grid.read_bytes()
    grid.with_name(f".{grid.name}.partial").mkdir()
    assert planning.ctrl_c() == 0
    planning.until_printed("The grid was not saved")
    assert grid.read_bytes() == good


@pytest.fixture
def node(probe):
    with ExitStack() as stack:
        node = BeagNode("sim_bridge", context=probe.node.context)
        stack.callback(node.destroy_node)
        yield node


def test_no_waypoint_fails_while_no_controller_hears_it(node, probe):
    planner = Planner([0, 0], [4, 4], 0.25, PlannerSettings(interval=1, stall_steps=3))
    live = LivePlannerNode(node, guide := planner.deployed(True, 0.25), "map", Path, Places())

    def failures_of_standing_still():
        for index in range(10):
            live._on_tick(tick_message(Tick.of([0.5, 0.5], np.array([3.5, 0.5]), index=index)))
        return guide.failure_count

    probe.listen(Float64MultiArray, topics.GUIDED_TICKS)  # as the pose bridge does
    probe.until(live._guided.get_subscription_count)
    assert failures_of_standing_still() == 0
    probe.listen(PoseStamped, topics.WAYPOINT)
    probe.until(failures_of_standing_still)


def test_a_flipped_ant_is_put_back_and_keeps_its_goal(node, probe, tiny_run):
    ticks = probe.listen(Float64MultiArray, topics.TICKS, topics.LATCHED, raw=True)
    bridge = LiveSimNode(node, tiny_run.robot, seed=0, speed=1, first_goal=True)
    bridge._body.data.qpos[:7] = [8, 0, 0.3, 0, 1, 0, 0]
    seen = []
    for index in range(25):
        bridge._step(np.zeros(8), Progress.MOVING)
        probe.until(lambda n=index + 1: ticks and read_tick(ticks[-1]).index == n)
        seen.append(read_tick(ticks[-1]))
    assert all(tick.disabled[0] and tick.position[0, 0] > 7 for tick in seen[:20])
    assert seen[20].paused[0] and abs(seen[20].position).max() < 0.2
    assert not seen[-1].disabled[0] and not seen[-1].paused[0]
    assert (seen[-1].episode[0], seen[-1].goal.tolist()) == (1, [[0, 16]])


def test_odom_gives_the_twist_in_the_body_frame(node, probe, tiny_run):
    body, heard = tiny_run.robot.make_body(), probe.listen(Odometry, "odom")
    body.data.qpos[:7] = [1, 2, 0.6, math.sqrt(0.5), 0, 0, math.sqrt(0.5)]  # facing +y
    body.data.qvel[:6] = [0, 3, 0, 0, 0, 0.5]
    state_topics = StateTopics(node, tiny_run.robot)
    probe.until(lambda: heard or state_topics.publish(body, np.array([1.0, 2.0])))
    pose, twist = heard[0].pose.pose, heard[0].twist.twist
    assert read_point(pose, 3) == pytest.approx([1, 2, 0.6])
    assert pose.orientation.z == pytest.approx(math.sqrt(0.5))
    assert [twist.linear.x, twist.linear.y, twist.angular.z] == pytest.approx([3, 0, 0.5])


def test_a_reply_counts_though_the_call_has_been_repeated_since(probe, monkeypatch):
    monkeypatch.setattr(remote, "_ASKING_SECONDS", 0.05)
    monkeypatch.setattr(remote.Remote, "_connect", lambda self, at: setattr(self, "namespace", at))
    turns = []

    async def one_call_behind(_, response):
        if turns:
            turns[-1].set_result(None)
        turns.append(Future(executor=probe.node.executor))
        await turns[-1]
        response.success, response.message = True, "late"
        return response

    group = ReentrantCallbackGroup()
    probe.node.create_service(Trigger, "/slow/enable", one_call_behind, callback_group=group)
    with remote.Remote("/slow", PATIENCE) as robot, ThreadPoolExecutor() as pool:
        probe.until((call := pool.submit(robot.enable)).done)
    assert call.result() == "late"
