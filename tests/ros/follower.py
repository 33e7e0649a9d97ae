"""A user's own nodes, beside a launch: one that sends goals, and a robot that follows waypoints."""

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Float64MultiArray, Header

from beag_ros import topics
from beag_ros.exchange import read_guided_tick
from beag_ros.messages import pose_message, read_point, read_values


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

    def until(self, state, reason=""):
        self._probe.until(
            lambda: self.status.get("state") == state and reason in self.status["reason"]
        )
        return self.status


class Follower:
    """Drives at `waypoint` for a `planner` launch with `use_sim_time`, whose clock it keeps.

    Its time stands while it waits for the planner, so a busy computer cannot look like a wall.
    `move` gives where a step from one place to another ends, and `sense` is called at each.
    """

    def __init__(self, probe, namespace, stride, move=lambda _, ahead: ahead, yaw=0.0):
        self.position, self.reports, self.sense = np.array([0.5, 0.5]), False, lambda: None
        self._stride, self._move, self._yaw, self._steps, self._answered = stride, move, yaw, 1, 0
        self.waypoints = probe.listen(PoseStamped, f"{namespace}/waypoint")
        guided = f"{namespace}/{topics.GUIDED_TICKS}"
        self._ticks = probe.listen(Float64MultiArray, guided, topics.LATCHED, raw=True)
        self._odom = probe.node.create_publisher(Odometry, f"{namespace}/odom", 1)
        self._clock = probe.node.create_publisher(Clock, "/clock", 1)
        self.timer = probe.node.create_timer(0.02, self._on_timer)

    @property
    def stamp(self):
        return Time(nanoseconds=self._steps * 10**8).to_msg()

    def _on_timer(self):
        if not (self.reports and self.waypoints):
            self._steps += 1
        elif self._has_its_answer():
            way = read_point(self.waypoints[-1].pose, 2) - self.position
            ahead = self.position + way * self._stride / max(np.linalg.norm(way), self._stride)
            self.position, self._steps = self._move(self.position, ahead), self._steps + 1
            self._answered = len(self._ticks)
        if self.reports:
            message = Odometry(header=Header(frame_id="map", stamp=self.stamp))
            pose = message.pose.pose = pose_message(message.header, self.position).pose
            pose.orientation.z, pose.orientation.w = np.sin(self._yaw / 2), np.cos(self._yaw / 2)
            self._odom.publish(message)
            self.sense()
        self._clock.publish(Clock(clock=self.stamp))

    def _has_its_answer(self):
        """A new tick has been guided, and its waypoint has come on the public topic too."""
        if len(self._ticks) == self._answered:
            return False
        waypoint = read_guided_tick(self._ticks[-1])[1].waypoint[0]
        return np.array_equal(waypoint, read_point(self.waypoints[-1].pose, 2))
