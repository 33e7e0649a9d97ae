"""A test's client of a real launch.

Watchdogs are slack here, since a busy computer is late; their defaults are tested on the bench's
own clock. What must hold on any computer is counted in the bridge's messages, not in seconds.
"""

import json
import re
import time
from functools import partial
from unittest.mock import patch

from rclpy.qos import QoSProfile
from typer.testing import CliRunner

from beag.cli import make_app
from beag_core.errors import BeagError
from beag_ros import topics
from beag_ros.goals.remote import Remote
from beag_sim.drivers.events import RECORD
from tests.ros.conftest import wait_until

PATIENCE = 120  # seconds; only a failing test waits this long
LEASE = topics.LONGEST_LEASE
LENIENT = dict.fromkeys(("state_timeout", "answer_timeout", "stall_timeout"), 30)
WATCHFUL = dict.fromkeys(LENIENT, 4)
"""For a test that waits for a watchdog."""


def beag(*words):
    """A command, in this process to save its imports, and as patient as the test's own client."""
    with patch("beag_ros.goals.remote.Remote", partial(Remote, patience=PATIENCE, lease=LEASE)):
        result = CliRunner().invoke(make_app(), [str(word) for word in words])
    if result.exception and not isinstance(result.exception, BeagError):
        raise result.exception
    code = result.exception.exit_code if result.exception else 0
    return code, f"{result.output}{result.exception or ''}"


def check_until(pattern, *words):
    """The exit code of a `beag check` that listened for long enough to find `pattern`."""
    for seconds in (1, 4, 16, 64):
        code, said = beag("check", *words, "--timeout", seconds)
        if re.search(pattern, said):
            return code
    raise AssertionError(said)


class Session:
    """`commands` fills with the messages of type `kind` on `topic`."""

    def __init__(self, launched, namespace, kind=None, topic=None):
        self.launched, self.commands, self._sent_at = launched, [], []
        self.remote = Remote(namespace, PATIENCE, lambda: launched.process.poll() is None, LEASE)
        self.node, self.namespace = self.remote.node, self.remote.namespace
        if kind:
            topic, qos = f"{self.namespace}/{topic}", QoSProfile(depth=1_000)
            self.node.create_subscription(kind, topic, self._on_command, qos)

    def _on_command(self, message, info):
        self.commands.append(message)
        self._sent_at.append(info["source_timestamp"])

    def watch(self):
        """Returns a function that gives the commands sent from now on. One that was sent before
        does not count, however late it comes."""
        now = time.time_ns()
        return lambda: [
            one for one, at in zip(self.commands, self._sent_at, strict=True) if at > now
        ]

    def until(self, condition):
        """Also once the launch has ended."""
        return wait_until(condition, lambda: self.remote._executor.spin_once(0.05))

    def count_statuses(self, count):
        """Time as the bridge keeps it: it repeats `status` five times a second."""
        for _ in range(count):
            last = self.remote.status
            assert self.remote.until(lambda last=last: self.remote.status is not last, PATIENCE)

    def assert_silent(self, meanwhile=lambda: None):
        """After the time that a hold takes, no command is sent."""
        self.count_statuses(4)
        sent = self.watch()
        meanwhile()
        self.count_statuses(3)
        assert not sent()

    def refusal(self):
        try:
            self.remote.enable()
        except BeagError as error:
            return str(error)

    def enable(self):
        wait_until(lambda: self.refusal() is None, lambda: self.count_statuses(1))

    def publisher(self, kind, topic, qos=topics.EVENTS):
        publisher = self.node.create_publisher(kind, f"{self.namespace}/{topic}", qos)
        self.until(publisher.get_subscription_count)
        return publisher

    def record(self):
        return json.loads(self.remote.call(RECORD))
