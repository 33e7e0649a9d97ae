"""The node that coaches a training whose parts are other nodes."""

import json
import time
from pathlib import Path
from typing import Any

from std_msgs.msg import String

from beag.run import Run
from beag.training.train import train_run
from beag_core.errors import INTERRUPTED, BeagError
from beag_ros import topics
from beag_ros.node import BeagNode
from beag_ros.taps import Tap

_PARTS = ["sim", "planner", "policy"]
_CTRL_C_SECONDS = 1.5
_ANSWER_SECONDS = 300.0  # for a node whose pulse goes on while its work is stuck


class RosTeam:
    def __init__(self, node: BeagNode) -> None:
        self._node, self._serial = node, 0
        self._orders = node.create_publisher(String, topics.ORDERS, topics.LATCHED)
        self._replies = Tap(node, String, topics.REPLIES, topics.LATCHED_HISTORY)

    def advance(self, tick: int) -> dict[str, float]:
        # The others report second: only the simulation knows when they have seen their last tick.
        stats = self._ask(_PARTS[:1], "advance", tick) | self._ask(_PARTS[1:], "report")
        self._node.diagnose("training", tick=tick)
        return stats

    def order(self, verb: str, folder: Path) -> None:
        self._ask(_PARTS, verb, str(folder))

    def _ask(self, parts: list[str], verb: str, argument: Any = None) -> dict[str, float]:
        self._serial += 1
        order = {"serial": self._serial, "to": parts, "verb": verb, "argument": argument}
        self._orders.publish(String(data=json.dumps(order)))
        answers: dict[str, dict[str, float]] = {}
        waited = 0.0
        while missing := [part for part in parts if part not in answers]:
            started = time.monotonic()
            self._replies.wait()
            for reply in (json.loads(message.data) for message in self._replies.pending()):
                if reply["serial"] == self._serial:
                    answers[reply["from"]] = reply["stats"]
            waited += min(time.monotonic() - started, 1.0)  # not while we were suspended
            if waited > _ANSWER_SECONDS:
                raise BeagError(
                    f"{' and '.join(missing)} did not {verb} within {_ANSWER_SECONDS:g} s"
                )
        return {key: value for part in parts for key, value in answers[part].items()}


def supervise(node: BeagNode, run: Run) -> int:
    """Train to the end. A node that alone is told to stop ends the run too, after a save."""
    team = RosTeam(node)
    seen: set[str] = set()
    stopped_by: list[str] = []

    def stop_with_peers() -> None:
        # One period late, since a Ctrl-C for everyone may reach a peer before it reaches us.
        if seen and not node.stopping.is_set():
            stopped_by.extend(sorted(seen))
            node.stopping.set()
        seen.update(node.peers_stopping)

    node.create_timer(_CTRL_C_SECONDS, stop_with_peers)
    summary = train_run(run, lambda: team, stop=node.stopping)
    if summary["finished"]:
        return 0
    if stopped_by:
        raise BeagError(f"{' and '.join(stopped_by)} was told to stop, so the run did")
    return INTERRUPTED
