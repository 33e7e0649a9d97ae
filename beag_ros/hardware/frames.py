"""Looking frames up in tf, where `tf2_ros` is installed."""

from importlib.util import find_spec
from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.time import Time
from scipy.spatial.transform import Rotation


def has_tf() -> bool:
    return find_spec("tf2_ros") is not None


def as_matrix(position: Any, orientation: Any) -> np.ndarray:
    """The [4, 4] pose of a ROS point and quaternion. NaN for a quaternion that is none."""
    quaternion = np.array([orientation.x, orientation.y, orientation.z, orientation.w])
    pose = np.eye(4)
    valid = 1e-6 < np.linalg.norm(quaternion) < np.inf
    pose[:3, :3] = Rotation.from_quat(quaternion).as_matrix() if valid else np.nan
    pose[:3, 3] = position.x, position.y, position.z
    return pose


class Tf:
    """Without `tf2_ros` it knows no frame."""

    def __init__(self, node: Node) -> None:
        self._buffer: Any = None
        if has_tf():
            import tf2_ros

            self._buffer, self._unknown = tf2_ros.Buffer(), tf2_ros.TransformException
            self._listener = tf2_ros.TransformListener(self._buffer, node)

    def latest(self, frame: str, parent: str) -> Any:
        """The newest TransformStamped of `frame` in `parent`, or None."""
        if self._buffer is None:
            return None
        try:
            return self._buffer.lookup_transform(parent, frame, Time())
        except self._unknown:
            return None

    def pose(self, frame: str, parent: str) -> np.ndarray | None:
        if (found := self.latest(frame, parent)) is None:
            return None
        return as_matrix(found.transform.translation, found.transform.rotation)
