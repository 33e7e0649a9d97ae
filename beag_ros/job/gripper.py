"""Sending a gripper a position, in each of the forms that ros2_control's controllers take."""

from collections.abc import Callable
from typing import Any

from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.qos import QoSProfile
from std_msgs.msg import Float64MultiArray

from beag_core.errors import BeagError
from beag_robots.piloting.profile import ArmProfile
from beag_ros.messages import installed


def gripper_sender(node: Node, profile: ArmProfile, joint: str) -> Callable[[float], None]:
    """What it returns never blocks, and raises BeagError if nobody would hear it.

    A new goal replaces the last in both action controllers. Their results are not used: one that
    stalls on a part aborts or succeeds by its own `allow_stalling`, and grips on either way.
    """
    assert profile.gripper
    name = node.resolve_topic_name(profile.gripper)
    missing = BeagError(f"no {profile.gripper_type} controller on {name}; is it active?")
    if profile.gripper_type == "Float64MultiArray":
        publisher = node.create_publisher(Float64MultiArray, name, QoSProfile(depth=1))

        def publish(position: float) -> None:
            if not publisher.get_subscription_count():
                raise missing
            publisher.publish(Float64MultiArray(data=[position]))

        return publish

    action = installed(f"control_msgs/action/{profile.gripper_type}")
    client = action and ActionClient(node, action, name)

    def send_goal(position: float) -> None:
        if not client:
            raise BeagError(f"control_msgs/action/{profile.gripper_type} is not installed")
        if not client.server_is_ready():
            raise missing
        client.send_goal_async(_goal(action, joint, position, profile.gripper_effort))

    return send_goal


def _goal(action: Any, joint: str, position: float, effort: float | None) -> Any:
    goal = action.Goal()
    if hasattr(goal.command, "max_effort"):
        goal.command.position, goal.command.max_effort = position, effort or 0.0
    else:  # a JointState
        goal.command.name, goal.command.position = [joint], [position]
        goal.command.effort = [effort] if effort else []
    return goal
