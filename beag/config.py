"""All the settings of a run, composed from each part's own."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field

from beag.methods import find_method
from beag_core.errors import InputError
from beag_core.schedule import Schedule
from beag_core.settings import Preset, Settings, merge, parse_assignments, validate
from beag_core.storage import unstamp
from beag_core.user_code import locate, require_trust
from beag_core.yaml_io import load_yaml
from beag_planner import settings as planner_settings
from beag_policy import settings as policy_settings
from beag_sim import settings as sim_settings

if TYPE_CHECKING:
    from beag_sim.robots.base import Robot


class Config(Settings):
    task: str = ""
    """The task's name. The run folder's `task.yaml` holds the task itself."""
    seed: int = Field(0, ge=0, lt=2**63)
    preset: Preset = "fast"
    """Sets `planner.preset` and `policy.preset`, unless they are given."""
    method: str = "beag"
    initial_policy: str | None = None
    """The run whose networks this one started from."""
    train: Schedule = Field(default_factory=Schedule)
    sim: sim_settings.SimSettings = Field(default_factory=sim_settings.SimSettings)
    planner: planner_settings.PlannerSettings = Field(
        default_factory=planner_settings.PlannerSettings
    )
    policy: policy_settings.PolicySettings = Field(default_factory=policy_settings.PolicySettings)
    method_settings: dict[str, Any] = {}
    """Settings of a method other than `beag`."""


def user_settings(
    file: Path | None = None, assignments: Iterable[str] = (), **options: Any
) -> dict[str, Any]:
    """What the user asked for: a file, then `a.b=value` assignments, then options that are set.

    The file may be another run's `config.yaml`. A `task` mapping holds changes to the task.
    """
    from_file = load_yaml(file) if file else {}
    if "kind" in from_file:
        from_file = unstamp(from_file, "config", file) | {"initial_policy": None}
        planner = from_file.get("planner")
        if file and isinstance(planner, dict) and planner.get("rules"):
            require_trust(file.parent, planner["rules"])
    assigned = parse_assignments(assignments)
    for source, layer in ((str(file), from_file), ("--set", assigned)):
        validate(Config, layer | {"task": ""}, source)
    given = {key: value for key, value in options.items() if value is not None}
    if "steps" in given:
        given["train"] = {"steps": given.pop("steps")}
    return merge(rules_beside(from_file, file.parent if file else Path()), assigned, given)


def rules_beside(asked: dict[str, Any], folder: Path) -> dict[str, Any]:
    """`asked`, which was written in `folder`, with the path of any `planner.rules` absolute."""
    rules = planner.get("rules") if isinstance(planner := asked.get("planner"), dict) else None
    return merge(asked, {"planner": {"rules": locate(str(rules), folder)}}) if rules else asked


def resolve(robot: "Robot", asked: dict[str, Any]) -> Config:
    """Fill in all that was not asked for: from the preset, then the robot, then the method."""
    asked = asked | {"task": robot.task.name}
    draft = validate(Config, asked, "settings")
    planner, policy = (
        part.preset if "preset" in part.model_fields_set else draft.preset
        for part in (draft.planner, draft.policy)
    )
    by_preset = {
        "sim": sim_settings.PRESETS[policy],
        "policy": policy_settings.PRESETS[policy] | {"preset": policy},
        "planner": planner_settings.PRESETS[planner] | {"preset": planner},
    }
    by_robot = robot.defaults(policy) | {"planner": robot.defaults(planner).get("planner", {})}
    method = find_method(draft.method)
    config = validate(Config, merge(by_preset, by_robot, method.defaults(robot), asked), "settings")
    return method.complete(config, robot.spec)


def differences(stored: Any, wanted: Any, key: str = "") -> list[str]:
    """Each setting on which two nested mappings disagree, with both values."""
    if isinstance(stored, dict) and isinstance(wanted, dict):
        return [
            line
            for name in stored | wanted
            for line in differences(stored.get(name), wanted.get(name), f"{key}{name}.")
        ]
    return [] if stored == wanted else [f"{key[:-1]} was {stored!r} and is now {wanted!r}"]


def refuse_changes(stored: dict[str, Any], wanted: dict[str, Any], what: str) -> None:
    if changes := differences(stored, wanted):
        raise InputError(f"{what}: {'; '.join(changes[:5])}")
