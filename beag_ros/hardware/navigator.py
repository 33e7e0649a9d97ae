"""Nav2's navigator obeys `goal_pose` too, and would drive the base while beag is disarmed."""

from rclpy.node import Node

from beag_robots.piloting.machine import Finding
from beag_ros import topics

_ACTION = "navigate_to_pose/_action/send_goal"


def rival_navigator(node: Node) -> Finding:
    """It is known by its usual name or, under any other, by the action that it serves."""
    topic, ours = node.resolve_topic_name(topics.GOAL), (node.get_name(), node.get_namespace())
    running = node.get_node_names_and_namespaces()
    for listener in node.get_subscriptions_info_by_topic(topic):
        name, namespace = other = (listener.node_name, listener.node_namespace)
        if other == ours or other not in running:
            continue
        if "bt_navigator" in name or _serves_the_action(node, name, namespace):
            return Finding(
                topic,
                False,
                f"Nav2's navigator {namespace.rstrip('/')}/{name} obeys it too, and would drive "
                "the base on its own. Stop it; Nav2's localization_launch.py starts only the map "
                "server and AMCL",
            )
    return Finding(topic, True, "no other navigator obeys it")


def _serves_the_action(node: Node, name: str, namespace: str) -> bool:
    try:
        services = node.get_service_names_and_types_by_node(name, namespace)
    except RuntimeError:  # it has just left
        return False
    served = [service for service, _ in services]
    ours = any(service.endswith(f"/{topics.CANCEL}") for service in served)  # only a bridge has it
    return not ours and any(service.endswith(_ACTION) for service in served)
