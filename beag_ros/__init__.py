"""What every node shares: topics, messages, parameters, goals, hardware wiring and the display."""

from importlib.util import find_spec

from beag_core.errors import InputError


def require_ros() -> None:
    if find_spec("rclpy") is None:
        raise InputError(
            "launching needs ROS 2, and rclpy cannot be imported. Source your ROS installation, "
            "or without one, add beag's ros extra: run `pip install '.[ros]'` in its folder. "
            "`beag train` needs no ROS."
        )
