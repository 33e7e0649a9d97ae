"""A wheeled base's topics."""

import math
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Bool

from beag_robots.piloting.profile import TF, BaseProfile
from beag_robots.wheeled.locating import Pose
from beag_robots.wheeled.machine import BaseMachine
from beag_robots.wheeled.setup import WheeledSetup
from beag_ros import topics
from beag_ros.hardware.guard import MOVING, twist_message
from beag_ros.hardware.wiring import STATES, Wiring
from beag_ros.pose_bridge import POSE_TYPES


class BaseWiring(Wiring):
    machine: BaseMachine

    def __init__(
        self, node: Node, robot: WheeledSetup, profile: BaseProfile, commanding: bool
    ) -> None:
        super().__init__(node, profile, TwistStamped if profile.stamped else Twist, commanding)
        self.machine = BaseMachine(robot, profile, self._send_twist)
        self.machine.find_mount = self.tf.pose
        self._guard = commanding and node.create_publisher(Bool, MOVING, topics.LATCHED)
        self._stamped, self._from_tf = profile.stamped, profile.pose_topic == TF
        self._tf_stamp: Any = None
        self.states = self._listen(Odometry, profile.odom, STATES, self._on_odometry)
        self._listen(LaserScan, profile.scan, topics.SENSOR, self._on_scan)
        if profile.pose_topic and not self._from_tf:
            # AMCL latches its pose and is silent at rest; other localisers latch nothing.
            for qos in (topics.LATCHED, topics.SENSOR):
                self._listen(POSE_TYPES[profile.pose_type], profile.pose_topic, qos, self._on_pose)

    def read(self) -> float:
        now, machine = super().read(), self.machine
        found = self._from_tf and self.tf.latest(machine.base_frame, machine.root_frame)
        if found and found.header.stamp != self._tf_stamp:
            self._tf_stamp = found.header.stamp
            pose = _flat(found.transform.translation, found.transform.rotation)
            machine.hear_fix(pose, "", self.clock.of(found.header.stamp))
        return now

    def _on_odometry(self, message: Odometry) -> None:
        machine, pose, twist = self.machine, message.pose.pose, message.twist.twist
        machine.odom_frame = message.header.frame_id or machine.odom_frame
        machine.base_frame = message.child_frame_id or machine.base_frame
        self.measured_at = self.clock.of(message.header.stamp)
        speeds = np.array([twist.linear.x, twist.angular.z])
        machine.locator.hear_odometry(
            _flat(pose.position, pose.orientation), speeds, self.measured_at, self.now
        )

    def _on_scan(self, scan: LaserScan) -> None:
        angles, span = (scan.angle_min, scan.angle_increment), (scan.range_min, scan.range_max)
        frame, measured_at = scan.header.frame_id, self.clock.of(scan.header.stamp)
        self.machine.hear_scan(scan.ranges, angles, span, frame, measured_at)

    def _on_pose(self, message: Any) -> None:
        pose = message.pose if isinstance(message, PoseStamped) else message.pose.pose
        frame, measured_at = message.header.frame_id, self.clock.of(message.header.stamp)
        self.machine.hear_fix(_flat(pose.position, pose.orientation), frame, measured_at)

    def _send_twist(self, twist: np.ndarray) -> None:
        moving = bool(twist.any())
        # In this order the guard never believes a moving base to be at rest.
        if self._guard and moving:
            self._guard.publish(Bool(data=True))
        self._publish(twist_message(self._node, twist, self._stamped, self.machine.base_frame))
        if self._guard and not moving:
            self._guard.publish(Bool(data=False))


def _flat(position: Any, turn: Any) -> Pose:
    yaw = math.atan2(
        2 * (turn.w * turn.z + turn.x * turn.y), turn.w**2 + turn.x**2 - turn.y**2 - turn.z**2
    )
    return position.x, position.y, yaw
