"""Looking at a driver from outside any launch. Nothing here can command a robot."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from beag_core.errors import BeagError
from beag_ros import require_ros
from beag_ros.isolation import wanted_namespace

if TYPE_CHECKING:
    from rclpy.node import Node

    from beag.run.deployment import Deployment
    from beag_robots.piloting.machine import Finding


def valid_namespace(namespace: str) -> str:
    return wanted_namespace(namespace, simulated=False)


def check_driver(
    deployment: Deployment, namespace: str, seconds: float, use_sim_time: bool = False
) -> list[Finding]:
    """What `enable` would find. It listens until all is well, or for `seconds`."""
    with _listener(namespace, use_sim_time) as (node, spin):
        from beag_ros.topics import DISCOVERY_SECONDS

        wiring, began = deployment.wiring(node, commanding=False), time.monotonic()
        while True:
            # A spin ends with the first message, and a busy topic must not shorten the tick.
            due = time.monotonic() + deployment.robot.spec.control_period
            while (left := due - time.monotonic()) > 0:
                spin(left)
            wiring.machine.look(now := wiring.read())
            if (waited := time.monotonic() - began) >= min(DISCOVERY_SECONDS, seconds):
                findings = [*wiring.machine.findings(now), *wiring.findings()]
                if waited >= seconds or all(finding.ok for finding in findings):
                    return findings


def fetch_description(topic: str, seconds: float) -> str:
    """The URDF that is latched on `topic`."""
    with _listener("") as (node, spin):
        from std_msgs.msg import String

        from beag_ros import topics

        heard: list[Any] = []
        node.create_subscription(String, topic, heard.append, topics.LATCHED)
        limit = time.monotonic() + seconds
        while not heard:
            if time.monotonic() > limit:
                raise BeagError(f"nothing on {topic} after {seconds:g} s; is the driver running?")
            spin(0.1)
        return str(heard[0].data)


@contextmanager
def _listener(
    namespace: str, use_sim_time: bool = False
) -> Iterator[tuple[Node, Callable[[float], None]]]:
    require_ros()
    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.parameter import Parameter
    from rclpy.signals import SignalHandlerOptions

    context = rclpy.Context()
    rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node(
        "_beag_listener",
        context=context,
        namespace=namespace or "/",
        parameter_overrides=[Parameter("use_sim_time", value=use_sim_time)],
    )
    executor = SingleThreadedExecutor(context=context)
    executor.add_node(node)
    try:
        yield node, executor.spin_once
    finally:
        node.destroy_node()
        rclpy.shutdown(context=context)
