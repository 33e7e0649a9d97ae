"""All the settings of a run, composed from each part's own."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import Field

from beag.methods import find_method
from beag_core import episodes
from beag_core.errors import InputError
from beag_core.paths import user_path
from beag_core.schedule import Schedule
from beag_core.settings import Preset, Settings, merge, parse_assignments, validate
from beag_core.storage import unstamp
from beag_core.user_code import locate, require_trust
from beag_core.yaml_io import load_yaml
from beag_planner import settings as planner_settings
from beag_policy import settings as policy_settings

if TYPE_CHECKING:
    from beag_sim.robots.base import Robot

NAMED_TASK = "named task"
"""The key of a `NamedTask` in what `user_settings` returns. There, `task` holds only changes, so
that one layer can name a task and another change it."""

_SECTIONS = ("train", "sim", "planner", "policy", "method_settings")
_UNTRAINED_EPISODES = 10  # enough to show that a run of 0 steps works, and over in seconds
_UNTRAINED_STEPS = 20_000  # in all, since one episode on a large map may take thousands


class NamedTask(NamedTuple):
    name: str  # a built-in task, or a file
    folder: Path | None = None  # where that file's path starts
    by_run: bool = False  # named by the config.yaml of the run in `folder`, not by the user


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
    sim: episodes.SimSettings = Field(default_factory=episodes.SimSettings)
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
    from_file = _read_settings(user_path(file)) if file else {}
    assigned = _checked(parse_assignments(assignments), "--set")
    given = {key: value for key, value in options.items() if value is not None}
    if "steps" in given:
        given["train"] = {"steps": given.pop("steps")}
    return merge(from_file, assigned, given)


def _read_settings(file: Path) -> dict[str, Any]:
    content, folder = load_yaml(file), file.parent
    if by_run := "kind" in content:
        content = unstamp(content, "config", file) | {"initial_policy": None}
    asked = _checked(content, str(file), folder, by_run)
    if by_run and (rules := asked.get("planner", {}).get("rules")):
        require_trust(folder, rules)
    if by_run and "robot" in asked.get("task", {}):
        require_trust(folder, f"{file}, under task.robot")
    if asked.get("initial_policy"):
        asked["initial_policy"] = str(user_path(asked["initial_policy"], folder))
    return rules_beside(asked, folder)


def _checked(
    layer: dict[str, Any], source: str, folder: Path | None = None, by_run: bool = False
) -> dict[str, Any]:
    # All the lines of a section may be commented out.
    empty = [key for key in (*_SECTIONS, "task") if layer.get(key) is None]
    layer = {key: value for key, value in layer.items() if key not in empty}
    validate(Config, layer | {"task": ""}, source, folder)
    if isinstance(layer.get("task"), str):
        layer[NAMED_TASK] = NamedTask(layer.pop("task"), folder, by_run)
    elif not isinstance(layer.get("task", {}), dict):
        raise InputError(f"{source}: task: give one task's name or file, or keys to change in it")
    return layer


def rules_beside(asked: dict[str, Any], folder: Path) -> dict[str, Any]:
    """`asked`, which was written in `folder`, with the path of any `planner.rules` absolute."""
    rules = planner.get("rules") if isinstance(planner := asked.get("planner"), dict) else None
    return merge(asked, {"planner": {"rules": locate(str(rules), folder)}}) if rules else asked


def for_task(asked: dict[str, Any], name: str) -> dict[str, Any]:
    """`asked` as `Config` takes it: with a task's name in place of all it says about the task."""
    return {key: value for key, value in asked.items() if key != NAMED_TASK} | {"task": name}


def resolve(robot: "Robot", asked: dict[str, Any]) -> Config:
    """Fill in all that was not asked for: from the preset, then the robot, then the method."""
    asked = for_task(asked, robot.task.name)
    draft = validate(Config, asked, "settings")
    planner, policy = (
        part.preset if "preset" in part.model_fields_set else draft.preset
        for part in (draft.planner, draft.policy)
    )
    by_preset = {
        "sim": episodes.PRESETS[policy],
        "policy": policy_settings.PRESETS[policy] | {"preset": policy},
        "planner": planner_settings.PRESETS[planner] | {"preset": planner},
    }
    by_robot = robot.defaults(policy) | {"planner": robot.defaults(planner).get("planner", {})}
    method = find_method(draft.method)
    few = min(max(_UNTRAINED_STEPS // robot.episode_steps, 1), _UNTRAINED_EPISODES)
    brief = {"train": {"final_episodes": few}} if draft.train.steps == 0 else {}
    config = validate(
        Config, merge(by_preset, by_robot, method.defaults(robot), brief, asked), "settings"
    )
    works = config.initial_policy or config.policy.corrects_prior(robot.spec)
    if config.train.steps == 0 and not works:
        raise InputError(
            "train.steps: this robot cannot move untrained; give more than 0, or a trained "
            "run as --policy"
        )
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
