"""The simulated drivers on ROS, in real time, with the faults that a rehearsal may cause."""

import json
import time
from collections import deque
from typing import Any
from xml.etree import ElementTree

import numpy as np
from rcl_interfaces.msg import ParameterType, ParameterValue
from rcl_interfaces.srv import GetParameters
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, Float64MultiArray, String
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory

from beag_core.errors import InputError
from beag_core.settings import validate
from beag_core.yaml_io import parse_yaml
from beag_ros import topics
from beag_ros.node import BeagNode, Every
from beag_sim.drivers.arm import ArmDriver
from beag_sim.drivers.controllers import Trajectory, Waypoint
from beag_sim.drivers.events import EVENT, RECORD, Event

_LONGEST_CATCH_UP = 0.5  # seconds; after a longer gap the simulation just carries on
_LAST_SECONDS = 4.0


class DriverNode:
    """`run` is the node's main loop. It steps `driver` and reports `rate` times a second."""

    event_type: Any = Event

    def __init__(self, node: BeagNode, driver: Any, kind: type, topic: str, rate: float) -> None:
        self._node, self._driver, self._interval = node, driver, 1 / rate
        self._commands: deque[Any] = deque()
        self._topic = node.create_subscription(
            kind, topic, lambda message: self._commands.append(message), topics.EVENTS
        ).topic_name
        self._events: deque[Any] = deque()
        node.create_subscription(String, EVENT, self._on_event, topics.EVENTS)
        node.create_service(Trigger, RECORD, self._on_record)

    def run(self) -> int:
        """Like hardware, it outlasts the bridge, whose last command it must still obey."""
        self._began = time.monotonic()
        try:
            while not self._node.stopping.is_set():
                self._cycle()
        finally:
            limit = time.monotonic() + _LAST_SECONDS
            while time.monotonic() < limit and self._node.count_publishers(self._topic):
                self._cycle()
        return 0

    def _cycle(self) -> None:
        driver = self._driver
        time.sleep(self._interval - (time.monotonic() - self._began) % self._interval)
        self._began = max(self._began, time.monotonic() - driver.time - _LONGEST_CATCH_UP)
        present = time.monotonic() - self._began
        while driver.time + driver.period <= present:
            driver.step()
        while self._commands:
            self._receive(self._commands.popleft())
        while self._events:
            try:
                self._events.popleft().apply(driver)
            except InputError as error:
                self._node.get_logger().error(str(error))
        if not driver.silent:
            self._report()

    def _on_event(self, message: String) -> None:
        try:
            self._events.append(validate(self.event_type, parse_yaml(message.data, EVENT), EVENT))
        except InputError as error:
            self._node.get_logger().error(str(error))

    def _on_record(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success, response.message = True, json.dumps(self._driver.figures())
        return response

    def _receive(self, message: Any) -> None:
        raise NotImplementedError

    def _report(self) -> None:
        raise NotImplementedError


class ArmDriverNode(DriverNode):
    def __init__(
        self,
        node: BeagNode,
        driver: ArmDriver,
        rate: float,
        *,
        controller: str,
        command_topic: str,
        joint_states: str,
        speed_scaling: str | None,
    ) -> None:
        kind = Float64MultiArray if driver.forward else JointTrajectory
        super().__init__(node, driver, kind, command_topic, rate)
        self._states = node.create_publisher(JointState, joint_states, topics.EVENTS)
        self._scalings = speed_scaling and node.create_publisher(
            Float64, speed_scaling, topics.EVENTS
        )
        self._scaling_due = Every(0.01)
        # joint_state_broadcaster keeps no particular order either.
        self._order = np.argsort(driver.names)
        self._message = JointState(name=sorted(driver.names))
        node.create_service(GetParameters, f"{controller}/get_parameters", self._on_parameters)

    def _on_parameters(self, request: Any, response: Any) -> Any:
        joints = ParameterValue(
            type=ParameterType.PARAMETER_STRING_ARRAY, string_array_value=self._driver.order
        )
        response.values = [
            joints if name == "joints" else ParameterValue() for name in request.names
        ]
        return response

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
        driver, message = self._driver, self._message
        position, velocity = driver.joint_state()
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(time.time_ns(), 10**9)
        message.position = position[self._order].tolist()
        message.velocity = velocity[self._order].tolist()
        self._states.publish(message)
        if self._scalings and self._scaling_due():
            self._scalings.publish(Float64(data=100.0 * driver.scaling * (not driver.stopped)))
        if driver.rejection:
            self._node.get_logger().error(f"command rejected: {driver.rejection}")
            driver.rejection = ""


def publish_description(node: BeagNode, topic: str, urdf: str, prefix: str) -> None:
    """Latch `urdf`, with `prefix` before every link and joint name."""
    robot = ElementTree.fromstring(urdf)
    for element in robot.iterfind(".//*"):
        for key in element.attrib.keys() & {"name", "link", "joint"}:
            element.set(key, prefix + element.attrib[key])
    message = String(data=ElementTree.tostring(robot, "unicode"))
    node.create_publisher(String, topic, topics.LATCHED).publish(message)


def _seconds(time: Any) -> float:
    return float(time.sec + time.nanosec / 1e9)
