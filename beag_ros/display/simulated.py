"""What a real robot's own nodes would publish: `robot_description`, tf and the map.

The display makes them for a simulation, from its public topics and only once someone subscribes,
so that they cost the simulation nothing. Beside a real robot it publishes none of them.
"""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from beag_ros import topics
from beag_ros.broadcaster import Broadcaster, transform
from beag_ros.display.pacing import Encore
from beag_ros.node import BeagNode, Every

if TYPE_CHECKING:
    from beag_robots.scenery import Scenery

_WATCH_SECONDS, _MOTION_SECONDS = 0.5, 0.03
_ODOM_FRAME = "odom"


class StatePublisher:
    """For a `sim_bridge`. On the ground the tree is REP 105's, with odometry that never drifts."""

    def __init__(
        self, node: BeagNode, frame: str, on_ground: bool, scenery: Callable[[], Scenery]
    ) -> None:
        self._node, self._frame, self._on_ground, self._scenery = node, frame, on_ground, scenery
        self._tf = Broadcaster(node)
        self._urdfs = node.create_publisher(String, topics.DESCRIPTION, topics.LATCHED)
        self._described: Scenery | None = None
        self._carrier: str | None = None  # the frame below which `odom` places its child
        self._subscriptions: list[Any] = []
        node.create_wall_timer(_WATCH_SECONDS, self._on_timer)

    def _on_timer(self) -> None:
        followed = any(one.get_subscription_count() for one in self._tf.publishers)
        wanted = followed or self._urdfs.get_subscription_count()
        if wanted and self._scenery() is not self._described:  # as after taking up a part
            self._describe(self._scenery())
        if followed and not self._subscriptions:
            self._listen(Odometry, topics.ODOM, self._on_odometry)
            self._listen(JointState, topics.JOINT_STATES, self._on_joints)
        while self._subscriptions and not followed:
            self._node.destroy_subscription(self._subscriptions.pop())

    def _describe(self, scenery: Scenery) -> None:
        from beag_robots.description.skeleton import drawable_urdf

        self._described, description = scenery, scenery.description()
        if self._on_ground:
            self._carrier = _ODOM_FRAME
            self._tf.describe(description, "", transform(self._frame, _ODOM_FRAME))
        else:
            self._carrier = None if description and "tool" in description.links else self._frame
            self._tf.describe(description)
        if description:
            self._urdfs.publish(String(data=drawable_urdf(description)))

    def _listen(self, kind: type, topic: str, call: Callable[[Any], None]) -> None:
        due = Every(_MOTION_SECONDS)

        def on_message(raw: bytes) -> None:
            if due():
                call(deserialize_message(raw, kind))

        self._subscriptions.append(
            self._node.create_subscription(kind, topic, on_message, topics.SENSOR, raw=True)
        )

    def _on_odometry(self, message: Odometry) -> None:
        at, turn = message.pose.pose.position, message.pose.pose.orientation
        place, quaternion = (at.x, at.y, at.z), (turn.x, turn.y, turn.z, turn.w)
        if self._carrier and all(map(math.isfinite, place + quaternion)):
            link = transform(self._carrier, message.child_frame_id, place, quaternion)
            self._tf.send(message.header.stamp, link)

    def _on_joints(self, message: JointState) -> None:
        self._tf.send_joints(message.header.stamp, message.name, message.position)


class MapServer:
    """A simulated floor as `map_server` would give it."""

    def __init__(self, node: BeagNode, frame: str, scenery: Callable[[], Scenery]) -> None:
        self._node, self._frame, self._scenery = node, frame, scenery
        self._publisher = node.create_publisher(OccupancyGrid, topics.MAP, topics.LATCHED)
        self._encore, self._made = Encore(self._publisher), False
        node.create_wall_timer(_WATCH_SECONDS, self._on_timer)

    def _on_timer(self) -> None:
        if not self._publisher.get_subscription_count():
            return
        if not self._made:
            self._made = True
            if message := self._message():
                self._encore.publish(message)
        # AMCL starts afresh with each map that it gets, so only RViz is sent one again.
        listeners = self._node.get_subscriptions_info_by_topic(self._publisher.topic_name)
        if listeners and all(one.node_name.startswith("rviz") for one in listeners):
            self._encore.repeat()

    def _message(self) -> OccupancyGrid | None:
        if (floor := self._scenery().floor) is None:
            return None
        cells, (x, y, yaw) = floor.occupancy(), floor.building.origin
        message = OccupancyGrid(data=array("b", cells.tobytes()))
        message.header.frame_id = self._frame  # with the stamp 0, since tf forgets the past
        info, origin = message.info, message.info.origin
        info.resolution, (info.height, info.width) = float(floor.building.resolution), cells.shape
        origin.position.x, origin.position.y = float(x), float(y)
        origin.orientation.z, origin.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
        return message
