"""Enable, Stop and Cancel, as every view offers them."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from std_srvs.srv import Trigger

from beag_ros import topics


class Buttons:
    """Each request is sent once: one that was repeated later could undo the next press."""

    NAMES = (topics.STOP, topics.CANCEL, topics.ENABLE)

    def __init__(self, node: Node) -> None:
        self._services = {name: node.create_client(Trigger, name) for name in self.NAMES}

    def offered(self, name: str) -> bool:
        return bool(self._services[name].service_is_ready())

    def press(self, name: str, reply: Callable[[str], None]) -> None:
        """`reply` is told at once what was sent, and later the answer."""
        service, label = name, name.capitalize()
        if name == topics.STOP and not self.offered(name):
            service, label = topics.CANCEL, "This launch cannot disarm, so Stop cancels"
        if not self.offered(service):
            return reply(f"Not sent: no launch here offers {name}.")

        def tell(answer: Any) -> None:
            result = answer.result()
            reply(f"{label}{'' if result.success else ' was refused'}: {result.message}")

        reply(f"{label}: sent, with no answer yet.")
        self._services[service].call_async(Trigger.Request()).add_done_callback(tell)
