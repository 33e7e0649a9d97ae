"""An arm's topics under ros2_control."""

from collections.abc import Callable
from typing import cast

import numpy as np
from builtin_interfaces.msg import Duration
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from beag_core.goal_owner import GoalOwner
from beag_robots.arm.control.machine import ArmMachine
from beag_robots.arm.control.output import ForwardOutput, Output, Point, TrajectoryOutput
from beag_robots.arm.job.gripper import Gripper
from beag_robots.arm.matching import controller_joints, driver_names
from beag_robots.arm.setup import ArmSetup
from beag_robots.piloting.machine import Finding
from beag_robots.piloting.profile import ArmProfile
from beag_ros import topics
from beag_ros.hardware.controllers import ControllerWatch
from beag_ros.hardware.wiring import STATES, Wiring
from beag_ros.job.gripper import gripper_sender
from beag_ros.job.server import JobServer
from beag_ros.node import BeagNode


class ArmWiring(Wiring):
    machine: ArmMachine

    def __init__(self, node: Node, arm: ArmSetup, profile: ArmProfile, commanding: bool) -> None:
        self._forward = profile.output == "forward"
        super().__init__(
            node, profile, Float64MultiArray if self._forward else JointTrajectory, commanding
        )
        output: Output = TrajectoryOutput(self._send_trajectory, profile.catch_up)
        if self._forward:
            output = ForwardOutput(self._send_positions, profile.rate)
        self.machine = ArmMachine(arm, profile, output)
        self._joints = controller_joints(arm, profile)
        self._order = [self.machine.names.index(name) for name in self._joints]
        self.states = self._listen(JointState, profile.joint_states, STATES, self._on_state)
        self.machine.joints.publishers = self._publishers
        if profile.speed_scaling:
            self.signals.require(Float64, profile.speed_scaling, topics.SENSOR, self._on_scaling)
        self._controller = ControllerWatch(node, profile.active_controller, profile.diagnostics)
        self._finger, stroke = "", profile.gripper and arm.fingers().stroke(profile.gripper_joint)
        if stroke:
            self._finger = driver_names(arm, profile)[stroke.joint]
            send = gripper_sender(node, profile, self._finger) if commanding else lambda _: None
            self.machine.gripper = Gripper(stroke, send)
            if profile.gripper_states:
                self._listen(JointState, profile.gripper_states, topics.SENSOR, self._on_finger)

    def serve_job(self, owner: GoalOwner) -> Callable[[float], None]:
        return JobServer(cast(BeagNode, self._node), self.machine, owner, self.locate).poll

    def read(self) -> float:
        self.machine.hear_stop("controller", self._controller.stop())
        return super().read()

    def findings(self) -> list[Finding]:
        return [*super().findings(), *self._controller.findings(self._joints, self._forward)]

    def _publishers(self) -> list[str]:
        senders = self._node.get_publishers_info_by_topic(self.states.topic)
        return [f"{one.node_namespace.rstrip('/')}/{one.node_name}" for one in senders]

    def _on_state(self, message: JointState) -> None:
        self.measured_at = self.clock.of(message.header.stamp)
        self.machine.joints.hear(
            message.name, message.position, message.velocity, self.measured_at, self.now
        )
        self._on_finger(message)

    def _on_finger(self, message: JointState) -> None:
        gripper, names = self.machine.gripper, message.name
        if gripper and self._finger in names and len(message.position) == len(names):
            gripper.hear(message.position[names.index(self._finger)], self.now)

    def _on_scaling(self, message: Float64) -> None:
        self.machine.hear_scaling(message.data)

    def _send_trajectory(self, points: list[Point]) -> None:
        """The stamp stays 0, which means now, whatever the controller's clock says."""
        message = JointTrajectory(joint_names=self._joints)
        for seconds, position, velocity in points:
            whole, nanoseconds = divmod(round(seconds * 1e9), 10**9)
            point = JointTrajectoryPoint(time_from_start=Duration(sec=whole, nanosec=nanoseconds))
            point.positions.extend(position[self._order].tolist())
            point.velocities.extend(velocity[self._order].tolist())
            message.points.append(point)
        self._publish(message)

    def _send_positions(self, position: np.ndarray) -> None:
        self._publish(Float64MultiArray(data=position[self._order].tolist()))
