"""A ROS parameter is a scalar or an array of one type. Any other value goes as text, in YAML."""

import json
from typing import Any

from beag_core.yaml_io import parse_yaml


def to_parameter(value: Any) -> Any:
    kinds = {type(item) for item in value} if isinstance(value, list) else {type(value)}
    return value if len(kinds) == 1 and kinds <= {bool, int, float, str} else json.dumps(value)


def from_parameter(value: Any, name: str) -> Any:
    is_text_of_value = isinstance(value, str) and (value == "null" or value.startswith(("[", "{")))
    return parse_yaml(value, name) if is_text_of_value else value
