"""An action's feedback, which also shows whether its client is still there."""

from typing import Any

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile

BEAT_SECONDS = 0.2
_SLOW_BEATS = 5  # between two messages while one is unacknowledged, so that a slow link gets time
_SILENT_BEATS = 15
_ACKNOWLEDGED = QoSProfile(depth=1)
"""With its history full, Fast DDS asks for an acknowledgement of every message."""


class Feedback:
    """Every client of an action listens to its feedback. One that was killed stays in the ROS graph
    for 20 s, but acknowledges nothing. rclpy's action server would not tell us that."""

    def __init__(self, node: Node, kind: Any, action: str) -> None:
        self._type, topic = kind.Impl.FeedbackMessage, f"{action}/_action/feedback"
        self._publisher = node.create_publisher(self._type, topic, _ACKNOWLEDGED)
        self.begin()

    def begin(self) -> None:
        """For a new goal."""
        self._listeners = self._silent = 0

    def why_deserted(self) -> str:
        """Call it once a beat, before `publish`. Empty while the client may be there."""
        before, self._listeners = self._listeners, self._publisher.get_subscription_count()
        # Of several listeners, there is no telling which one is silent.
        silent = self._listeners == 1 and not self._publisher.wait_for_all_acked(Duration())
        self._silent = self._silent + 1 if silent else 0
        if before and not self._listeners:
            return "the client that sent it has gone"
        return "the client that sent it went silent" if self._silent >= _SILENT_BEATS else ""

    def publish(self, goal_id: Any, feedback: Any) -> None:
        if self._silent % _SLOW_BEATS == 0:
            self._publisher.publish(self._type(goal_id=goal_id, feedback=feedback))
