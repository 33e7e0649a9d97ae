"""The simulated drivers on ROS, in real time, with the faults that a rehearsal may cause."""

import json
import time
from collections import deque
from typing import Any
from xml.etree import ElementTree

from std_msgs.msg import String
from std_srvs.srv import Trigger

from beag_core.errors import InputError
from beag_core.settings import validate
from beag_core.yaml_io import parse_yaml
from beag_ros import topics
from beag_ros.node import BeagNode
from beag_sim.drivers.events import EVENT, RECORD

_LONGEST_CATCH_UP = 0.5  # seconds; after a longer gap the simulation just carries on
_LAST_SECONDS = 4.0


class DriverNode:
    """`run` is the node's main loop. It steps `driver` and reports `rate` times a second."""

    event_type: Any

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


def publish_description(node: BeagNode, topic: str, urdf: str, prefix: str) -> None:
    """Latch `urdf`, with `prefix` before every link and joint name."""
    robot = ElementTree.fromstring(urdf)
    for element in robot.iterfind(".//*"):
        for key in element.attrib.keys() & {"name", "link", "joint"}:
            element.set(key, prefix + element.attrib[key])
    message = String(data=ElementTree.tostring(robot, "unicode"))
    node.create_publisher(String, topic, topics.LATCHED).publish(message)
