"""Making the folder of a new run, or checking the one to resume, before anything is written."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from beag.run import tool_space_arm
from beag.run.checkpoint import Checkpoints
from beag.run.config import NAMED_TASK, Config, NamedTask, for_task, refuse_changes, resolve
from beag.run.folder import CONFIG, settings_file
from beag.run.run import INITIAL_POLICY, SPEC, TASK, Run, require_same_robot
from beag_core.errors import InputError
from beag_core.settings import merge, validate
from beag_core.storage import (
    fitting,
    read_bytes,
    save_json,
    save_state,
    write_bytes,
    writing,
)
from beag_core.user_code import bundle_code, require_trust, split_reference
from beag_core.yaml_io import dump_yaml, load_yaml
from beag_policy.devices import open_device
from beag_robots.task import load_task
from beag_sim.robots import load_robot
from beag_sim.task import DEFAULT_TASK, find_task

if TYPE_CHECKING:
    from beag_sim.robots.base import Robot

# What fixes the shapes and meaning of the networks, so a run that adopts them keeps it.
_NETWORK_SETTINGS = {"preset", "features", "critic_sees_position", "hidden", "critic_output"}


def plan_run(task: str | Path | None, asked: dict[str, Any]) -> tuple[Robot, Config]:
    """Check a task and its settings without writing anything."""
    task, changes = _chosen_task(task, asked)
    robot = load_robot(task or DEFAULT_TASK, changes)
    if asked.get("initial_policy"):
        source = Run(asked["initial_policy"])
        if source.is_tool_space_arm:
            raise tool_space_arm.cannot_learn_on(source.path)
        require_same_robot(source.spec, robot.spec, str(source.path))
        networks = source.config.policy.model_dump(include=_NETWORK_SETTINGS)
        asked = merge(
            {"policy": networks, "planner": {"grace_steps": 0, "grace_waypoints": 0}}, asked
        )
        wanted = {key: asked["policy"][key] for key in networks}
        refuse_changes(networks, wanted, f"the networks of {source.path} have other settings")
        asked["initial_policy"] = source.path.name
    return robot, resolve(robot, asked)


def require_device(config: Config) -> None:
    open_device(config.policy.device)


def prepare_run(
    task: str | Path | None,
    asked: dict[str, Any],
    out: Path | str | None,
    resume: bool = False,
    check: Callable[[Config], object] = require_device,
) -> Run:
    """Make the folder for a new run or, with `resume`, check the one in `out`.

    `asked` comes from `user_settings`. All bad input is refused before anything is written,
    and so is whatever `check` raises on: by default, a device that this computer lacks.
    """
    if find_spec("onnx") is None:
        raise InputError(
            "training needs onnx, which a robot's install leaves out; see docs/install.md"
        )
    if resume and (run := Run.to_resume(out)):
        check(run.config)
        return _resumed(run, task, asked)
    robot, config = plan_run(task, asked)
    check(config)
    networks = None
    if source := asked.get("initial_policy"):
        with fitting(f"the checkpoint of {source}"):
            networks = Checkpoints(Run(source).path).part("policy")["td3"]
    with Run.preparing(out, f"{config.task}_seed{config.seed}", resume) as run:
        write_bytes(run.path / TASK, dump_yaml(_bundled(robot, run.path)).encode())
        save_json(run.path / SPEC, "robot", robot.spec.model_dump(mode="json"))
        if networks:
            save_state(run.path / INITIAL_POLICY, "networks", networks)
        settings = config.model_dump(mode="json")
        if config.planner.rules:
            settings["planner"]["rules"] = bundle_code(config.planner.rules, run.path, "rules")
        run.checksums.discard()  # of an attempt that was killed here
        run.store({CONFIG: settings_file(settings)})
    if run.has_code:
        run.trust()  # all its code is what the user has just named
    return run


def _resumed(run: Run, task: str | Path | None, asked: dict[str, Any]) -> Run:
    """Settings left out keep their stored values; those given must agree with them."""
    if run.is_tool_space_arm and not run.summary().get("finished"):
        raise tool_space_arm.cannot_learn_on(run.path)
    refusal = f"cannot resume {run.path} with changed settings"
    task, changes = _chosen_task(task, asked)
    if task or changes:
        with writing(Path(tempfile.gettempdir())), tempfile.TemporaryDirectory() as scratch:
            wanted = _bundled(load_robot(task or run.task_file(), changes), Path(scratch))
            refuse_changes({"task": load_yaml(run.path / TASK)}, {"task": wanted}, refusal)
            for file in filter(Path.is_file, Path(scratch).rglob("*")):
                if read_bytes(file) != read_bytes(kept := run.path / file.relative_to(scratch)):
                    raise InputError(f"{refusal}: the task's own file differs from {kept}")
    stored = run.config.model_dump(mode="json")
    asked = for_task(asked, stored["task"])
    if asked.get("initial_policy"):
        asked["initial_policy"] = Run(asked["initial_policy"]).path.name
    config = validate(Config, merge(stored, asked), "settings")
    wanted = config.model_dump(mode="json")
    if _rules_source(config) == _rules_source(run.config):
        wanted["planner"]["rules"] = stored["planner"]["rules"]
    refuse_changes(stored, wanted, refusal)
    # Code that the user has named again is the folder's, byte for byte. Other code needs trust.
    if not task:
        run.task_file()
    if config.planner.rules and "rules" not in asked.get("planner", {}):
        require_trust(run.path, stored["planner"]["rules"])
    if run.has_code:
        run.trust()
    return run


def _bundled(robot: Robot, folder: Path) -> dict[str, Any]:
    task = robot.bundle(folder)
    if own := robot.task.robot.get("class"):
        task["robot"]["class"] = bundle_code(own, folder, "robot")
    return task


def _chosen_task(
    task: str | Path | None, asked: dict[str, Any]
) -> tuple[str | Path | None, dict[str, Any] | None]:
    """The task that was given, or else the one that the settings name, and the changes to it."""
    under_task, named = asked.get("task"), asked.get(NAMED_TASK)
    changes = under_task if isinstance(under_task, dict) else None
    if isinstance(under_task, str):
        named = NamedTask(under_task)
    elif under_task is not None and changes is None:
        raise InputError("settings: task: give one task's name or file, or keys to change in it")
    if task or not named:
        return task, changes
    if not named.by_run:
        return find_task(named.name, named.folder), changes
    # A run's own task may differ from the built-in one whose name it has.
    own = named.folder / TASK
    is_own = own.is_file() and load_task(own).name == named.name
    file = own if is_own else find_task(named.name, named.folder)
    if code := load_task(file, changes).code:
        require_trust(named.folder, code)
    return file, changes


def _rules_source(config: Config) -> tuple[bytes, str] | None:
    if config.planner.rules is None:
        return None
    file, name = split_reference(config.planner.rules)
    return read_bytes(file), name
