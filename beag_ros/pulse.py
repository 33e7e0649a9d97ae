"""The nodes of a launch tell one another that they are alive, so any can name a silent one."""

from std_msgs.msg import String

from beag_core.lifeline import Lifeline
from beag_ros import topics
from beag_ros.node import BeagNode
from beag_ros.taps import Tap

BEAT_SECONDS = 0.25
_STARTING_FACTOR = 3  # deadlines that a node is given while it starts, when a library may block it


class Pulse:
    """Call `beat` every `BEAT_SECONDS`, from one thread.

    Silence is counted in our own beats, so suspending the whole launch blames nobody.
    """

    def __init__(self, node: BeagNode, lifeline: Lifeline) -> None:
        self._node, self._deadline = node, lifeline.deadline
        self._patience = dict.fromkeys(lifeline.peers, _STARTING_FACTOR * lifeline.deadline)
        self._publisher = node.create_publisher(String, topics.PULSE, topics.EVENTS)
        self._heard = Tap(node, String, topics.PULSE, topics.EVENTS)

    def beat(self) -> list[str]:
        """Returns the peers that are silent past the deadline."""
        state = "running" if self._node.executor else "starting"
        state = "stopping" if self._node.stopping.is_set() else state
        self._publisher.publish(String(data=f"{self._node.get_name()} {state}"))
        for peer in self._patience:
            self._patience[peer] -= BEAT_SECONDS
        for message in self._heard.pending():
            peer, _, state = message.data.partition(" ")
            if peer in self._patience:
                factor = _STARTING_FACTOR if state == "starting" else 1
                self._patience[peer] = factor * self._deadline
                if state == "stopping":
                    self._node.peers_stopping.add(peer)
        return [peer for peer, seconds in self._patience.items() if seconds <= 0]
