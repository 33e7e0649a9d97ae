"""Starting RViz with one of the configs in `rviz/`, fitted to the launch's robot and world."""

import math
import os
import shutil
from pathlib import Path
from typing import Any

from beag_core.errors import InputError
from beag_core.overlay import Overlay
from beag_core.storage import make_folder, write_bytes
from beag_core.yaml_io import dump_yaml, load_yaml

_FRAME_PUBLISHER = "lib/tf2_ros/static_transform_publisher"


def require_rviz() -> None:
    if not (shutil.which("rviz2") and _frame_publisher()):
        raise InputError(
            "rviz: RViz 2 was not found. Install it (sudo apt install ros-$ROS_DISTRO-rviz2) and "
            "source ROS, or use view:=true to watch in a browser"
        )


def commands(
    namespace: str, frame: str, low: list[float], high: list[float], goal_radius: float
) -> dict[str, list[str]]:
    """By node name. The config is a copy in the user's cache, so saving it spoils nothing."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "beag"
    path = make_folder(cache) / f"launch{namespace.replace('/', '.')}.rviz"
    write_bytes(path, dump_yaml(fitted_config(frame, Overlay(low, high, goal_radius))).encode())
    # RViz takes a fixed frame as valid only if tf knows it, so hang an unused frame below it.
    frames = ["--frame-id", frame, "--child-frame-id", "beag_display"]
    return {"rviz": ["rviz2", "-d", str(path)], "rviz_frame": [str(_frame_publisher()), *frames]}


def fitted_config(frame: str, overlay: Overlay) -> dict[str, Any]:
    config = load_yaml(_shipped("ground.rviz" if overlay.flat else "arm.rviz"))
    eye, centre = overlay.view()
    x, y, z = (eye - centre).tolist()
    manager = config["Visualization Manager"]
    manager["Global Options"]["Fixed Frame"] = frame
    manager["Views"]["Current"] |= {
        "Focal Point": dict(zip("XYZ", centre.tolist(), strict=True)),
        "Distance": math.hypot(x, y, z),
        "Near Clip Distance": overlay.extent / 100,
        "Pitch": math.atan2(z, math.hypot(x, y)),
        "Yaw": math.atan2(y, x) % math.tau,
    }
    return config


def _shipped(name: str) -> Path:
    """In a checkout `rviz/` is beside the packages; once installed, it is under the prefix."""
    here = Path(__file__).resolve()
    folders = [here.parents[2], *(prefix / "share" / "beag" for prefix in here.parents)]
    for path in (folder / "rviz" / name for folder in folders):
        if path.exists():
            return path
    raise InputError(f"rviz: {name} was not installed with beag; install beag again")


def _frame_publisher() -> Path | None:
    from ament_index_python import get_package_prefix

    try:
        return Path(get_package_prefix("tf2_ros")) / _FRAME_PUBLISHER
    except (KeyError, OSError):  # no such package, or no ROS is sourced
        return None
