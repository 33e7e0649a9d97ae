"""A client of Nav2's actions, in a process of its own, since each release has its own nav2_msgs.

`python -m tests.drivers.nav2_client NAMESPACE` expects a base at the start of the ring of
conftest.py. It exits with 0 if all is as a user of Nav2 would expect.
"""

import math
import os
import sys
import time

import pytest
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from lifecycle_msgs.srv import GetState
from nav2_msgs import msg
from nav2_msgs.action import FollowWaypoints, NavigateThroughPoses, NavigateToPose
from rclpy.action import ActionClient
from rclpy.qos import QoSProfile

from beag_ros import topics
from beag_ros.goals.remote import Remote

PATIENCE = 120
IN_A_WALL = (2.5, 1.0)
EVERY_MESSAGE = QoSProfile(depth=1_000)
KILTED = hasattr(msg, "WaypointStatus")
NAMES = {
    NavigateToPose: "navigate_to_pose",
    NavigateThroughPoses: "navigate_through_poses",
    FollowWaypoints: "follow_waypoints",
}


def pose(x, y=0.0, yaw=0.0, frame="map"):
    message = PoseStamped()
    message.header.frame_id, message.pose.position.x, message.pose.position.y = frame, x, y
    message.pose.orientation.z, message.pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
    return message


class Navigator:
    def __init__(self, remote):
        self.remote, self.node = remote, remote.node
        self.clients = {
            kind: ActionClient(
                self.node,
                kind,
                f"{remote.namespace}/{name}",
                feedback_sub_qos_profile=EVERY_MESSAGE,
            )
            for kind, name in NAMES.items()
        }
        self.until(lambda: all(client.server_is_ready() for client in self.clients.values()))

    def until(self, condition):
        assert self.remote.until(condition, PATIENCE)

    def answer(self, future):
        self.until(future.done)
        return future.result()

    def start(self, kind, **fields):
        if kind is NavigateThroughPoses and KILTED:
            fields["poses"] = msg.Goals(goals=fields["poses"])
        self.feedback = heard = []
        sent = self.clients[kind].send_goal_async(
            kind.Goal(**fields), lambda message: heard.append(message.feedback)
        )
        return self.answer(sent)

    def end(self, handle, told=None):
        """Feedback and the result come in no order, so it first waits for some that `told`."""
        self.until(lambda: not told or any(map(told, self.feedback)))
        ended = self.answer(handle.get_result_async())
        return ended.status, ended.result

    def assert_aborted(self, handle, reason):
        status, result = self.end(handle)
        assert (status, reason in result.error_msg) == (GoalStatus.STATUS_ABORTED, True), result
        assert result.error_code

    def assert_at_rest(self):
        for _ in range(4):
            last = self.remote.status
            self.until(lambda last=last: self.remote.status is not last)
        assert self.remote.status.state != "moving"


def waits_as_the_commander_does(nav):
    for name in ("amcl", "bt_navigator"):
        client = nav.node.create_client(GetState, f"{nav.remote.namespace}/{name}/get_state")
        nav.until(client.service_is_ready)
        while not nav.remote.until((asked := client.call_async(GetState.Request())).done, 2):
            pass  # a reply is lost if the server has not yet found the client
        assert asked.result().current_state.label == "active"
    heard, topic = [], f"{nav.remote.namespace}/amcl_pose"
    nav.node.create_subscription(PoseWithCovarianceStamped, topic, heard.append, topics.LATCHED)
    nav.until(lambda: heard)


def never_arms(nav):
    nav.assert_aborted(nav.start(NavigateToPose, pose=pose(1.0)), "call enable")
    nav.assert_aborted(nav.start(FollowWaypoints, poses=[pose(1.0), pose(2.0)]), "call enable")
    enable(nav)
    handle = nav.start(FollowWaypoints, poses=[pose(4.0), pose(3.0)])
    nav.remote.stop()
    enable(nav)
    nav.assert_aborted(handle, "stop service")
    nav.assert_at_rest()


def enable(nav):
    limit = time.monotonic() + PATIENCE
    while True:
        try:
            return nav.remote.enable()
        except Exception:
            assert time.monotonic() < limit
            nav.remote.until(lambda: False, 0.2)


def arrives_and_tells_how_it_goes(nav):
    handle = nav.start(NavigateToPose, pose=pose(0.7))
    status, result = nav.end(handle, lambda told: told.distance_remaining < 0.3)
    assert (status, result.error_code) == (GoalStatus.STATUS_SUCCEEDED, 0), result
    for told in nav.feedback:
        place = told.current_pose.pose.position
        assert told.distance_remaining == pytest.approx(math.hypot(0.7 - place.x, place.y), abs=0.2)
    assert nav.feedback[0].distance_remaining > 0.3

    handle = nav.start(NavigateThroughPoses, poses=[pose(1.4, yaw=3.0), pose(1.9)])
    status, result = nav.end(handle, lambda told: told.number_of_poses_remaining == 1)
    assert status == GoalStatus.STATUS_SUCCEEDED, result
    assert [*dict.fromkeys(told.number_of_poses_remaining for told in nav.feedback)] == [2, 1]
    if KILTED:
        assert [each.waypoint_status for each in result.waypoint_statuses] == [1, 1]

    poses = [pose(0.0), pose(*IN_A_WALL), pose(2.4)]
    handle = nav.start(FollowWaypoints, poses=poses, goal_index=1)
    status, result = nav.end(handle, lambda told: told.current_waypoint == 2)
    [missed] = result.missed_waypoints
    assert (status, missed.waypoint_index if KILTED else missed.index) == (4, 1)


def ends_truthfully(nav):
    nav.assert_aborted(nav.start(NavigateToPose, pose=pose(*IN_A_WALL)), "wall")
    nav.assert_aborted(nav.start(NavigateToPose, pose=pose(1.0, frame="attic")), "attic")
    nav.assert_aborted(nav.start(NavigateToPose, pose=pose(math.nan)), "finite")
    nav.assert_aborted(nav.start(FollowWaypoints, poses=[]), "poses")
    far = {"poses": [pose(4.5), pose(0.0)], "number_of_loops": 100}
    first, second = (nav.start(FollowWaypoints, **far) for _ in range(2))
    nav.assert_aborted(first, "replaced")
    nav.answer(second.cancel_goal_async())
    assert nav.end(second)[0] == GoalStatus.STATUS_CANCELED
    nav.assert_at_rest()
    handle = nav.start(FollowWaypoints, **far)
    nav.remote.cancel()
    nav.assert_aborted(handle, "cancel service")
    nav.assert_at_rest()
    nav.start(FollowWaypoints, **far)
    nav.until(lambda: nav.feedback)
    nav.clients[FollowWaypoints].destroy()
    nav.until(lambda: "has gone" in nav.remote.status.reason)


def dies_in_mid_goal(nav):
    """With no word to ROS, as if killed."""
    nav.start(NavigateThroughPoses, poses=[pose(4.5), pose(0.0)] * 50)
    nav.until(lambda: nav.feedback)
    os._exit(0)


if __name__ == "__main__":
    with Remote(sys.argv[1], PATIENCE) as remote:
        navigator = Navigator(remote)
        waits_as_the_commander_does(navigator)
        if "disarmed" in remote.status.reason:
            never_arms(navigator)
        arrives_and_tells_how_it_goes(navigator)
        ends_truthfully(navigator)
        dies_in_mid_goal(navigator)
