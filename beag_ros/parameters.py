"""Settings as declared, described ROS parameters. Nested settings have dotted names."""

import json
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from beag_core.settings import merge, nest

_OWNED_BY_ROS = ("use_sim_time", "start_type_description_service", "qos_overrides.")


def ros_overrides(node: Node) -> dict[str, Any]:
    """What `-p` and `--params-file` gave this node. rclpy would drop unknown ones in silence."""
    given = node._parameter_overrides
    return merge(*(nest(k, given[k].value) for k in given if not k.startswith(_OWNED_BY_ROS)))


def declare(node: Node, settings: BaseModel) -> None:
    """Read-only, since a part is built once from its settings."""
    parameters: list[Any] = [
        (name, _ros_value(value), ParameterDescriptor(description=text, read_only=True))
        for name, value, text in _flatten(settings, "")
    ]
    node.declare_parameters("", parameters, ignore_override=True)


def _flatten(settings: BaseModel, prefix: str) -> Iterator[tuple[str, Any, str]]:
    values = settings.model_dump(mode="json")
    for name, field in type(settings).model_fields.items():
        if isinstance(value := getattr(settings, name), BaseModel):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            text = field.description or name.replace("_", " ").capitalize()
            yield prefix + name, values[name], " ".join(text.split())


def _ros_value(value: Any) -> Any:
    """ROS has scalars and arrays of one type. All else, null included, is shown as JSON."""
    kinds = {type(item) for item in value} if isinstance(value, list) else {type(value)}
    return value if len(kinds) == 1 and kinds <= {bool, int, float, str} else json.dumps(value)
