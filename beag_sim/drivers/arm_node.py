"""The simulated arm on the topics of a profile, with its controller manager and stop signals."""

import time
from collections import deque
from contextlib import suppress
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import ParameterType, ParameterValue
from rcl_interfaces.srv import GetParameters
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, Float64MultiArray, String
from trajectory_msgs.msg import JointTrajectory

from beag_core.errors import InputError
from beag_core.schedule import random_stream
from beag_robots.arm.matching import controller_joints, driver_names
from beag_robots.arm.scene import read_scene
from beag_robots.description.skeleton import drawable_urdf
from beag_robots.piloting.profile import ArmProfile, Signal
from beag_ros import topics
from beag_ros.broadcaster import Broadcaster, placed
from beag_ros.messages import installed
from beag_ros.node import BeagNode, Every, Work
from beag_sim.drivers.arm import ArmDriver
from beag_sim.drivers.arm_habits import ArmEvent
from beag_sim.drivers.controllers import Trajectory, Waypoint
from beag_sim.drivers.node import DriverNode, publish_description
from beag_sim.robots.arm import Arm

_LATE_SECONDS = 5
_TF_SECONDS = 0.05  # robot_state_publisher's default


def serve_arm(node: BeagNode, robot: Arm, profile: ArmProfile) -> Work:
    settings, names = node.settings, driver_names(robot, profile)
    links, prefix = robot.description, names[robot.joints[0]].removesuffix(robot.joints[0])
    if profile.robot_description:
        publish_description(node, profile.robot_description, drawable_urdf(links), prefix)
    arm = ArmDriver(
        robot,
        [names[joint] for joint in robot.joints],
        controller_joints(robot, profile),
        profile.rate,
        random_stream(settings.seed, "driver"),
        forward=profile.output == "forward",
        from_desired=settings.interpolate_from_desired_state,
        stroke=robot.fingers().stroke(profile.gripper_joint) if profile.gripper else None,
    )
    driver = ArmDriverNode(node, arm, settings.state_rate or profile.rate, profile)
    frame, root = robot.spec.frame, names[links.root]
    mount = placed(frame, root, robot.rig.chain.tree.frames({})[links.root])
    driver.tf.describe(links, prefix, *([] if root == frame else [mount]))
    return driver.run


class ArmDriverNode(DriverNode):
    event_type = ArmEvent

    def __init__(self, node: BeagNode, driver: ArmDriver, rate: float, profile: ArmProfile) -> None:
        kind = Float64MultiArray if driver.forward else JointTrajectory
        super().__init__(node, driver, kind, profile.command_topic, rate)
        self._profile, controller = profile, profile.active_controller
        self._states = node.create_publisher(JointState, profile.joint_states, topics.EVENTS)
        self._scalings, self._reports = (
            topic and node.create_publisher(kind, topic, topics.EVENTS)
            for kind, topic in (
                (Float64, profile.speed_scaling),
                (DiagnosticArray, profile.diagnostics),
            )
        )
        self._signals = [_Signal(node, one) for one in profile.signals if installed(one.type)]
        self._scaling_due, self._report_due, self._zeros_due = Every(0.01), Every(1.0), Every(0.1)
        self._zeros: Any = None
        self.tf, self._tf_due = Broadcaster(node), Every(_TF_SECONDS)
        # joint_state_broadcaster keeps no particular order either.
        self._order = np.argsort(driver.names)
        self._message = JointState(name=sorted(driver.names))
        node.create_service(GetParameters, f"{controller}/get_parameters", self._on_parameters)
        self._cells: deque[Any] = deque()
        node.create_subscription(String, topics.CELL, self._on_cell, topics.LATCHED_HISTORY)
        if (stroke := driver.workcell.stroke) and profile.gripper:
            self._message.name.append(profile.prefix + stroke.joint.removeprefix(profile.prefix))
            node.create_subscription(
                Float64MultiArray, profile.gripper, self._on_grip, topics.EVENTS
            )
        beside, slash, self._controller = controller.rpartition("/")
        if listing := installed("controller_manager_msgs/srv/ListControllers"):
            service = f"{beside}{slash}controller_manager/list_controllers"
            node.create_service(listing, service, self._on_listing)

    def _on_cell(self, message: String) -> None:
        workcell = self._driver.workcell
        with suppress(InputError):  # the planner says what is wrong with it
            if (scene := read_scene(message.data)) != workcell.told:
                self._cells.append(workcell.prepare(scene))

    def _on_grip(self, message: Float64MultiArray) -> None:
        if len(message.data) == 1 and not self._driver.habits.gripper_deaf:
            self._driver.workcell.command(message.data[0])

    def _on_parameters(self, request: Any, response: Any) -> Any:
        joints = ParameterValue(
            type=ParameterType.PARAMETER_STRING_ARRAY, string_array_value=self._driver.order
        )
        response.values = [
            joints if name == "joints" else ParameterValue() for name in request.names
        ]
        return response

    def _on_listing(self, _: Any, response: Any) -> Any:
        entry = installed("controller_manager_msgs/msg/ControllerState")
        response.controller = [entry(name=self._controller, state=self._activity())]
        return response

    def _activity(self) -> str:
        return "inactive" if self._driver.habits.inactive else "active"

    def _receive(self, message: Any) -> None:
        if self._driver.forward:
            self._driver.receive(message.data)
            return
        points = [
            Waypoint(_seconds(point.time_from_start), point.positions, point.velocities)
            for point in message.points
        ]
        stamp = _seconds(message.header.stamp)
        self._driver.receive(Trajectory(message.joint_names, points, stamp and stamp - time.time()))

    def _report(self) -> None:
        driver, habits = self._driver, self._driver.habits
        while self._cells:
            driver.enter(self._cells.popleft())
        self._report_joints()
        for signal in self._signals:
            signal.report(habits.program)
        if self._scalings and self._scaling_due():
            self._scalings.publish(Float64(data=100.0 * driver.scaling * (not driver.stopped)))
        if self._reports and self._report_due():
            values = [KeyValue(key=self._controller, value=self._activity())]
            entry = DiagnosticStatus(name="controller_manager: Controllers Activity", values=values)
            self._reports.publish(DiagnosticArray(status=[entry]))
        if driver.rejection:
            self._node.get_logger().error(f"command rejected: {driver.rejection}")
            driver.rejection = ""

    def _report_joints(self) -> None:
        habits, message = self._driver.habits, self._message
        position, velocity = self._driver.joint_state()
        stamp = time.time_ns() - 10**9 * _LATE_SECONDS * (habits.states == "late")
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(stamp, 10**9)
        message.position = position[self._order].tolist()
        message.velocity = velocity[self._order].tolist() if len(velocity) else []
        if self._driver.workcell.stroke and self._profile.gripper:
            message.position.append(self._driver.workcell.position)
            message.velocity.extend([0.0] * bool(len(velocity)))
        self._states.publish(message)
        if self._tf_due():
            self.tf.send_joints(message.header.stamp, message.name, message.position)
        for _ in range(habits.chatter):
            self._states.publish(JointState(header=message.header, name=["belt"], position=[0.0]))
        if habits.zeros and self._zeros_due():
            zeros = JointState(header=message.header, name=message.name)
            zeros.position = [0.0] * len(message.name)
            self._second_node().publish(zeros)

    def _second_node(self) -> Any:
        if self._zeros is None:
            ours = self._node
            node = BeagNode(
                "joint_state_publisher",
                context=ours.context,
                namespace=ours.get_namespace(),
                use_global_arguments=False,
            )
            ours.on_exit.callback(node.destroy_node)
            self._zeros = node.create_publisher(JointState, self._states.topic_name, topics.EVENTS)
        return self._zeros


class _Signal:
    """As on a UR, a latched one is sent when it changes, starting from the message's default."""

    def __init__(self, node: BeagNode, signal: Signal) -> None:
        self._node, self._signal, self._kind = node, signal, installed(signal.type)
        self._publisher: Any = None
        self._due = Every(0.01)

    def report(self, program: str) -> None:
        signal = self._signal
        if program == "gone":
            if self._publisher:
                self._node.destroy_publisher(self._publisher)
            self._publisher = None
            return
        if not self._publisher:
            qos = topics.LATCHED if signal.latched else topics.EVENTS
            self._publisher = self._node.create_publisher(self._kind, signal.topic, qos)
            self._told = getattr(self._kind(), signal.field)
        value = signal.running[0]
        if program == "stopped":
            value = not value if isinstance(value, bool) else max(signal.running) + 1
        if value != self._told if signal.latched else self._due():
            self._publisher.publish(self._kind(**{signal.field: value}))
            self._told = value


def _seconds(time: Any) -> float:
    return float(time.sec + time.nanosec / 1e9)
