"""The interactive marker from which RViz operates a robot. Dragging moves nothing; its menu does.

This is the whole server side of the `interactive_markers` protocol for one fixed marker.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import Pose, Quaternion
from scipy.spatial.transform import Rotation
from std_msgs.msg import String
from visualization_msgs.msg import (
    InteractiveMarker,
    InteractiveMarkerFeedback,
    InteractiveMarkerPose,
    InteractiveMarkerUpdate,
    MenuEntry,
)
from visualization_msgs.srv import GetInteractiveMarkers

from beag_ros import topics
from beag_ros.display.about import About
from beag_ros.display.buttons import Buttons, Hand
from beag_ros.display.handles import goal_handles, menu_button
from beag_ros.goals.client import request_message
from beag_ros.messages import pose_message, read_point
from beag_ros.node import BeagNode
from beag_ros.taps import Tap

NAMESPACE = "goal_marker"
_NAME = "goal"
_WAIT_SECONDS = 0.5


def _goals(about: About) -> dict[str, dict[str, Any]]:
    """The goal of each entry. The marker's own position, axis or quaternion replaces None."""
    here, turned = {"position": None}, {"position": None, "quaternion": None}
    if about.overlay().flat:
        return {}  # 2D Goal Pose sends those
    if not about.choices.joints:
        return {"Send the robot here": here}
    return {
        "Send the tool here, in any orientation": here,
        "Send the tool here, pointing along the rod": here | {"axis": None},
        "Send the tool here, turned like the marker": turned,
        "The same along a straight line": turned | {"line": True},
        "Only show the way there": turned | {"plan_only": True},
        **{f"Go to {name}": {"pose": name} for name in about.choices.poses},
    }


class GoalMarker:
    """In 3-D it places a goal, and `start` gives its first pose [3, 4] when a viewer first asks.
    On a floor it only holds the menu. `reply` is told what became of Stop, Cancel and Enable."""

    def __init__(
        self,
        node: BeagNode,
        about: About,
        start: Callable[[], np.ndarray],
        reply: Callable[[str], None],
        hand: Hand,
    ) -> None:
        self._node, self._about, self._start, self._reply = node, about, start, reply
        self._pose: Pose | None = None
        # Stop comes first, where a hasty click lands, and Enable last.
        self._menu: dict[str, str | dict[str, Any]] = {"Stop": topics.STOP, "Cancel": topics.CANCEL}
        self._menu |= {**_goals(about), "Enable": topics.ENABLE}
        self._sequence = 0
        self._buttons = Buttons(node)
        self._goals = node.create_publisher(String, topics.GOAL_REQUESTS, topics.REQUESTS)
        self._updates = node.create_publisher(
            InteractiveMarkerUpdate, f"{NAMESPACE}/update", topics.EVENTS
        )
        # Deep, so that the poses of a drag never push a Stop out of the queue.
        self._feedback = Tap(node, InteractiveMarkerFeedback, f"{NAMESPACE}/feedback", topics.RING)
        self._waiting = node.create_wall_timer(_WAIT_SECONDS, self._offer)
        hand.start(self._listen)

    def _listen(self) -> None:
        self._feedback.wait()
        for feedback in self._feedback.pending():
            self._on_feedback(feedback)

    def _offer(self) -> None:
        """RViz shows the marker once the service exists, so wait until goals are taken."""
        if self._goals.get_subscription_count():
            self._waiting.cancel()
            service = f"{NAMESPACE}/get_interactive_markers"
            self._node.create_service(GetInteractiveMarkers, service, self._on_request)

    def _on_request(
        self, _: GetInteractiveMarkers.Request, response: GetInteractiveMarkers.Response
    ) -> GetInteractiveMarkers.Response:
        overlay = self._about.overlay()
        if self._pose is None:
            start = np.c_[np.eye(3), overlay.beside()] if overlay.flat else self._start()
            self._pose = pose_message(self._node.header(), start[:, 3]).pose
            x, y, z, w = Rotation.from_matrix(start[:, :3]).as_quat().tolist()
            self._pose.orientation = Quaternion(x=x, y=y, z=z, w=w)
        size, turns = overlay.extent / 8, bool(self._about.choices.joints)
        marker = InteractiveMarker(
            name=_NAME,
            scale=size,
            pose=self._pose,
            menu_entries=[
                MenuEntry(id=number, title=title) for number, title in enumerate(self._menu, 1)
            ],
            controls=menu_button(size) if overlay.flat else goal_handles(size, turns),
        )
        marker.header.frame_id = self._about.frame
        response.sequence_number, response.markers = self._sequence, [marker]
        return response

    def _on_feedback(self, feedback: InteractiveMarkerFeedback) -> None:
        if feedback.marker_name != _NAME:
            return
        chosen = None
        if feedback.event_type == feedback.MENU_SELECT:
            chosen = dict(enumerate(self._menu.values(), 1)).get(feedback.menu_entry_id)
        if isinstance(chosen, str):
            self._buttons.press(chosen, self._reply)
        elif feedback.header.frame_id != self._about.frame or not (own := _read(feedback.pose)):
            return
        elif chosen:
            goal = {key: own.get(key, value) for key, value in chosen.items()}
            self._goals.publish(request_message("go", goal=goal))
            self._reply("")
        elif feedback.event_type == feedback.POSE_UPDATE:
            self._move(feedback.pose)

    def _move(self, pose: Pose) -> None:
        """Other viewers follow, and one that comes later finds the marker where it was left."""
        self._pose, self._sequence = pose, self._sequence + 1
        moved = InteractiveMarkerPose(name=_NAME, pose=pose)
        moved.header.frame_id = self._about.frame
        self._updates.publish(
            InteractiveMarkerUpdate(
                server_id=self._node.get_fully_qualified_name(),
                seq_num=self._sequence,
                type=InteractiveMarkerUpdate.UPDATE,
                poses=[moved],
            )
        )


def _read(pose: Pose) -> dict[str, list[float]]:
    """As keys of a goal. Empty if it is no pose."""
    position, turn = read_point(pose, 3).tolist(), pose.orientation
    quaternion = [turn.x, turn.y, turn.z, turn.w]
    if not (np.isfinite(position + quaternion).all() and np.linalg.norm(quaternion) > 0):
        return {}
    axis = Rotation.from_quat(quaternion).apply([0, 0, 1]).tolist()
    return {"position": position, "quaternion": quaternion, "axis": axis}
