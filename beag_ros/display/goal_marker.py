"""An interactive marker for goals in 3-D. Dragging moves nothing; its menu sends the goal.

This is the whole server side of the `interactive_markers` protocol for one fixed marker.
"""

from collections.abc import Callable

import numpy as np
from geometry_msgs.msg import Quaternion
from std_msgs.msg import String
from visualization_msgs.msg import (
    InteractiveMarker,
    InteractiveMarkerControl,
    InteractiveMarkerFeedback,
    InteractiveMarkerPose,
    InteractiveMarkerUpdate,
    MenuEntry,
)
from visualization_msgs.srv import GetInteractiveMarkers

from beag_core.overlay import COLOURS
from beag_core.scene import Shape, cube
from beag_ros import topics
from beag_ros.display.markers import marker_message
from beag_ros.goals.client import request_message
from beag_ros.messages import pose_message, read_point
from beag_ros.node import BeagNode

NAMESPACE = "goal_marker"
_NAME, _SEND = "goal", 1
_HINT = "drag, then right-click to send"
_WAIT_SECONDS = 0.5
_HALF = 0.5**0.5
# A control slides along its own x axis. These turn that onto each of the world's.
_AXES = {"x": Quaternion(), "y": Quaternion(w=_HALF, z=_HALF), "z": Quaternion(w=_HALF, y=-_HALF)}


class GoalMarker:
    """`size` is in metres. `start` gives the first position [3], when a viewer first asks."""

    def __init__(
        self, node: BeagNode, frame: str, size: float, start: Callable[[], np.ndarray]
    ) -> None:
        self._node, self._frame, self._size, self._start = node, frame, size, start
        self._position: np.ndarray | None = None
        self._sequence = 0
        self._goals = node.create_publisher(String, topics.GOAL_REQUESTS, topics.REQUESTS)
        self._updates = node.create_publisher(
            InteractiveMarkerUpdate, f"{NAMESPACE}/update", topics.EVENTS
        )
        node.create_subscription(
            InteractiveMarkerFeedback, f"{NAMESPACE}/feedback", self._on_feedback, topics.EVENTS
        )
        self._waiting = node.create_timer(_WAIT_SECONDS, self._offer)

    def _offer(self) -> None:
        """RViz shows the marker once the service exists. Nothing in a training takes goals."""
        if self._goals.get_subscription_count():
            self._waiting.cancel()
            service = f"{NAMESPACE}/get_interactive_markers"
            self._node.create_service(GetInteractiveMarkers, service, self._on_request)

    def _on_request(
        self, _: GetInteractiveMarkers.Request, response: GetInteractiveMarkers.Response
    ) -> GetInteractiveMarkers.Response:
        if self._position is None:
            self._position = self._start()
        ball = marker_message(Shape(_NAME, "ball", COLOURS["goal"], cube(0.3 * self._size)))
        # RViz writes a marker's own description in white, which our background would hide.
        size, above = np.multiply(self._size, (0.06, 0.2, 0.2)), np.array([0, 0, 1.1 * self._size])
        hint = Shape("hint", "text", COLOURS["status"], tuple(size.tolist()), above, text=_HINT)
        control = InteractiveMarkerControl
        marker = InteractiveMarker(
            name=_NAME,
            scale=self._size,
            pose=pose_message(self._node.header(), self._position).pose,
            menu_entries=[MenuEntry(id=_SEND, title="Send the robot here")],
            controls=[
                control(
                    name="drag",
                    interaction_mode=control.MOVE_3D,
                    always_visible=True,
                    markers=[ball, marker_message(hint)],
                ),
                *(
                    control(name=name, interaction_mode=control.MOVE_AXIS, orientation=turn)
                    for name, turn in _AXES.items()
                ),
            ],
        )
        marker.header.frame_id = self._frame
        response.sequence_number, response.markers = self._sequence, [marker]
        return response

    def _on_feedback(self, feedback: InteractiveMarkerFeedback) -> None:
        position = read_point(feedback.pose, 3)
        ours = (feedback.marker_name, feedback.header.frame_id) == (_NAME, self._frame)
        if not ours or not np.isfinite(position).all():
            return
        goal = pose_message(self._node.header(self._frame), position)
        if feedback.event_type == feedback.MENU_SELECT and feedback.menu_entry_id == _SEND:
            self._goals.publish(request_message("go", goal={"position": position}))
        elif feedback.event_type == feedback.POSE_UPDATE:
            # Other viewers follow, and one that comes later finds the marker where it was left.
            self._position, self._sequence = position, self._sequence + 1
            moved = InteractiveMarkerPose(name=_NAME, pose=goal.pose)
            moved.header.frame_id = self._frame
            self._updates.publish(
                InteractiveMarkerUpdate(
                    server_id=self._node.get_fully_qualified_name(),
                    seq_num=self._sequence,
                    type=InteractiveMarkerUpdate.UPDATE,
                    poses=[moved],
                )
            )
