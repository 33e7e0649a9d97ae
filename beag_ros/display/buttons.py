"""Enable, Stop and Cancel, as every view offers them."""

import threading
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from std_srvs.srv import Trigger

from beag_ros import topics
from beag_ros.node import BeagNode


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


class Hand:
    """A thread that takes presses, so that Stop never waits for a picture or a model.

    It keeps the priority that the process had when it was made."""

    def __init__(self, node: BeagNode) -> None:
        self._step: Callable[[], None] | None = None
        self._woken, self._ended = threading.Event(), False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()
        node.on_exit.callback(self._end)

    def start(self, step: Callable[[], None]) -> None:
        """Call `step`, which waits briefly for a press, until the node ends."""
        self._step = step
        self._woken.set()

    def _run(self) -> None:
        self._woken.wait()
        while self._step and not self._ended:
            self._step()

    def _end(self) -> None:
        self._ended = True
        self._woken.set()
        self._thread.join()
