"""An arm's topics under ros2_control."""

from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from rcl_interfaces.srv import GetParameters
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from beag_robots.arm.control.machine import ArmMachine
from beag_robots.arm.control.output import ForwardOutput, Output, Point, TrajectoryOutput
from beag_robots.arm.matching import controller_joints
from beag_robots.arm.setup import ArmSetup
from beag_robots.piloting.machine import Finding
from beag_robots.piloting.profile import ArmProfile
from beag_ros import topics
from beag_ros.hardware.wiring import STATES, Wiring

_ASKING_SECONDS = 0.5


class ArmWiring(Wiring):
    machine: ArmMachine

    def __init__(self, node: Node, arm: ArmSetup, profile: ArmProfile, commanding: bool) -> None:
        self._forward, self._controller = profile.output == "forward", profile.active_controller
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
        if profile.speed_scaling:
            self._listen(Float64, profile.speed_scaling, topics.SENSOR, self._on_scaling)
        self._parameters = node.create_client(GetParameters, f"{self._controller}/get_parameters")
        self._asked: Any = None
        self._its_joints: list[str] = []
        node.create_timer(_ASKING_SECONDS, self._ask_controller)

    def findings(self) -> list[Finding]:
        """A forward command has no names, so there the order matters too."""
        ours, theirs = self._joints, self._its_joints
        ok, text = True, "it does not tell its joints; the profile's are trusted"
        if self._parameters.service_is_ready() and not (self._asked and self._asked.done()):
            ok, text = False, "it has not yet told its joints; try again"
        elif theirs:
            ok = ours == theirs if self._forward else sorted(ours) == sorted(theirs)
            text = f"it has {', '.join(theirs)}, but the profile has {', '.join(ours)}"
            text = "it has the profile's joints" if ok else text
        return [*super().findings(), Finding(self._controller, ok, text)]

    def _ask_controller(self) -> None:
        if not self._parameters.service_is_ready():
            self._asked, self._its_joints = None, []
        elif not (self._asked and self._asked.done()):
            if self._asked:  # a reply is lost if the server had not yet found us
                self._parameters.remove_pending_request(self._asked)
            self._asked = self._parameters.call_async(GetParameters.Request(names=["joints"]))
            self._asked.add_done_callback(self._on_joints)

    def _on_joints(self, answer: Any) -> None:
        values = answer.result().values
        self._its_joints = list(values[0].string_array_value) if values else []

    def _on_state(self, message: JointState) -> None:
        self.measured_at = self.clock.of(message.header.stamp)
        self.machine.joints.hear(
            message.name, message.position, message.velocity, self.measured_at, self.now
        )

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
