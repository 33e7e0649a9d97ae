"""What ros2_control says of a controller. It listens as soon as it is configured, so a listener
on its topic does not show that it is active."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import GetParameters
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from beag_robots.piloting.machine import Finding
from beag_ros.messages import installed

ACTIVITY = "Controllers Activity"
"""How the name of the controller manager's entry on `/diagnostics` ends."""

_ASKING_SECONDS = 0.5
_MOST_OPEN = 10  # questions; a reply may be slow, and is lost if the server had not yet found us
_REPORT_SECONDS = 1.6  # that a report counts for; the controller manager makes one a second
_REPORTS = QoSProfile(depth=20, reliability=ReliabilityPolicy.BEST_EFFORT)


class _Question:
    """Asks a service over and over, for as long as it is there."""

    def __init__(self, node: Node, kind: Any, name: str, request: Any) -> None:
        self._client, self._request = node.create_client(kind, name), request
        self._asked: deque[Any] = deque()
        self.answer: Any = None
        node.create_timer(_ASKING_SECONDS, self._ask)

    @property
    def pending(self) -> bool:
        return self.answer is None and self._client.service_is_ready()

    def _ask(self) -> None:
        if not self._client.service_is_ready():
            self.answer = None
            return
        self._asked.append(self._client.call_async(self._request))
        self._asked[-1].add_done_callback(lambda done: setattr(self, "answer", done.result()))
        if len(self._asked) > _MOST_OPEN:
            self._client.remove_pending_request(self._asked.popleft())


class ControllerWatch:
    """Asks the controller manager beside `controller`. Without its message package, reads the
    manager's reports on `diagnostics`."""

    def __init__(self, node: Node, controller: str, diagnostics: str | None) -> None:
        self._controller = controller
        beside, slash, self._name = controller.rpartition("/")
        request = GetParameters.Request(names=["joints"])
        self._joints = _Question(node, GetParameters, f"{controller}/get_parameters", request)
        self._list: _Question | None = None
        self._reported: dict[str, float] = {}  # when each state was last reported
        self._managed: Callable[[], bool] = lambda: any(
            name == service for name, _ in node.get_service_names_and_types()
        )
        service = node.resolve_service_name(f"{beside}{slash}controller_manager/list_controllers")
        if kind := installed("controller_manager_msgs/srv/ListControllers"):
            self._list = _Question(node, kind, service, kind.Request())
        elif diagnostics:
            node.create_subscription(DiagnosticArray, diagnostics, self._on_report, _REPORTS)

    def state(self) -> str | None:
        """Such as `active` or `inactive`. None if nobody tells."""
        if self._list and (answer := self._list.answer):
            states = (one.state for one in answer.controller if one.name == self._name)
            return next(states, "not loaded")
        now = time.monotonic()
        recent = [
            state for state, at in self._reported.copy().items() if now - at < _REPORT_SECONDS
        ]
        # A report names no namespace, so it may be of another robot's controller of this name.
        return "active" if "active" in recent else next(iter(recent), None)

    def stop(self) -> str | None:
        if (state := self.state()) in (None, "active"):
            return None
        remedy = f"ros2 control switch_controllers --activate {self._name}"
        return f"{self._controller} is {state}; try `{remedy}`"

    def findings(self, joints: list[str], ordered: bool) -> list[Finding]:
        """`joints` are the profile's. A forward command has no names, so its order matters."""
        values = self._joints.answer.values if self._joints.answer else []
        ok, text = True, "it does not tell its joints; the profile's are trusted"
        if self._joints.pending:
            ok, text = False, "it has not yet told its joints; try again"
        elif theirs := list(values[0].string_array_value) if values else []:
            ok = joints == theirs if ordered else sorted(joints) == sorted(theirs)
            text = f"it has {', '.join(theirs)}, but the profile has {', '.join(joints)}"
            text = "it has the profile's joints" if ok else text
        return [Finding(self._controller, ok, text), self._activity()]

    def _activity(self) -> Finding:
        subject = "controller_manager"
        if state := self.state():
            return Finding(subject, state == "active", f"{self._name} is {state}")
        if not self._managed():
            return Finding(subject, True, "none found; an inactive controller shows as a stall")
        text = f"it has not yet told whether {self._name} is active; try again"
        return Finding(
            subject, False, text + ", or install controller_manager_msgs" * (not self._list)
        )

    def _on_report(self, message: DiagnosticArray) -> None:
        for status in message.status:
            for value in status.values if status.name.endswith(ACTIVITY) else ():
                if value.key in (self._name, f"{self._name}.state"):
                    self._reported[value.value[:20]] = time.monotonic()
