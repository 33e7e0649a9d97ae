"""A base's pose in the map, from a localiser's topic or from tf."""

import math
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from std_srvs.srv import Empty

from beag_robots.piloting.profile import TF
from beag_robots.wheeled.machine import BaseMachine
from beag_robots.wheeled.poses import Pose
from beag_robots.wheeled.senses.locating import differ
from beag_ros.hardware.clock import Clock
from beag_ros.hardware.frames import FrameError, Tf, is_rotation
from beag_ros.node import Every

_CERTAIN = (0.0, 0.0)
_TF_SECONDS = 0.1  # between fixes taken from tf
_ASKING_SECONDS = 0.5
_DISCOVERY_SECONDS = 2.0  # to find tf or the service, before making do without them
_SINCE_LATCHED = (1.0, 1.0)  # metres and radians; any further, and that tf is another robot's


def update_service(pose_topic: str) -> str:
    """AMCL's service that has it publish without motion, beside its topic."""
    folder, slash, _ = pose_topic.rpartition("/")
    return f"{folder}{slash}request_nomotion_update"


def flat(position: Any, turn: Any) -> Pose:
    """x, y and yaw. The yaw is NaN for a quaternion that is no rotation."""
    if not is_rotation((turn.x, turn.y, turn.z, turn.w)):
        return position.x, position.y, math.nan
    yaw = math.atan2(
        2 * (turn.w * turn.z + turn.x * turn.y), turn.w**2 + turn.x**2 - turn.y**2 - turn.z**2
    )
    return position.x, position.y, yaw


class Localiser:
    """AMCL latches its last pose, and the base may since have gone 0.25 m without a new one. So a
    pose from before our odometry is replaced: from tf, by asking AMCL, or by the scan."""

    def __init__(self, node: Node, machine: BaseMachine, topic: str, clock: Clock, tf: Tf) -> None:
        self._machine, self._clock, self._tf = machine, clock, tf
        self._update = None if topic == TF else node.create_client(Empty, update_service(topic))
        self._tf_due, self._asking_due = Every(_TF_SECONDS), Every(_ASKING_SECONDS)
        self._wanting_since = math.inf

    def on_pose(self, message: Any) -> None:
        measured_at = self._clock.of(message.header.stamp)
        if self._clock.lead(message.header.stamp):
            return  # such as one from before /clock was set back
        pose, variances = message.pose, _CERTAIN
        if not isinstance(message, PoseStamped):
            pose, (xx, xy, yy, yaw) = pose.pose, pose.covariance[[0, 1, 7, 35]].tolist()
            variances = ((xx + yy) / 2 + math.hypot((xx - yy) / 2, xy), yaw)
        place, frame = flat(pose.position, pose.orientation), message.header.frame_id
        self._machine.hear_fix(place, frame, variances, measured_at, self._clock.latest)

    def read(self, now: float) -> None:
        machine = self._machine
        if not machine.locator.odometer.heard:  # which names the base's frame
            return
        if self._update is None:
            if self._tf_due():
                try:
                    machine.hear_fix(*self._from_tf(now), now)
                except FrameError as error:
                    machine.pose_problem = f"{error}; is the localiser running, and has it a pose?"
        elif machine.locator.is_current or machine.pose_problem:
            self._wanting_since = math.inf
        elif self._asking_due():
            self._wanting_since = min(self._wanting_since, now)
            self._renew(self._update, now)

    def _renew(self, update: Any, now: float) -> None:
        machine, latched = self._machine, self._machine.locator.pose
        try:
            fix = self._from_tf(now)
            if latched and not differ(fix[0], latched, *_SINCE_LATCHED):
                machine.hear_fix(*fix, now)
                return
        except FrameError:
            pass
        if update.service_is_ready():
            update.remove_pending_request(update.call_async(Empty.Request()))
        elif now - self._wanting_since > _DISCOVERY_SECONDS:
            machine.make_do_with_old_fix(now)

    def _from_tf(self, now: float) -> tuple[Pose, str, tuple[float, float], float]:
        matrix, time = self._tf.place(self._machine.base_frame, self._machine.root_frame)
        pose = matrix[0, 3], matrix[1, 3], math.atan2(matrix[1, 0], matrix[0, 0])
        return pose, "", _CERTAIN, now if time is None else min(time, now)
