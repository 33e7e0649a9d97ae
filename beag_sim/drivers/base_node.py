"""The simulated base on ROS: a velocity controller, a scanner, AMCL and, where it can be, tf."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseWithCovarianceStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header
from std_srvs.srv import Empty

from beag_core.schedule import random_stream
from beag_robots.description.skeleton import drawable_urdf, skeleton
from beag_robots.description.tree import Description
from beag_robots.description.tree import Pose as Pose3
from beag_robots.description.urdf import read_urdf
from beag_robots.piloting.profile import TF, BaseProfile
from beag_robots.wheeled.poses import Pose, compose, inverse
from beag_robots.wheeled.settings import BODY_HEIGHT
from beag_ros import topics
from beag_ros.broadcaster import Broadcaster, transform
from beag_ros.hardware.localiser import update_service
from beag_ros.messages import scan_message
from beag_ros.nav2.serving import serve_active_state
from beag_ros.node import BeagNode, Every, Work
from beag_sim.drivers.base_habits import BaseEvent
from beag_sim.drivers.base_senses import description
from beag_sim.drivers.node import DriverNode, publish_description
from beag_sim.drivers.wheeled import RATE, BaseDriver
from beag_sim.robots.diff_drive import DiffDrive

_SCAN_SECONDS = 0.1
_POSTDATED_SECONDS = 1.0  # AMCL's transform_tolerance


def serve_base(node: BeagNode, robot: DiffDrive, profile: BaseProfile) -> Work:
    rng = random_stream(node.settings.seed, "driver")
    links = _links(robot)
    if profile.robot_description:
        publish_description(node, profile.robot_description, drawable_urdf(links), "")
    base = BaseDriver(robot, rng, localised=profile.pose_topic is not None)
    return BaseDriverNode(node, base, node.settings.state_rate or RATE, profile, links).run


def _links(robot: DiffDrive) -> Description:
    """The scanner's frames, on a body that stands on the floor."""
    root, *frames = read_urdf(description(robot.settings)).links.values()
    body = skeleton(robot.model, robot.spec.name, robot.spec.frame, True).links[root.name]
    lift = Pose3((0, 0, BODY_HEIGHT / 2)).matrix()
    shapes = (replace(one, pose=Pose3.of(lift @ one.pose.matrix())) for one in body.shapes)
    return Description(robot.spec.name, [replace(root, shapes=tuple(shapes)), *frames])


class BaseDriverNode(DriverNode):
    event_type = BaseEvent

    def __init__(
        self,
        node: BeagNode,
        driver: BaseDriver,
        rate: float,
        profile: BaseProfile,
        links: Description,
    ) -> None:
        kind = TwistStamped if profile.stamped else Twist
        super().__init__(node, driver, kind, profile.cmd_vel, rate)
        self._odometry = node.create_publisher(Odometry, profile.odom, topics.EVENTS)
        self._scans = node.create_publisher(LaserScan, profile.scan, topics.SENSOR)
        self._scan_due = Every(_SCAN_SECONDS)
        self._fixes: Any = None
        self._correction: Pose | None = None
        if profile.pose_topic and profile.pose_topic != TF:
            topic = profile.pose_topic
            self._fixes = node.create_publisher(PoseWithCovarianceStamped, topic, topics.LATCHED)
            node.create_service(Empty, update_service(topic), self._on_update_request)
            # A client of Nav2 waits for AMCL, and for a pose after each initial one that it gives.
            serve_active_state(node, "amcl")
            node.create_subscription(
                PoseWithCovarianceStamped, "initialpose", lambda _: driver.localiser.ask(), 1
            )
        self._tf = Broadcaster(node)
        # With no localiser, odometry starts at the map's origin.
        self._tf.describe(links, "", *([] if profile.pose_topic else [transform("map", "odom")]))

    def _on_update_request(self, _: Empty.Request, response: Empty.Response) -> Empty.Response:
        self._driver.localiser.ask()
        return response

    def _receive(self, message: Any) -> None:
        twist = getattr(message, "twist", message)
        self._driver.receive(np.array([twist.linear.x, twist.angular.z]))

    def _report(self) -> None:
        driver = self._driver
        now = self._node.get_clock().now().nanoseconds / 1e9 + driver.habits.stamps_ahead
        pose, twist = driver.odometry()
        odometry = Odometry(header=_header(now, "odom"), child_frame_id="base_link")
        _fill(odometry.pose.pose.position, odometry.pose.pose.orientation, pose)
        odometry.twist.twist.linear.x, odometry.twist.twist.angular.z = twist.tolist()
        self._odometry.publish(odometry)
        self._broadcast(now, "odom", "base_link", pose)
        if not self._scan_due():
            return
        if laser := driver.scan():
            self._scans.publish(scan_message(_header(now, laser.frame), laser, _SCAN_SECONDS))
        if fix := driver.fix():
            self._correction = compose(tuple(fix.pose), inverse(tuple(pose)))
            if self._fixes:
                said = PoseWithCovarianceStamped(header=_header(now, "map"))
                _fill(said.pose.pose.position, said.pose.pose.orientation, fix.pose)
                said.pose.covariance[[0, 7, 35]] = fix.variance
                self._fixes.publish(said)
        if self._correction and driver.habits.localiser != "silent":
            self._broadcast(now + _POSTDATED_SECONDS, "map", "odom", self._correction)

    def _broadcast(self, time: float, parent: str, frame: str, pose: Any) -> None:
        link = transform(parent, frame)
        _fill(link.transform.translation, link.transform.rotation, pose)
        self._tf.send(_header(time, parent).stamp, link)


def _header(time: float, frame: str) -> Header:
    header = Header(frame_id=frame)
    header.stamp.sec, header.stamp.nanosec = divmod(round(max(time, 0) * 1e9), 10**9)
    return header


def _fill(position: Any, orientation: Any, pose: Any) -> None:
    x, y, yaw = np.nan_to_num(pose).tolist()
    position.x, position.y = x, y
    sound = float(math.isfinite(pose[2]))
    orientation.z, orientation.w = sound * math.sin(yaw / 2), sound * math.cos(yaw / 2)
