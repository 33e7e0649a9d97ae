"""Our values as standard messages, and back. Points have k = 2 or 3 coordinates, in metres."""

import io
from array import array
from collections.abc import Iterable, Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from geometry_msgs.msg import Pose, PoseStamped
from nav_msgs.msg import Path
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header, UInt8MultiArray

from beag_core.storage import State, read_state, write_state

if TYPE_CHECKING:
    from beag_robots.wheeled.senses.beams import Laser

_GOAL_LEVELS = {
    **dict.fromkeys(["idle", "moving", "arrived", "planned", "cancelled"], DiagnosticStatus.OK),
    "faulted": DiagnosticStatus.ERROR,
}


def pose_message(header: Header, point: Iterable[float]) -> PoseStamped:
    message = PoseStamped(header=header)
    for axis, value in zip("xyz", point, strict=False):
        setattr(message.pose.position, axis, float(value))
    return message


def read_point(pose: Pose, k: int) -> np.ndarray:
    return np.array([pose.position.x, pose.position.y, pose.position.z][:k])


def path_message(header: Header, points: Iterable[Iterable[float]]) -> Path:
    return Path(header=header, poses=[pose_message(header, point) for point in points])


def scan_message(header: Header, laser: "Laser", seconds: float) -> LaserScan:
    """`seconds` is the time from one scan to the next."""
    scan = LaserScan(header=header, scan_time=seconds, ranges=array("f", laser.ranges))
    scan.angle_min, scan.angle_increment = float(laser.angle_min), float(laser.angle_increment)
    scan.angle_max = scan.angle_min + scan.angle_increment * (len(laser.ranges) - 1)
    scan.range_min, scan.range_max = float(laser.range_min), float(laser.range_max)
    return scan


def status_message(
    name: str, message: str, values: Mapping[str, Any], level: bytes = DiagnosticStatus.OK
) -> DiagnosticStatus:
    pairs = [KeyValue(key=key, value=_text(value)) for key, value in values.items()]
    return DiagnosticStatus(level=level, name=name, message=message, values=pairs)


def goal_status_message(values: Mapping[str, Any]) -> DiagnosticStatus:
    state = values["state"]
    return status_message("goal", state, values, _GOAL_LEVELS.get(state, DiagnosticStatus.WARN))


def read_values(status: DiagnosticStatus) -> dict[str, str]:
    return {pair.key: pair.value for pair in status.values}


def snapshot_message(state: State) -> UInt8MultiArray:
    file = io.BytesIO()
    write_state(file, "snapshot", state)
    return UInt8MultiArray(data=array("B", file.getvalue()))


def read_snapshot(message: UInt8MultiArray) -> State:
    return read_state(io.BytesIO(message.data.tobytes()), "snapshot", "a snapshot message")


def _text(value: Any) -> str:
    """A point becomes its coordinates with spaces between."""
    if isinstance(value, (list, tuple, np.ndarray)):
        return " ".join(map(_text, value))
    return str(round(float(value), 6) if isinstance(value, (float, np.floating)) else value)


def installed(interface: str) -> Any:
    """The class of a type such as `std_msgs/msg/Bool`, or None."""
    package, folder, name = interface.split("/")
    try:
        return resolve_name(f"{package}.{folder}:{name}")
    except (ImportError, AttributeError):
        return None
