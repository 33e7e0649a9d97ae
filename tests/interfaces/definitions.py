"""The least of each protocol that has no wheel: its package, type and field names, in order."""

_POSE = "geometry_msgs/PoseStamped"
_ERROR = "uint16 NONE=0; uint16 error_code; string error_msg"
_PROGRESS = (
    f"{_POSE} current_pose; builtin_interfaces/Duration navigation_time; "
    "builtin_interfaces/Duration estimated_time_remaining; int16 number_of_recoveries; "
    "float32 distance_remaining"
)
_WAYPOINTS = f"uint32 number_of_loops; uint32 goal_index 0; {_POSE}[] poses"
_STATUSES = "WaypointStatus[] waypoint_statuses"

# Variant: package, and each file's lines with semicolons between.
DEFINITIONS = {
    "tf": ("tf2_msgs", {"msg/TFMessage.msg": "geometry_msgs/TransformStamped[] transforms"}),
    "controller_manager": (
        "controller_manager_msgs",
        {
            "msg/ControllerState.msg": "string name; string state; string type",
            "srv/ListControllers.srv": "---; ControllerState[] controller",
        },
    ),
    "control": (
        "control_msgs",
        {
            # Upstream calls it GripperCommand too, which the wheels' generator cannot tell apart.
            "msg/Setpoint.msg": "float64 position; float64 max_effort",
            "action/GripperCommand.action": "Setpoint command; ---; bool stalled; ---",
            "action/ParallelGripperCommand.action": (
                "sensor_msgs/JointState command; ---; bool stalled; ---"
            ),
        },
    ),
    "jazzy": (
        "nav2_msgs",
        {
            "msg/MissedWaypoint.msg": f"uint32 index; {_POSE} goal; uint16 error_code",
            "action/NavigateToPose.action": (
                f"{_POSE} pose; string behavior_tree; ---; {_ERROR}; ---; {_PROGRESS}"
            ),
            "action/NavigateThroughPoses.action": (
                f"{_POSE}[] poses; string behavior_tree; ---; {_ERROR}; ---; {_PROGRESS}; "
                "int16 number_of_poses_remaining"
            ),
            "action/FollowWaypoints.action": (
                f"{_WAYPOINTS}; ---; uint16 UNKNOWN=600; MissedWaypoint[] missed_waypoints; "
                f"{_ERROR}; ---; uint32 current_waypoint"
            ),
        },
    ),
    "kilted": (
        "nav2_msgs",
        {
            # Kilted has this in nav_msgs, where Jazzy's wheel lacks it.
            "msg/Goals.msg": f"std_msgs/Header header; {_POSE}[] goals",
            "msg/WaypointStatus.msg": (
                "uint8 PENDING=0; uint8 COMPLETED=1; uint8 SKIPPED=2; uint8 FAILED=3; "
                f"uint8 waypoint_status; uint32 waypoint_index; {_POSE} waypoint_pose; "
                "uint16 error_code; string error_msg"
            ),
            "action/NavigateToPose.action": (
                f"{_POSE} pose; string behavior_tree; ---; uint16 UNKNOWN=9000; {_ERROR}; ---; "
                f"{_PROGRESS}"
            ),
            "action/NavigateThroughPoses.action": (
                f"Goals poses; string behavior_tree; ---; uint16 UNKNOWN=9100; {_ERROR}; "
                f"{_STATUSES}; ---; {_PROGRESS}; int16 number_of_poses_remaining; {_STATUSES}"
            ),
            "action/FollowWaypoints.action": (
                f"{_WAYPOINTS}; ---; uint16 UNKNOWN=600; uint16 NO_VALID_WAYPOINTS=602; "
                f"WaypointStatus[] missed_waypoints; {_ERROR}; ---; uint32 current_waypoint"
            ),
        },
    ),
}
