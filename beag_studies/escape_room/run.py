"""An EscapeRoom run's folder. Its `config.yaml` is the only kind with a `graph`."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from beag.run.checkpoint import (
    CHECKPOINT_SECONDS,
    Checkpoints,
    restore_part,
    save_part,
    stop_on_signals,
)
from beag.run.config import refuse_changes
from beag.run.folder import CONFIG, ESCAPE_ROOM, RunFolder
from beag_core.errors import InputError, require_torch
from beag_core.parts import Stateful
from beag_core.settings import merge, validate
from beag_core.storage import restore_from, save_state
from beag_studies.escape_room.graph import Graph, load_graph
from beag_studies.escape_room.settings import EscapeRoomSettings

WEIGHTS = "agent.npz"
_PART = "escape_room"

Show = Callable[[dict[str, Any]], None]


class EscapeRoomRun(RunFolder):
    def plan(self) -> tuple[Graph, EscapeRoomSettings]:
        stored, source = self.settings(), str(self.path / CONFIG)
        if self.kind != ESCAPE_ROOM:
            raise InputError(f"{self.path} is not an EscapeRoom run; use beag eval")
        graph = validate(Graph, stored.pop("graph", None), f"{source}: graph")
        return graph, validate(EscapeRoomSettings, stored, source)

    def train(
        self, show: Show = lambda _: None, stop: threading.Event | None = None
    ) -> dict[str, Any]:
        """Train to the end, from the checkpoint if there is one, and return the summary.

        `show` gets each new row of the metrics. Ctrl-C or `stop` saves and ends it early.
        """
        from beag.views.report.files import REPORT, document_run
        from beag_studies.escape_room.training import one_thread

        with self.locked(), stop_on_signals(stop or threading.Event()) as stop:
            if not (was_finished := self.summary().get("finished")):
                with one_thread():
                    self.save_summary(self._train(show, stop))
            if not was_finished or not (self.path / REPORT).exists():
                document_run(self)
            return self.summary()

    def _train(self, show: Show, stop: threading.Event) -> dict[str, Any]:
        from beag_studies.escape_room.training import Training

        graph, settings = self.plan()
        training = Training(graph, _trainable(settings))
        if latest := Checkpoints(self.path).latest():
            restore_part(latest[0], _PART, training)
        resumed_from = training.trainer.steps if latest else None
        saved_at = time.monotonic()
        while not (training.done or stop.is_set()):
            if row := training.advance():
                self.save_metrics(training.curve)
                show(row)
            if time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                self._save(training)
                saved_at = time.monotonic()
        self._save(training)
        save_state(self.path / WEIGHTS, "agent", training.agent.state())
        finished = not stop.is_set()
        figures = training.finish() if finished else {"success": None}
        self.save_metrics(training.curve)
        return {
            "task": f"escape_room_{graph.name}",
            "method": settings.agent,
            "seed": settings.seed,
            "finished": finished,
            **figures,
            **training.progress(),
            "resumed_from_step": resumed_from,
        }

    def _save(self, training: Stateful) -> None:
        with Checkpoints(self.path).saving({}) as folder:
            save_part(folder, _PART, training)

    def evaluate(self, episodes: int, seed: int, graph: Graph | None = None) -> dict[str, float]:
        """The saved agent on fresh layouts of its own graph, or of another."""
        import numpy as np

        from beag_studies.escape_room.agents import Agent
        from beag_studies.escape_room.training import one_thread

        own_graph, settings = self.plan()
        # Not the plain seed, whose streams made the training layouts.
        rng = np.random.default_rng([seed, 1])
        with one_thread():
            agent = Agent(settings, rng)
            restore_from(self.path / WEIGHTS, "agent", agent.restore)
            return agent.evaluate(graph or own_graph, episodes, rng)


def plan_escape_room(
    graph: str | Path, asked: dict[str, Any] | None = None, **options: Any
) -> tuple[Graph, EscapeRoomSettings]:
    """Check a graph and its settings without writing anything. `options` that are set win."""
    return load_graph(graph), _trainable(_settings(asked or {}, **options))


def prepare_escape_room(
    graph: Graph, settings: EscapeRoomSettings, out: Path | str | None, resume: bool = False
) -> EscapeRoomRun:
    """Make a new run's folder. With `resume`, `out` may be one that was left half made."""
    require_torch("training on EscapeRoom")
    name = f"escape_room_{graph.name}_{settings.agent}_seed{settings.seed}"
    with EscapeRoomRun.preparing(out, name, resume) as run:
        run.save_settings(_stored(graph, settings), ESCAPE_ROOM)
    return run


def check_resume(
    run: EscapeRoomRun, graph: str | Path | None, asked: dict[str, Any], **options: Any
) -> None:
    """Settings left out keep their stored values; those given must agree with them."""
    own_graph, own = run.plan()
    wanted = _settings(merge(own.model_dump(), asked), **options)
    refuse_changes(
        _comparable(own_graph, own),
        _comparable(load_graph(graph) if graph else own_graph, wanted),
        f"cannot resume {run.path} with changed settings",
    )


def _settings(asked: dict[str, Any], /, **options: Any) -> EscapeRoomSettings:
    given = {key: value for key, value in options.items() if value is not None}
    return validate(EscapeRoomSettings, merge(asked, given), "settings")


def _trainable(settings: EscapeRoomSettings) -> EscapeRoomSettings:
    if settings.agent == "hippo-learned":
        raise InputError(
            "agent: hippo-learned is no longer trained, since it was unreliable; use hippo. "
            "Its stored runs can still be evaluated"
        )
    return settings


def _stored(graph: Graph, settings: EscapeRoomSettings) -> dict[str, Any]:
    return {"graph": graph.model_dump(mode="json")} | settings.model_dump(mode="json")


def _comparable(graph: Graph, settings: EscapeRoomSettings) -> dict[str, Any]:
    """The order of the rooms numbers them, and so decides the layouts."""
    return merge(_stored(graph, settings), {"graph": {"order": list(graph.rooms)}})
