"""The kinds of run that a sweep can hold: how each is prepared, and how it is trained."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from beag.run.config import Config, rules_beside
from beag.run.folder import NAVIGATION
from beag.run.preparing import prepare_run
from beag.run.run import Run
from beag.sweep.file import Trial
from beag_core.paths import user_path
from beag_core.settings import merge, validate
from beag_sim.task import built_in_tasks
from beag_studies.escape_room.graph import PUBLISHED_NAMES
from beag_studies.escape_room.run import EscapeRoomRun, plan_escape_room, prepare_escape_room

ESCAPE_ROOM = "escape_room:"
_EVALUATION = {
    "evaluation_steps",
    "evaluate_from",
    "evaluation_episodes",
    "end_on_arrival",
    "final_episodes",
}
# A sweep is a measurement, so it spares no episodes unless it says so.
_THOROUGH = {
    "train": {
        "end_on_arrival": False,
        "evaluate_from": 0,
        "recheck_steps": None,
        "final_episodes": 100,
    }
}
_STOP_RULE = {"max_steps", "stop_rate", "stop_streak", "recheck_steps"}


def prepare(trial: Trial, beside: Path, out: Path) -> dict[str, Any]:
    """Make the run's folder, with paths starting at `beside`. Returns the budget and evaluation
    schedule, which the runs it is compared with must share."""
    kind = _prepare_escape_room if trial.task.startswith(ESCAPE_ROOM) else _prepare_navigation
    return kind(trial, beside, out)


def train(folder: Path) -> bool:
    """Train a prepared folder, from its checkpoint if it has one. Returns whether it finished."""
    if Run(folder).kind != NAVIGATION:
        return bool(EscapeRoomRun(folder).train()["finished"])
    from beag.training.train import train_run

    Run(folder).trust()  # the sweep has just written its code, from the user's own files
    return bool(train_run(Run(folder), quiet=True)["finished"])


def _prepare_navigation(trial: Trial, beside: Path, out: Path) -> dict[str, Any]:
    validate(Config, trial.settings | {"task": ""}, "settings")
    own = {"seed": trial.seed, "method": trial.method}
    asked = merge(_THOROUGH, rules_beside(trial.settings, beside), own)
    if trial.steps:
        asked = merge(asked, {"train": {"steps": trial.steps}})
    if isinstance(asked.get("initial_policy"), str):
        asked["initial_policy"] = str(user_path(asked["initial_policy"], beside))
    task = _locate(trial.task, built_in_tasks(), beside)
    # Its device may be that of another computer in a cluster.
    schedule = prepare_run(task, asked, out, check=lambda _: None).config.train
    shared = _EVALUATION if trial.steps else _EVALUATION | _STOP_RULE
    return {"train": schedule.model_dump(include=shared)}


def _prepare_escape_room(trial: Trial, beside: Path, out: Path) -> dict[str, Any]:
    graph, settings = plan_escape_room(
        _locate(trial.task.removeprefix(ESCAPE_ROOM), PUBLISHED_NAMES, beside),
        trial.settings,
        agent=trial.method,
        seed=trial.seed,
        steps=trial.steps,
    )
    prepare_escape_room(graph, settings, out)
    return settings.model_dump(include={"evaluate_every", "curve_episodes", "final_episodes"})


def _locate(name: str, built_in: Collection[str], beside: Path) -> str | Path:
    file = user_path(name, beside)
    return file if name not in built_in and (file.suffix or file.is_file()) else name
