"""A simulated robot's frames on tf, as `robot_state_publisher` gives a real one's.

The topics are relative, so they stay in the simulation's namespace. Without `tf2_msgs`, which no
wheel provides, nothing is published.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from scipy.spatial.transform import Rotation

from beag_robots.description.tree import Description
from beag_ros import topics
from beag_ros.messages import installed


class Broadcaster:
    def __init__(self, node: Node) -> None:
        self._node, self._message = node, installed("tf2_msgs/msg/TFMessage")
        self.publishers: list[Any] = []
        if self._message:
            self.publishers = [
                node.create_publisher(self._message, topics.TF, topics.REQUESTS),
                node.create_publisher(self._message, topics.TF_STATIC, topics.LATCHED),
            ]
        self._joints: _Joints | None = None

    def describe(
        self, description: Description | None, prefix: str = "", *above: TransformStamped
    ) -> None:
        """Latch the fixed links, after the fixed transforms `above` them. The names of all links
        and joints get the `prefix`."""
        if not self.publishers:
            return
        fixed = list(above)
        for link in description.links.values() if description else ():
            if link.parent is not None and link.joint is None:
                fixed.append(placed(prefix + link.parent, prefix + link.name, link.origin.matrix()))
        if description and description.joints:
            self._joints = _Joints(description, prefix)
        self._publish(self.publishers[1], self._node.get_clock().now().to_msg(), fixed)

    def send(self, stamp: Time, *transforms: TransformStamped) -> None:
        if self.publishers:
            self._publish(self.publishers[0], stamp, transforms)

    def send_joints(self, stamp: Time, names: Iterable[str], positions: Iterable[float]) -> None:
        """Place every moving link. A joint that is not given follows its leader, or is at 0."""
        if self._joints:
            self.send(stamp, *self._joints.transforms(dict(zip(names, positions, strict=False))))

    def _publish(self, publisher: Any, stamp: Time, transforms: Sequence[TransformStamped]) -> None:
        for one in transforms:
            one.header.stamp = stamp
        publisher.publish(self._message(transforms=transforms))


class _Joints:
    """The moving links of a description, all placed at once."""

    def __init__(self, description: Description, prefix: str) -> None:
        moving = [(link, link.joint) for link in description.links.values() if link.joint]
        self._frames = [(f"{prefix}{link.parent}", prefix + link.name) for link, _ in moving]
        self._names = [prefix + joint.name for _, joint in moving]
        self._prefix, self._leaders = prefix, [description.leaders[j.name] for _, j in moving]
        self._origins = np.array([link.origin.xyz for link, _ in moving])
        self._turns = Rotation.from_euler("xyz", [link.origin.rpy for link, _ in moving])
        self._axes = np.array([joint.axis for _, joint in moving])
        self._slides = np.array([[joint.slides] for _, joint in moving])

    def transforms(self, known: Mapping[str, float]) -> list[TransformStamped]:
        positions = [
            known.get(name, multiplier * known.get(self._prefix + leader, 0.0) + offset)
            for name, (leader, multiplier, offset) in zip(self._names, self._leaders, strict=True)
        ]
        if not np.isfinite(positions).all():
            return []
        steps = self._axes * np.array(positions)[:, None]
        places = self._origins + self._turns.apply(steps * self._slides)
        turns = (self._turns * Rotation.from_rotvec(steps * ~self._slides)).as_quat()
        return [
            transform(*frames, place, turn)
            for frames, place, turn in zip(
                self._frames, places.tolist(), turns.tolist(), strict=True
            )
        ]


def transform(
    parent: str,
    child: str,
    place: Sequence[float] = (0.0, 0.0, 0.0),
    turn: Sequence[float] = (0.0, 0.0, 0.0, 1.0),
) -> TransformStamped:
    """`turn` is a quaternion's x, y, z and w."""
    message = TransformStamped(child_frame_id=child)
    message.header.frame_id = parent
    shift, rotation = message.transform.translation, message.transform.rotation
    shift.x, shift.y, shift.z = place
    rotation.x, rotation.y, rotation.z, rotation.w = turn
    return message


def placed(parent: str, child: str, pose: np.ndarray) -> TransformStamped:
    """From the child's [4, 4] `pose` in its parent."""
    turn = Rotation.from_matrix(pose[:3, :3]).as_quat()
    return transform(parent, child, pose[:3, 3].tolist(), turn.tolist())
