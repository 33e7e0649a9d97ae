"""An EscapeRoom run's folder. Its `config.yaml` is the only kind with a `graph`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from beag.run_folder import CONFIG, RunFolder
from beag_core.errors import InputError
from beag_core.settings import merge, validate
from beag_core.storage import load_state, save_state
from beag_studies.escape_room.graph import Graph, load_graph
from beag_studies.escape_room.settings import EscapeRoomSettings

WEIGHTS = "agent.npz"


class EscapeRoomRun(RunFolder):
    def plan(self) -> tuple[Graph, EscapeRoomSettings]:
        stored, source = self.settings(), str(self.path / CONFIG)
        if "graph" not in stored:
            raise InputError(f"{self.path} is not an EscapeRoom run; use beag eval")
        graph = validate(Graph, stored.pop("graph"), f"{source}: graph")
        return graph, validate(EscapeRoomSettings, stored, source)

    def train(self, show: Callable[[dict[str, Any]], None] = lambda _: None) -> dict[str, Any]:
        """Train to the end and return the summary. `show` gets each row of the metrics."""
        from beag.report.files import document_run
        from beag_studies.escape_room.training import train

        graph, settings = self.plan()
        rows = []

        def log(row: dict[str, Any]) -> None:
            rows.append(row)
            self.save_metrics(rows)
            show(row)

        with self.locked():
            if finished := self.summary():
                return finished
            agent, figures = train(graph, settings, log)
            save_state(self.path / WEIGHTS, "agent", agent.state())
            names = {"task": f"escape_room_{graph.name}", "method": settings.agent}
            summary = names | {"seed": settings.seed, "finished": True} | figures
            self.save_summary(summary)
            document_run(self)
        return summary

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
            agent.restore(load_state(self.path / WEIGHTS, "agent"), self.path / WEIGHTS)
            return agent.evaluate(graph or own_graph, episodes, rng)


def plan_escape_room(
    graph: str | Path, asked: dict[str, Any] | None = None, **options: Any
) -> tuple[Graph, EscapeRoomSettings]:
    """Check a graph and its settings without writing anything. `options` that are set win."""
    given = {key: value for key, value in options.items() if value is not None}
    return load_graph(graph), validate(EscapeRoomSettings, merge(asked or {}, given), "settings")


def prepare_escape_room(
    graph: Graph, settings: EscapeRoomSettings, out: Path | str | None
) -> EscapeRoomRun:
    name = f"escape_room_{graph.name}_{settings.agent}_seed{settings.seed}"
    run = EscapeRoomRun.create(out, name)
    run.save_settings({"graph": graph.model_dump(mode="json")} | settings.model_dump(mode="json"))
    return run


def train_escape_room(
    graph: str | Path,
    agent: str | None = None,
    seed: int | None = None,
    steps: int | None = None,
    out: Path | str | None = None,
    settings: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """Train one run into a new folder, quietly, and return its summary."""
    plan = plan_escape_room(graph, settings, agent=agent, seed=seed, steps=steps)
    return prepare_escape_room(*plan, out).train()
