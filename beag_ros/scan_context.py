"""A scan for the planner's foresight, where the user's own controller drives the robot."""

from typing import Any

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import LaserScan
from std_msgs.msg import String

from beag_robots.wheeled.control.surroundings import Surroundings
from beag_robots.wheeled.poses import ORIGIN
from beag_robots.wheeled.scans.sensing import Scan
from beag_robots.wheeled.senses.beams import Beams, Laser, unsound
from beag_robots.wheeled.senses.locating import Odometer
from beag_robots.wheeled.senses.mount import MountError, Mounts
from beag_robots.wheeled.settings import BaseSettings
from beag_ros import topics
from beag_ros.hardware.clock import Clock
from beag_ros.hardware.frames import Tf
from beag_ros.hardware.localiser import flat


class ScanContext:
    """All of it runs on the node's executor."""

    def __init__(
        self, node: Node, topic: str, mount: tuple[float, ...] | None, settings: BaseSettings
    ) -> None:
        self._settings, self._surroundings = settings, Surroundings(settings)
        self._clock, self._mounts, self._poses = Clock(node), Mounts(mount), Odometer()
        self._tf = Tf(node, self._clock)
        self._mounts.elsewhere = self._tf.find
        self._base_frame, self._seen_at = "base_link", -np.inf
        self._silence = self._problem = f"no LaserScan on {topic}"
        # Now, so that no real scan waits for the compiler.
        self._surroundings.see(Scan(np.full(8, np.inf), 0.0, 0.1, 0.0, 0.1), ORIGIN, 0.0)
        self._surroundings.forget()
        node.create_subscription(LaserScan, topic, self._on_scan, topics.SENSOR)
        node.create_subscription(String, "robot_description", self._on_urdf, topics.LATCHED)

    @property
    def context(self) -> np.ndarray:
        return self._surroundings.context(ORIGIN)

    def problem(self, timeout: float) -> str:
        """Why the planner must pause, or nothing."""
        self._tf.read(now := self._clock.now())
        return "" if 0 <= now - self._seen_at <= timeout else self._problem

    def hear_pose(self, pose: Any, base_frame: str, stamp: Any) -> None:
        now, self._base_frame = self._clock.now(), base_frame or self._base_frame
        place = flat(pose.position, pose.orientation)
        if self._poses.hear(place, np.zeros(2), self._clock.of(stamp), now):
            self._surroundings.forget()

    def _on_urdf(self, message: String) -> None:
        self._mounts.hear_description(message.data)

    def _on_scan(self, message: LaserScan) -> None:
        laser = Laser.of(message)
        try:
            mount = self._mounts.find(laser.frame, self._base_frame)
        except MountError as error:
            self._problem = f"scan: {error}"
            return
        if problem := unsound(laser):
            self._problem = f"scan: {problem}"
        elif self._poses.heard:
            now, measured_at = self._clock.now(), self._clock.of(message.header.stamp)
            scan = Beams.of(laser, mount, self._settings).scan()
            self._surroundings.see(scan, self._poses.at(measured_at), measured_at)
            self._seen_at, self._problem = now, self._silence
