"""beag: a navigation stack that learns where a robot can go."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0"
__all__ = ["Navigator", "Progress", "Remote", "Rules", "Run", "evaluate", "train"]

if TYPE_CHECKING:
    from beag.api import evaluate, train
    from beag.run import Run
    from beag_core.tick import Progress
    from beag_planner import Navigator, Rules
    from beag_ros.goals.remote import Remote

# Imported on use, so that the command starts quickly and the planner needs no MuJoCo.
_HOMES = {
    "Navigator": "beag_planner",
    "Progress": "beag_core.tick",
    "Remote": "beag_ros.goals.remote",
    "Rules": "beag_planner",
    "Run": "beag.run",
    "evaluate": "beag.api",
    "train": "beag.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'beag' has no attribute '{name}'")
    return resolve_name(f"{_HOMES[name]}:{name}")
