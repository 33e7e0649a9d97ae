"""`sim_run` and `planner`, driven as a user's nodes would drive them."""

import math
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from nav_msgs.msg import Path as PathMessage
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, Header
from std_srvs.srv import Trigger

from beag_core.storage import load_state
from beag_core.tick import Progress
from beag_ros import topics
from beag_ros.exchange import read_tick
from beag_ros.goals import remote
from beag_ros.messages import pose_message, read_point, read_values
from beag_ros.node import BeagNode
from beag_sim.node import LiveSimNode
from beag_sim.node_state import StateTopics


class Client:
    def __init__(self, probe, namespace):
        self._probe = probe
        self._statuses = probe.listen(DiagnosticStatus, f"{namespace}/status", topics.LATCHED)
        self._goals = probe.publisher(PoseStamped, f"{namespace}/goal_pose")

    @property
    def status(self):
        return read_values(self._statuses[-1]) if self._statuses else {}

    def send(self, point, frame="map"):
        """The first status about this goal."""
        earlier = self._probe.until(lambda: self.status)["goal_id"]
        self._goals.publish(pose_message(Header(frame_id=frame), point))
        self._probe.until(lambda: self.status["goal_id"] != earlier)
        return self.status

    def until(self, state):
        self._probe.until(lambda: self.status.get("state") == state)
        return self.status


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


def test_nothing_outlives_a_killed_launcher(launch, tiny_run):
    running = launch("sim_run", run=tiny_run.path)
    running.until_printed("goal 1: moving")
    running.node("planner").suspend()
    running.process.kill()
    assert running.end() == -signal.SIGKILL


def test_the_planner_leads_a_follower_round_a_wall_and_remembers(launch, probe, tmp_path):
    """The wall is x = 2 for y < 2. Only the follower knows of it."""
    params, grid = tmp_path / "params.yaml", tmp_path / "grid.npz"
    params.write_text(
        "planner:\n  ros__parameters: {stall_steps: 25}\n"
        "pose_bridge:\n  ros__parameters: {period: 0.02, pose_timeout: 0.5}\n"
    )
    shared = {"namespace": "base", "grid": grid, "params_file": params}
    waypoints = probe.listen(PoseStamped, "/base/waypoint")
    failures = probe.listen(DiagnosticArray, "/base/failures")
    odom = probe.node.create_publisher(Odometry, "/base/odom", 1)
    position = np.array([0.5, 0.5])

    def follow():
        step = read_point(waypoints[-1].pose, 2) - position if waypoints else np.zeros(2)
        ahead = position + step * 0.1 / max(np.linalg.norm(step), 0.1)
        if (position[0] < 2) == (ahead[0] < 2) or ahead[1] >= 2:
            position[:] = ahead
        message = Odometry(header=Header(frame_id="map"))
        message.pose.pose = pose_message(message.header, position).pose
        odom.publish(message)

    planning = launch("planner", low="0,0", high="[4, 4]", interval=1, **shared)
    client = Client(probe, "/base")
    assert "no Odometry on odom" in client.until("paused")["reason"]
    assert not waypoints
    timer = probe.node.create_timer(0.02, follow)
    client.until("idle")
    assert "outside the goal box" in client.send([5, 0.5])["reason"]
    client.send([3.5, 0.5])
    client.until("arrived")
    assert math.dist(position, [3.5, 0.5]) <= 0.25
    failed = [read_values(status) for array in failures for status in array.status]
    assert any(each["waypoint"] == "2.5 0.5" and each["count"] == "1" for each in failed), failed
    timer.cancel()
    client.until("paused")
    assert planning.ctrl_c() == 0

    # The file alone gives the box and the wall: the first plan already avoids the failed edge.
    position[:] = 0.5
    waypoints.clear()
    planning = launch("planner", **shared | {"namespace": "again"})
    odom = probe.node.create_publisher(Odometry, "/again/odom", 1)
    plans = probe.listen(PathMessage, "/again/plan")
    client = Client(probe, "/again")
    timer.reset()
    client.until("idle")
    client.send([3.5, 0.5])
    poses = probe.until(lambda: next((plan.poses for plan in plans if plan.poses), None))
    assert max(pose.pose.position.y for pose in poses) >= 1.5

    # A save that fails is reported, ends nothing badly, and leaves the last good file.
    grid = Path(shared["grid"])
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
    with remote.Remote("/slow", patience=30) as robot, ThreadPoolExecutor() as pool:
        probe.until((call := pool.submit(robot.enable)).done)
    assert call.result() == "late"
