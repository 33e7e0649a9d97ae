"""A wheeled base's topics."""

import numpy as np
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Bool

from beag_robots.piloting.machine import Finding
from beag_robots.piloting.profile import TF, BaseProfile
from beag_robots.wheeled.machine import BaseMachine
from beag_robots.wheeled.senses.beams import Laser
from beag_robots.wheeled.setup import WheeledSetup
from beag_ros import topics
from beag_ros.hardware.guard import MOVING, STAMPED, twist_message
from beag_ros.hardware.localiser import Localiser, flat
from beag_ros.hardware.wiring import COMMANDS, STATES, Wiring
from beag_ros.node import Every
from beag_ros.pose_bridge import POSE_TYPES

_LOOKING_SECONDS = 0.2  # between looks for a driver on cmd_vel


class BaseWiring(Wiring):
    machine: BaseMachine

    def __init__(
        self, node: Node, robot: WheeledSetup, profile: BaseProfile, commanding: bool
    ) -> None:
        super().__init__(node, profile, Twist, commanding=False)
        self.machine = machine = BaseMachine(robot, profile, self._send_twist)
        machine.scanner.mounts.elsewhere = self.tf.find
        self._guard = commanding and node.create_publisher(Bool, MOVING, topics.LATCHED)
        self._types = commanding and node.create_publisher(Bool, STAMPED, topics.LATCHED)
        self._looking_due, self._rewinds = Every(_LOOKING_SECONDS), self.clock.rewinds
        if profile.stamped is not None:
            self._send_as(profile.stamped)
        self.states = self._listen(Odometry, profile.odom, STATES, self._on_odometry)
        self._localiser = None
        if topic := profile.pose_topic:
            self._localiser = Localiser(node, machine, topic, self.clock, self.tf)
            # AMCL latches its pose and is silent at rest; other localisers latch nothing.
            for qos in (topics.LATCHED, topics.SENSOR) if topic != TF else ():
                self._listen(POSE_TYPES[profile.pose_type], topic, qos, self._localiser.on_pose)
        self._listen(LaserScan, profile.scan, topics.SENSOR, self._on_scan)

    def read(self) -> float:
        self.clock.now()
        if self._rewinds != self.clock.rewinds:
            self._rewinds = self.clock.rewinds
            self.machine.forget()
        now = super().read()
        if self._localiser:
            self._localiser.read(now)
        if self.machine.profile.stamped is None and self._looking_due():
            self._follow_driver()
        return now

    def findings(self) -> list[Finding]:
        findings = super().findings()
        if self._guard and not self._guard.get_subscription_count():
            text = "none runs, so the base might drive on if the bridge died; start beag's guard"
            findings.append(Finding("guard", False, text))
        return findings

    def _follow_driver(self) -> None:
        """One node cannot publish two types on a topic, so ours waits to see which is taken."""
        if self.commands and self.commands.get_subscription_count():
            return
        topic = self._node.resolve_topic_name(self._profile.command_topic)
        taken = {each.topic_type for each in self._node.get_subscriptions_info_by_topic(topic)}
        if taken:
            self._send_as(taken == {"geometry_msgs/msg/TwistStamped"})

    def _send_as(self, stamped: bool) -> None:
        kind = TwistStamped if stamped else Twist
        if self._types and not (self.commands and kind is self._command_type):
            if self.commands:
                self._node.destroy_publisher(self.commands)
            self.commands = self._node.create_publisher(kind, self._profile.command_topic, COMMANDS)
            self._types.publish(Bool(data=stamped))
        self._command_type = kind

    def _on_odometry(self, message: Odometry) -> None:
        machine, pose, twist = self.machine, message.pose.pose, message.twist.twist
        machine.odom_frame = message.header.frame_id or machine.odom_frame
        machine.base_frame = message.child_frame_id or machine.base_frame
        self.measured_at = self.clock.of(message.header.stamp)
        speeds = np.array([twist.linear.x, twist.angular.z])
        place = flat(pose.position, pose.orientation)
        machine.hear_odometry(place, speeds, self.measured_at, self.now)

    def _on_scan(self, scan: LaserScan) -> None:
        # The stamp is the first beam's, and a slow scanner takes a fifth of a second to turn.
        half_turn = np.nan_to_num(abs(scan.time_increment) * len(scan.ranges) / 2).clip(0, 0.15)
        measured_at = min(self.clock.of(scan.header.stamp) + float(half_turn), self.now)
        self.machine.hear_scan(Laser.of(scan), measured_at, self.now)

    def _send_twist(self, twist: np.ndarray) -> None:
        moving, stamped = bool(twist.any()), self._command_type is TwistStamped
        # In this order the guard never believes a moving base to be at rest.
        if self._guard and moving:
            self._guard.publish(Bool(data=True))
        self._publish(twist_message(self._node, twist, stamped, self.machine.base_frame))
        if self._guard and not moving:
            self._guard.publish(Bool(data=False))
