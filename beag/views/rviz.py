"""Starting RViz with one of the configs in `rviz/`, fitted to the launch's robot and world."""

import math
import shutil
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from beag_core.errors import InputError
from beag_core.overlay import Overlay
from beag_core.paths import cache_folder
from beag_core.storage import make_folder, write_bytes
from beag_core.yaml_io import dump_yaml, load_yaml

_ROOM = 1.15  # of the camera's distance, for the status above the world and the button below it


def require_rviz() -> None:
    if not shutil.which("rviz2"):
        raise InputError(
            "rviz: RViz 2 was not found. Install it (sudo apt install ros-$ROS_DISTRO-rviz2) and "
            "source ROS, or use view:=true to watch in a browser"
        )


def has_tf() -> bool:
    return find_spec("tf2_msgs") is not None


def command(namespace: str, config: dict[str, Any]) -> list[str]:
    """The config is a copy in the user's cache, so saving it spoils nothing."""
    path = make_folder(cache_folder()) / f"launch{namespace.replace('/', '.')}.rviz"
    write_bytes(path, dump_yaml(config).encode())
    return ["rviz2", "-d", str(path)]


def fitted_config(
    frame: str,
    overlay: Overlay,
    topics: Mapping[str, str | None] | None = None,
    described: bool = False,
    training: bool = False,
) -> dict[str, Any]:
    """`topics` are by the name of a display, and None switches it off.

    The RobotModel of a robot that is `described` is the very one that the markers would draw."""
    config = load_yaml(_shipped("ground.rviz" if overlay.flat else "arm.rviz"))
    eye, centre = overlay.view()
    x, y, z = (eye - centre).tolist()
    manager = config["Visualization Manager"]
    manager["Global Options"]["Fixed Frame"] = frame
    manager["Views"]["Current"] |= {
        "Focal Point": dict(zip("XYZ", centre.tolist(), strict=True)),
        "Distance": _ROOM * math.hypot(x, y, z),
        "Near Clip Distance": overlay.extent / 100,
        "Pitch": math.atan2(z, math.hypot(x, y)),
        "Yaw": math.atan2(y, x) % math.tau,
    }
    displays = {display["Name"]: display for display in manager["Displays"]}
    for name in displays.keys() & (topics or {}).keys():
        display = displays[name]
        if topics and (topic := topics[name]):
            (display.get("Topic") or display["Description Topic"])["Value"] = topic
        else:
            display["Enabled"] = display["Value"] = False
    if overlay.flat:
        displays["LaserScan"]["Size (m)"] = overlay.extent / 200
        displays["Path"]["Offset"]["Z"] = overlay.hover
    displays["TF"]["Marker Scale"] = overlay.extent / (40 if overlay.flat else 4)
    if described:
        displays["Robots"]["Namespaces"] = {"robot 0": False}
    if training:  # there is nothing to click, so walls may be solid
        manager["Displays"].remove(displays["Goal and Stop"])
        displays["Scene"]["Namespaces"] = {"cages": False}
    return config


def _shipped(name: str) -> Path:
    """In a checkout `rviz/` is beside the packages; once installed, it is under the prefix."""
    here = Path(__file__).resolve()
    folders = [here.parents[2], *(prefix / "share" / "beag" for prefix in here.parents)]
    for path in (folder / "rviz" / name for folder in folders):
        if path.exists():
            return path
    raise InputError(f"rviz: {name} was not installed with beag; install beag again")
