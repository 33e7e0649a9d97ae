"""An interactive marker for goals in 3-D. Dragging moves nothing; its menu sends the goal.

This is the whole server side of the `interactive_markers` protocol for one fixed marker.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from geometry_msgs.msg import Pose, Quaternion
from scipy.spatial.transform import Rotation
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
_NAME = "goal"
_HINT = "drag, then right-click to send"
_WAIT_SECONDS = 0.5
_HALF = 0.5**0.5
# A control slides along its own x axis. These turn that onto each of the world's.
_AXES = {"x": Quaternion(), "y": Quaternion(w=_HALF, z=_HALF), "z": Quaternion(w=_HALF, y=-_HALF)}


def _menu(poses: Sequence[str]) -> dict[str, dict[str, Any]]:
    """The goal of each entry. The marker's own position and quaternion take the place of None."""
    here, turned = {"position": None}, {"position": None, "quaternion": None}
    if not poses:
        return {"Send the robot here": here}
    return {
        "Send the tool here, in any orientation": here,
        "Send the tool here, turned like the marker": turned,
        "The same along a straight line": turned | {"line": True},
        "Only show the way there": turned | {"plan_only": True},
        **{f"Go to {name}": {"pose": name} for name in poses},
    }


class GoalMarker:
    """`size` is in metres. `start` gives the first pose [3, 4], when a viewer first asks.

    An arm has named `poses`. Its marker also turns, and its menu offers every kind of goal.
    """

    def __init__(
        self,
        node: BeagNode,
        frame: str,
        size: float,
        start: Callable[[], np.ndarray],
        poses: Sequence[str] = (),
    ) -> None:
        self._node, self._frame, self._size, self._start = node, frame, size, start
        self._pose: Pose | None = None
        self._turns, self._menu = bool(poses), _menu(poses)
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
        if self._pose is None:
            start = self._start()
            self._pose = pose_message(self._node.header(), start[:, 3]).pose
            x, y, z, w = Rotation.from_matrix(start[:, :3]).as_quat().tolist()
            self._pose.orientation = Quaternion(x=x, y=y, z=z, w=w)
        ball = marker_message(Shape(_NAME, "ball", COLOURS["goal"], cube(0.3 * self._size)))
        # RViz writes a marker's own description in white, which our background would hide.
        size, above = np.multiply(self._size, (0.06, 0.2, 0.2)), np.array([0, 0, 1.1 * self._size])
        hint = Shape("hint", "text", COLOURS["status"], tuple(size.tolist()), above, text=_HINT)
        control = InteractiveMarkerControl
        marker = InteractiveMarker(
            name=_NAME,
            scale=self._size,
            pose=self._pose,
            menu_entries=[
                MenuEntry(id=number, title=title) for number, title in enumerate(self._menu, 1)
            ],
            controls=[
                control(
                    name="drag",
                    interaction_mode=control.MOVE_3D,
                    orientation_mode=control.FIXED,
                    always_visible=True,
                    markers=[ball, marker_message(hint)],
                ),
                *(
                    control(
                        name=name,
                        interaction_mode=control.MOVE_AXIS,
                        orientation_mode=control.FIXED,
                        orientation=turn,
                    )
                    for name, turn in _AXES.items()
                ),
            ],
        )
        if self._turns:
            marker.controls = [*marker.controls, *self._rings()]
        marker.header.frame_id = self._frame
        response.sequence_number, response.markers = self._sequence, [marker]
        return response

    def _rings(self) -> list[InteractiveMarkerControl]:
        """One to turn about each axis, and a rod along the tool's z."""
        control, size = InteractiveMarkerControl, np.multiply(self._size, (0.08, 0.08, 0.9))
        rod = Shape("axis", "cylinder", COLOURS["goal"], tuple(size.tolist()), size * [0, 0, 0.5])
        rings = [
            control(name=f"about {name}", interaction_mode=control.ROTATE_AXIS, orientation=turn)
            for name, turn in _AXES.items()
        ]
        return [*rings, control(name="axis", always_visible=True, markers=[marker_message(rod)])]

    def _on_feedback(self, feedback: InteractiveMarkerFeedback) -> None:
        position, turn = read_point(feedback.pose, 3).tolist(), feedback.pose.orientation
        placed = {"position": position, "quaternion": [turn.x, turn.y, turn.z, turn.w]}
        ours = (feedback.marker_name, feedback.header.frame_id) == (_NAME, self._frame)
        if not ours or not np.isfinite(position + placed["quaternion"]).all():
            return
        entries = dict(enumerate(self._menu.values(), 1))
        if feedback.event_type == feedback.MENU_SELECT and feedback.menu_entry_id in entries:
            goal = {
                key: placed.get(key, value)
                for key, value in entries[feedback.menu_entry_id].items()
            }
            self._goals.publish(request_message("go", goal=goal))
        elif feedback.event_type == feedback.POSE_UPDATE:
            # Other viewers follow, and one that comes later finds the marker where it was left.
            self._pose, self._sequence = feedback.pose, self._sequence + 1
            moved = InteractiveMarkerPose(name=_NAME, pose=feedback.pose)
            moved.header.frame_id = self._frame
            self._updates.publish(
                InteractiveMarkerUpdate(
                    server_id=self._node.get_fully_qualified_name(),
                    seq_num=self._sequence,
                    type=InteractiveMarkerUpdate.UPDATE,
                    poses=[moved],
                )
            )
