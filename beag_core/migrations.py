"""How the content of an older stored file becomes today's.

Each kind of file has a list of steps. The first turns format 1 into format 2, the next 2 into 3,
and so on, so adding a step is all it takes to raise that kind's format. Steps run as a file is
read, and the file itself stays as it is. They work on plain data and import nothing of ours, since
they must go on meaning the same when the rest of beag changes.
"""

import json
from collections.abc import Callable
from typing import Any

Content = dict[str, Any]
Step = Callable[[Content], Content]


def _on_spec_in_metadata(step: Step) -> Step:
    return lambda metadata: metadata | {"spec": json.dumps(step(json.loads(metadata["spec"])))}


def _gain_checksums(config: Content) -> Content:
    """The settings stay the same. From format 2 on, a run also has a checksums.json."""
    return config


def _foresee_instead_of_lasting_failures(config: Content) -> Content:
    """A base kept its training's failures for good, as its only knowledge of walls. It now sees
    them, and its old policy gets longer to make headway, since a stall now marks an obstacle."""
    if not isinstance(config.get("planner"), dict):
        return config
    planner = dict(config["planner"])
    if planner.pop("training_lasts", False) and config.get("sim", {}).get("end_at_goal"):
        patience = max(planner["timeout_steps"] // 2, 1)
        planner |= {"foresight": True, "lookahead": planner["interval"], "stall_steps": patience}
    return config | {"planner": planner}


def _without_tool_prior(spec: Content) -> Content:
    """The only prior at format 1 steered an arm's tool. `beag.run.tool_space_arm` does the rest."""
    return spec | {"features": spec["features"] | {"prior": None}}


_SPEC_STEPS: list[Step] = [_without_tool_prior]
_GUIDE_STEPS: list[Step] = []

STEPS: dict[str, list[Step]] = {
    "config": [_gain_checksums, _foresee_instead_of_lasting_failures],
    "robot": _SPEC_STEPS,
    "policy": [_on_spec_in_metadata(step) for step in _SPEC_STEPS],
    "grid": _GUIDE_STEPS,
    "planner_checkpoint": _GUIDE_STEPS,
}
"""By the kind in a file's stamp. A kind that is not listed is still at format 1."""
