"""Settings as declared, described ROS parameters. Nested settings have dotted names."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from beag_core.parameter_values import from_parameter, to_parameter
from beag_core.settings import merge, nest

_OWNED_BY_ROS = ("use_sim_time", "start_type_description_service", "qos_overrides.")


def take_overrides(node: Node) -> dict[str, Any]:
    """What `-p` and `--params-file` gave a node that declared all of it automatically.

    They are undeclared again, to be checked and then declared with their descriptions.
    """
    layers = []
    for name in node.get_parameters_by_prefix(""):
        if not name.startswith(_OWNED_BY_ROS):
            layers.append(nest(name, from_parameter(node.get_parameter(name).value, name)))
            node.undeclare_parameter(name)
    return merge(*layers)


def declare(node: Node, settings: BaseModel) -> None:
    """Read-only, since a part is built once from its settings."""
    parameters: list[Any] = [
        (name, to_parameter(value), ParameterDescriptor(description=text, read_only=True))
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
