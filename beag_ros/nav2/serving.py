"""Standing in for Nav2's navigator, and in a simulation for AMCL, as far as clients can tell."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from std_srvs.srv import Trigger

from beag_core.spec import RobotSpec
from beag_core.ticker import Ticker
from beag_ros import topics
from beag_ros.goals.server import GoalServer
from beag_ros.messages import pose_message
from beag_ros.nav2.tour import Place
from beag_ros.node import BeagNode

_NAMES = ("bt_navigator", "waypoint_follower")  # that clients wait for
_AMCL_SECONDS = 0.5


def serve_nav2(
    node: BeagNode,
    server: GoalServer,
    ticker: Ticker,
    spec: RobotSpec,
    place: Place,
    as_amcl: bool = False,
) -> None:
    """For a robot on the ground; any other gets nothing. Call it once goals can be taken."""
    if spec.goal_size != 2 or spec.goal_space != "points":
        return
    if find_spec("nav2_msgs") is None:
        node.get_logger().info("nav2_msgs is not installed, so Nav2's actions are off")
        return
    from beag_ros.nav2.actions import Nav2Actions

    def pose() -> PoseStamped | None:
        if ticker.position is None:
            return None
        message = pose_message(node.header(spec.frame), ticker.position)
        if ticker.observation is not None and (at := spec.features.orientation) is not None:
            turn = message.pose.orientation
            turn.w, turn.x, turn.y, turn.z = ticker.observation[at : at + 4].tolist()
        return message

    server.followers.append(Nav2Actions(node, server.owner, server.pose_goal, place, pose).follow)
    for name in (*_NAMES, node.get_name()):
        serve_active_state(node, name)
    # RViz's Navigation 2 panel offers its buttons only once this says yes.
    node.create_service(Trigger, "lifecycle_manager_navigation/is_active", _yes)
    if as_amcl:
        _serve_amcl(node, pose)


def serve_active_state(node: BeagNode, name: str) -> None:
    """What a lifecycle node called `name` answers once it is at work."""

    def answer(_: Any, response: GetState.Response) -> GetState.Response:
        response.current_state = State(id=State.PRIMARY_STATE_ACTIVE, label="active")
        return response

    node.create_service(GetState, f"{name}/get_state", answer)


def _serve_amcl(node: BeagNode, pose: Callable[[], PoseStamped | None]) -> None:
    publisher = node.create_publisher(PoseWithCovarianceStamped, "amcl_pose", topics.LATCHED)

    def publish() -> None:
        if publisher.get_subscription_count() and (now := pose()):
            message = PoseWithCovarianceStamped(header=now.header)
            message.pose.pose = now.pose
            publisher.publish(message)

    node.create_wall_timer(_AMCL_SECONDS, publish)
    serve_active_state(node, "amcl")


def _yes(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
    response.success = True
    return response
