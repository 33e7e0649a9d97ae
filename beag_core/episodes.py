"""How training episodes are run. Evaluation ignores these."""

from typing import Any, Literal

from beag_core.settings import Preset, Settings


class SimSettings(Settings):
    goals: Literal["task", "random"] = "task"
    """Train on the task's own goals, or on goals drawn anywhere in free space."""
    end_when_disabled: bool = True
    """End a training episode once the body is disabled, such as an ant on its back."""
    end_at_goal: bool = False
    """End a training episode on arrival. Otherwise the planner explores on from there."""


PRESETS: dict[Preset, dict[str, Any]] = {"fast": {}, "paper": {"end_when_disabled": False}}
