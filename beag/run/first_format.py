"""A run of format 1 has no checksums, so its files are checked against one another.

Files are read as they were stored, without migration. Evidence that is missing or unreadable, such
as a deleted checkpoint, counts for nothing either way.
"""

import json
import math
import re
from contextlib import suppress
from hashlib import sha256
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from beag.run.checkpoint import Checkpoints
from beag.run.checksums import GRID, POLICY, SPEC, TASK
from beag.run.folder import CONFIG, RunFolder
from beag_core.errors import InputError
from beag_core.settings import validate
from beag_core.spec import RobotSpec
from beag_core.storage import State, load_state, read_bytes
from beag_core.yaml_io import load_yaml

_NO_EVIDENCE = (InputError, LookupError, TypeError, ValueError)
_CUT = "it ends too early"
# Built-in tasks whose last lines make them what they are, and leave no trace in the spec.
_DEFINING_KEYS = {"ur5e_down": {"tool_axis"}, "reacher3d_wall": {"world"}}


def problem(run: RunFolder, name: str) -> str | None:
    """What shows that the file `name` is not the one which `run` stored."""
    if name.endswith(".yaml") and not read_bytes(run.path / name).endswith(b"\n"):
        return _CUT
    if re.fullmatch(r"[0-9a-f]{16}", stem := Path(name).stem):  # a mesh is named by its checksum
        whole = sha256(read_bytes(run.path / name)).hexdigest().startswith(stem)
        return None if whole else "this run did not store it"
    checks = {CONFIG: _of_config, TASK: _of_task, POLICY: _of_policy, GRID: _of_grid}
    with suppress(*_NO_EVIDENCE):
        return checks[name](run)
    return None


def box_problem(run: RunFolder, stored: RobotSpec, rebuilt: RobotSpec) -> str | None:
    """A maze or a map fixes the goal box, so a part that the task has lost shows there."""
    world = load_yaml(run.path / TASK).get("world") or {}
    if not (world.get("maze") or world.get("map")) or stored.goal_size != rebuilt.goal_size:
        return None
    shrunk = np.subtract(
        [*rebuilt.goal_low, *stored.goal_high], [*stored.goal_low, *rebuilt.goal_high]
    )
    # Some greys that were once read as free floor now count as unknown.
    if np.all(shrunk > -1e-6) and (world.get("map") or np.all(shrunk < 1e-6)):
        return None
    return f"its world has another size than the goal box in {SPEC}"


def task_changes(robot: dict[str, Any]) -> dict[str, Any] | None:
    """A base's simulated scanner could be coarser or shorter than its shield now accepts."""
    if robot.get("name") != "diff_drive" or not robot.keys() & {"scan_beams", "scan_range"}:
        return None
    from beag_robots.wheeled.settings import BaseSettings  # slow to import

    amply = robot | {"scan_beams": None, "scan_range": 100}
    base, changes = validate(BaseSettings, amply, "robot"), dict[str, Any]()
    if (beams := robot.get("scan_beams")) and base.scanner_problem(math.tau / beams, math.inf):
        changes["scan_beams"] = None
    if robot.get("scan_range", math.inf) < base.lookout:
        changes["scan_range"] = base.lookout
    return {"robot": changes} if changes else None


def adapted_grid_problem(run: RunFolder, file: Path) -> str | None:
    """An adapted grid grew from the run's: it has all its nodes, and on a floor, where nothing was
    ever forgotten, all its attempts."""
    with suppress(*_NO_EVIDENCE):
        trained, adapted = (_stored(path, "grid")["grid"] for path in (run.path / GRID, file))
        count, axes = trained["position"].shape
        if not np.array_equal(adapted["position"][:count], trained["position"]) or (
            axes == 2 and np.any(adapted["attempts"][:count] < trained["attempts"])
        ):
            return f"it did not grow from this run's {GRID}"
    return None


def _of_config(run: RunFolder) -> str | None:
    config = load_yaml(run.path / CONFIG)
    if not isinstance(config.get("method_settings"), dict):  # the last key
        return _CUT
    summary = run.summary()
    differing = [key for key in ("task", "method", "seed") if summary[key] != config.get(key)]
    return f"its {differing[0]} is not the one in summary.json" if differing else None


def _of_task(run: RunFolder) -> str | None:
    task = load_yaml(run.path / TASK)
    if task.get("name") != (name := load_yaml(run.path / CONFIG)["task"]):
        return f"it is not the task {name}"
    needed = _DEFINING_KEYS.get(name, set())
    if (run.path / "model/arm.urdf").exists():
        needed = needed | {"urdf", "tool", "home", "goal_box"}
    if not needed <= {*filter(task.get, task), *(task.get("robot") or ())}:
        return _CUT
    if "goal_box" in task and "gym" not in task["robot"]:
        spec, box = json.loads(read_bytes(run.path / SPEC)), task["goal_box"]
        if spec["format"] == 1 and box != {"low": spec["goal_low"], "high": spec["goal_high"]}:
            return f"its goal_box is not the one in {SPEC}"
    return None


def _of_policy(run: RunFolder) -> str | None:
    if (checkpoint := _settled_checkpoint(run)) is None:
        return None
    content, copy = read_bytes(run.path / POLICY), checkpoint / POLICY
    if copy.exists() and content == read_bytes(copy):
        return None
    # An interrupted run holds the latest actor instead, and so does a copy of `beag export`'s file.
    if (places := _places_of_weights(run, checkpoint, content)) is not None:
        kept = read_bytes(copy) if copy.exists() else content
        differs = np.frombuffer(content, np.uint8) != np.resize(
            np.frombuffer(kept, np.uint8), len(content)
        )
        if len(kept) == len(content) and not differs[~places].any():
            return None
    return f"it is not the policy in {checkpoint}"


def _places_of_weights(run: RunFolder, checkpoint: Path, content: bytes) -> np.ndarray | None:
    """Which bytes of an ONNX file hold the checkpoint's actor; None unless all of it is there."""
    weights = _stored(checkpoint / "policy.npz", "policy_checkpoint")["td3"]["average_actor"]
    actions = len(json.loads(read_bytes(run.path / SPEC))["action_scale"])
    widths = [*load_yaml(run.path / CONFIG)["policy"]["hidden"], actions]
    sizes = [widths[0], *(size for i, o in pairwise(widths) for size in (i * o, o))]
    places, start = np.zeros(len(content), bool), 0
    for part in np.split(weights, np.cumsum([len(weights) - sum(sizes), *sizes[:-1]])):
        if (start := content.find(part.tobytes(), start)) < 0:
            return None
        places[start : (start := start + part.nbytes)] = True
    return places


def _of_grid(run: RunFolder) -> str | None:
    state = _stored(run.path / GRID, "grid")
    for pattern, kind in ((GRID, "grid"), ("planner.npz", "planner_checkpoint")):
        copies = run.path.glob(f"checkpoint/[0-9]*/{pattern}")
        if any(_same(state, _stored(copy, kind)) for copy in copies):
            return None
    if checkpoint := _settled_checkpoint(run):
        return f"it is not the grid in {checkpoint}"
    if run.summary().get("finished") is False:  # it was stored between two evaluations
        return None
    pictures = [_stored(path, "snapshot") for path in run.path.glob("history/*.npz")]
    for seen in pictures:
        if all(np.array_equal(seen[key], state["grid"][key]) for key in ("attempts", "reached")):
            return None
    return "it is none of the grids in history/" if pictures else None


def _settled_checkpoint(run: RunFolder) -> Path | None:
    """The checkpoint, unless a killed training may have stored a policy and grid after it."""
    if (latest := Checkpoints(run.path).latest()) is None or not latest[0].is_dir():
        return None
    folder, record = latest
    if record["kept_steps"] is None:
        robots = load_yaml(run.path / CONFIG)["train"]["robots"]
        if run.summary().get("steps") != record["tick"] * robots:
            return None
    return folder if len(run.metrics()) <= len(record["rows"]) else None


def _stored(path: Path, kind: str) -> State:
    return load_state(path, kind, migrate=False)


def _same(one: object, other: object) -> bool:
    try:
        np.testing.assert_equal(one, other)
    except AssertionError:
        return False
    return True
