"""Sending goals from any node, and hearing how each of them ends."""

import json
import threading
import uuid
from typing import Any, NamedTuple

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from std_msgs.msg import String

from beag_core.errors import InputError
from beag_core.goal_owner import LEASE_SECONDS
from beag_ros import topics
from beag_ros.messages import read_values

_RENEWING_SECONDS = LEASE_SECONDS / 8


class Outcome(NamedTuple):
    """How a goal stands. It is true only for `arrived`, or `planned` where that was asked for."""

    goal_id: int
    state: str
    reason: str
    distance: float  # metres to the goal

    def __bool__(self) -> bool:
        return self.state in ("arrived", "planned")

    @classmethod
    def read(cls, values: dict[str, str]) -> "Outcome":
        number, distance = int(values["goal_id"]), float(values["distance"])
        return cls(number, values["state"], values["reason"], distance)


class GoalClient:
    """Nothing here blocks; news comes while `node` spins. `close` it before the node goes.

    A thread tells the launch that this process is alive, so its goals end `lease` seconds after
    it dies.
    """

    def __init__(self, node: Node, namespace: str, lease: float = LEASE_SECONDS) -> None:
        if not LEASE_SECONDS <= lease <= topics.LONGEST_LEASE:
            raise InputError(f"lease: give from {LEASE_SECONDS:g} to {topics.LONGEST_LEASE:g} s")
        prefix, self._lease = f"{namespace}/", lease
        self._requests = node.create_publisher(
            String, prefix + topics.GOAL_REQUESTS, topics.REQUESTS
        )
        self._events = node.create_subscription(
            DiagnosticStatus, prefix + topics.GOAL_EVENTS, self._on_event, topics.OUTCOMES
        )
        self.ids: dict[str, int] = {}
        """By key, of our goals that the launch has taken in."""
        self.outcomes: dict[str, Outcome] = {}
        """By key, of those that have ended."""
        self._open: set[str] = set()
        self._kept_alive: str | None = None  # only the newest can still be under way
        self._closing = threading.Event()
        self._renewer = threading.Thread(target=self._renew, daemon=True)
        self._renewer.start()

    @property
    def connected(self) -> bool:
        return bool(self._requests.get_subscription_count() and self._events.get_publisher_count())

    def send(self, goal: dict[str, Any]) -> str:
        """`goal` has the keys of a `Goal`. Returns the key that names it from now on."""
        key = uuid.uuid4().hex
        self._open.add(key)
        self._request("go", key, goal=goal)
        self._kept_alive = key
        return key

    def ask(self, key: str) -> None:
        """Have the outcome told again, in case a crowd of others pushed it out of the queue."""
        if key != self._kept_alive:
            self._request("renew", key)

    def cancel(self, key: str) -> None:
        """End this goal, and never another client's."""
        if key == self._kept_alive:
            self._kept_alive = None
        self._request("cancel", key)

    def close(self, let_it_finish: bool = False) -> None:
        """A goal that is under way is cancelled, unless it is to finish on its own."""
        self._closing.set()
        self._renewer.join()
        if self._kept_alive in self._open:
            self._request("release" if let_it_finish else "cancel", str(self._kept_alive))
        if self._open:  # also after `cancel`: a request can be lost if its publisher goes first
            self._requests.wait_for_all_acked(topics.LAST_WORD)

    def _renew(self) -> None:
        while not self._closing.wait(_RENEWING_SECONDS):
            if (key := self._kept_alive) and key in self._open:
                self._request("renew", key)

    def _request(self, do: str, key: str, **more: Any) -> None:
        self._requests.publish(request_message(do, key, lease=self._lease, **more))

    def _on_event(self, message: DiagnosticStatus) -> None:
        values = read_values(message)
        if (key := values["key"]) in self._open:
            self.ids.setdefault(key, int(values["goal_id"]))
            if values["ended"] == "True":
                self.outcomes[key] = Outcome.read(values)
                self._open.discard(key)


def request_message(do: str, key: str = "", **more: Any) -> String:
    """With no `key`, nobody is told the outcome, and the goal does not depend on its sender."""
    content = {"do": do, "key": key, **more}
    return String(data=json.dumps(content, default=lambda array: array.tolist()))
