"""A simulated body on `odom`, `joint_states` and `scan`."""

from typing import Any

import mujoco
import numpy as np
from geometry_msgs.msg import Quaternion, Vector3
from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState, LaserScan
from std_msgs.msg import Header

from beag_robots.description.mjcf import joint_name
from beag_ros import topics
from beag_ros.messages import pose_message, scan_message
from beag_ros.node import BeagNode
from beag_sim.robots.base import Body, Robot

_SCALAR_JOINTS = (int(mujoco.mjtJoint.mjJNT_HINGE), int(mujoco.mjtJoint.mjJNT_SLIDE))


class StateTopics:
    """`odom` follows a ground robot's base. For any other robot it holds the tool's position."""

    def __init__(self, node: BeagNode, robot: Robot) -> None:
        self._node, self._spec, self._model = node, robot.spec, robot.model
        self._places = robot.places
        self._odom = node.create_publisher(Odometry, topics.ODOM, topics.EVENTS)
        self._scans: Any = None
        if (model := robot.model) is not None:
            self._data = mujoco.MjData(model)
            joints = map(model.joint, range(model.njnt))
            self._joints = [joint for joint in joints if joint.type[0] in _SCALAR_JOINTS]
            self._names = [joint_name(model, joint.id) for joint in self._joints]
            self._states = node.create_publisher(JointState, topics.JOINT_STATES, topics.EVENTS)

    def publish(self, body: Body, position: np.ndarray) -> None:
        position = self._places.points(position)
        header, on_ground = self._node.header(self._spec.frame), len(position) == 2
        odom = Odometry(header=header, child_frame_id="base_link" if on_ground else "tool")
        odom.pose.pose = pose_message(header, position).pose
        if self._model is not None and (physics := body.physics()):
            qpos, qvel = physics["qpos"], physics["qvel"]
            states = JointState(header=header, name=self._names)
            states.position = [float(qpos[joint.qposadr[0]]) for joint in self._joints]
            states.velocity = [float(qvel[joint.dofadr[0]]) for joint in self._joints]
            self._states.publish(states)
            if on_ground:
                self._add_base_motion(odom, self._model, qpos, qvel)
        self._odom.publish(odom)
        if (self._scans is None or self._scans.get_subscription_count()) and (
            laser := body.laser()
        ):
            self._scans = self._scans or self._node.create_publisher(
                LaserScan, topics.SCAN, topics.EVENTS
            )
            on_base = Header(stamp=header.stamp, frame_id=laser.frame)
            self._scans.publish(scan_message(on_base, laser, self._spec.control_period))

    def _add_base_motion(
        self, odom: Odometry, model: mujoco.MjModel, qpos: np.ndarray, qvel: np.ndarray
    ) -> None:
        """The base is the first body with a joint. Its twist is in its own frame."""
        data, base, twist = self._data, model.jnt_bodyid[0], np.empty(6)
        data.qpos, data.qvel = qpos, qvel
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel):
            stage(model, data)
        mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_XBODY, base, twist, True)
        odom.pose.pose.position.z = float(data.xpos[base, 2])
        odom.pose.pose.orientation = Quaternion(**_named("wxyz", data.xquat[base]))
        odom.twist.twist.angular = Vector3(**_named("xyz", twist[:3]))
        odom.twist.twist.linear = Vector3(**_named("xyz", twist[3:]))


def _named(axes: str, values: np.ndarray) -> dict[str, float]:
    return dict(zip(axes, values.tolist(), strict=True))
