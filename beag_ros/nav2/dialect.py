"""The fields of `nav2_msgs`, which differ between Jazzy and Kilted."""

from typing import Any

from nav2_msgs import msg

from beag_ros.nav2.tour import Tour


def poses_of(request: Any) -> list[Any]:
    """The PoseStamped of any of the three goals. From Kilted on, a list may come wrapped."""
    if hasattr(request, "pose"):
        return [request.pose]
    if not hasattr(request.poses, "goals"):
        return list(request.poses)
    for pose in request.poses.goals:
        pose.header.frame_id = pose.header.frame_id or request.poses.header.frame_id
    return list(request.poses.goals)


def fill_statuses(message: Any, poses: list[Any], tour: Tour | None, code: int) -> None:
    """Whichever list of waypoints a result or feedback has. `code` is for those that failed."""
    missed = tour.missed if tour else {}
    if hasattr(message, "missed_waypoints"):
        message.missed_waypoints = [
            _status(index, poses[index], "FAILED", code, why) for index, why in missed.items()
        ]
    if tour and hasattr(message, "waypoint_statuses"):
        done = tour.index + (tour.ending == "succeeded")
        message.waypoint_statuses = [
            _status(index, pose, "FAILED", code, missed[index])
            if index in missed
            else _status(index, pose, "COMPLETED" if index < done else "PENDING", 0, "")
            for index, pose in enumerate(poses)
        ]


def _status(index: int, pose: Any, state: str, code: int, why: str) -> Any:
    if not hasattr(msg, "WaypointStatus"):
        return msg.MissedWaypoint(index=index, goal=pose, error_code=code)
    status = msg.WaypointStatus(waypoint_index=index, waypoint_pose=pose)
    status.waypoint_status = getattr(msg.WaypointStatus, state)
    status.error_code, status.error_msg = code, why
    return status
