"""What every driver's topics have in common. A wiring feeds one machine and sends its commands."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_msgs.msg import String

from beag_core.goal_owner import GoalOwner
from beag_core.goals import GoalRefusedError
from beag_robots.piloting.machine import Finding, Machine
from beag_robots.piloting.profile import ArmProfile, BaseProfile
from beag_ros import topics
from beag_ros.hardware.clock import Clock
from beag_ros.hardware.frames import FrameError, Tf
from beag_ros.hardware.navigator import rival_navigator
from beag_ros.hardware.signals import Signals
from beag_ros.taps import Tap, Taps

STATES = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
"""Deep enough for a whole period, so that a gripper's message never displaces the arm's."""
COMMANDS = QoSProfile(depth=1)
"""Reliable and volatile: an old command must reach no controller that starts later."""


class Wiring:
    """Unless `commanding`, it has no publisher on the command topic at all."""

    machine: Machine
    states: Tap
    """The robot's fastest measurement."""

    def __init__(
        self, node: Node, profile: ArmProfile | BaseProfile, command_type: type, commanding: bool
    ) -> None:
        self._node, self._profile, self._command_type = node, profile, command_type
        self.clock = Clock(node)
        self.tf = Tf(node, self.clock)
        self.worker = ThreadPoolExecutor(1)
        """For slow work, which must delay neither the control loop nor the `stop` service."""
        self.now = self.measured_at = self.published_at = 0.0
        """The time of the last `read`, of the newest message on `states`, and of our last one."""
        topic = profile.command_topic
        self.commands = node.create_publisher(command_type, topic, COMMANDS) if commanding else None
        self.rival = rival_navigator(node)
        """As last looked for."""
        self._inputs = Taps(node)
        self._listen = self._inputs.listen
        self._describing: Future[None] | None = None
        self._descriptions: deque[String] = deque(maxlen=1)
        self.signals = Signals(node, self._listen)
        if profile.robot_description:
            self._listen(
                String, profile.robot_description, topics.LATCHED, self._descriptions.append
            )
        for signal in profile.signals:
            self.signals.add(signal, lambda topic, value: self.machine.hear_signal(topic, value))

    def read(self) -> float:
        """Hand the machine all that has come in. Returns the time."""
        self.now = self.clock.now()
        self.tf.read(self.now)
        self._inputs.dispatch()
        self.signals.tell(self.machine)
        self._describe()
        return self.now

    def findings(self) -> list[Finding]:
        """What only the ROS graph can tell."""
        topic = self._node.resolve_topic_name(self._profile.command_topic)
        listeners = self._node.get_subscriptions_info_by_topic(topic)
        taken = sorted({listener.topic_type.split("/")[-1] for listener in listeners})
        sent, text = self._command_type.__name__, "nothing listens; is the controller loaded?"
        if taken:
            text = f"beag sends {sent}, and the driver takes {' or '.join(taken)}"
        findings = [
            Finding(topic, sent in taken, text),
            self.look_for_rival(),
            *self.signals.findings(),
        ]
        if problem := self.clock.problem(self._profile.state_timeout):
            findings.insert(0, Finding("clock", False, problem))
        return findings

    def look_for_rival(self) -> Finding:
        self.rival = rival_navigator(self._node)
        return self.rival

    def serve_job(self, owner: GoalOwner) -> Callable[[float], None]:
        """Offer whatever the robot does besides going to goals. Returns what to call, with the
        time, as often as goals are polled."""
        return lambda _: None

    def locate(self, frame: str) -> np.ndarray:
        """The [4, 4] pose of a goal's `frame` in the run's. Raises GoalRefusedError."""
        if (pose := self.machine.frame(frame)) is not None:
            return pose
        try:
            found = self.tf.place(frame, self.machine.root_frame).pose
        except FrameError as error:
            ours = self.machine.robot.spec.frame
            raise GoalRefusedError(f"{error}; give the goal in '{ours}'") from None
        return np.asarray(self.machine.root_pose @ found)

    def _describe(self) -> None:
        """Only the newest description is read, and one at a time, however fast they come."""
        if self._describing and self._describing.done():
            self._describing.result()
            self._describing = None
        if self._descriptions and not self._describing:
            urdf = self._descriptions.pop().data
            self._describing = self.worker.submit(self.machine.hear_description, urdf)

    def _publish(self, message: Any) -> None:
        if self.commands:
            self.commands.publish(message)
        self.published_at = self.clock.now()
