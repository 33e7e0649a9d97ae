"""A whole EscapeRoom run: train, evaluate along the way, and evaluate once more at the end."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from beag_core.storage import State
from beag_studies.escape_room.agents import EVALUATION_STREAMS, Agent, Trainer
from beag_studies.escape_room.graph import Graph
from beag_studies.escape_room.settings import EscapeRoomSettings

PASS_MARK = 0.8


@contextmanager
def one_thread() -> Iterator[None]:
    """The matrices are too small to share out, and a seed then repeats on any core count."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


class Training:
    """Call `advance` until `done`, then `finish`, all on `one_thread`. It can be saved and
    restored between any two calls without changing what is learned."""

    def __init__(self, graph: Graph, settings: EscapeRoomSettings) -> None:
        self._graph, self._settings = graph, settings
        self._began = time.perf_counter()
        streams = np.random.default_rng(settings.seed).spawn(4)
        weight_rng, training_rng, self._curve_rng, self._final_rng = streams
        self.agent = Agent(settings, weight_rng)
        self.trainer = Trainer(self.agent, graph, training_rng)
        self.curve: list[dict[str, Any]] = []
        self._seconds = {"train": 0.0, "evaluate": 0.0}

    @property
    def done(self) -> bool:
        return not self.agent.learns or self._evaluated >= self._settings.steps

    def advance(self) -> dict[str, Any] | None:
        """Learn from one rollout or, when one is due, add and return a point of the curve."""
        settings, evaluated = self._settings, self._evaluated
        gap = settings.evaluate_every // (5 if evaluated < settings.evaluate_every else 1)
        if self.trainer.steps >= min((evaluated // gap + 1) * gap, settings.steps):
            return self._note(self._evaluate(settings.curve_episodes, self._curve_rng))
        with self._timed("train"):
            self.trainer.advance()
        return None

    def finish(self) -> dict[str, Any]:
        """The final evaluation."""
        figures = self._evaluate(self._settings.final_episodes, self._final_rng)
        if not self.agent.learns:
            self._note(figures)
        return figures

    def progress(self) -> dict[str, Any]:
        passed = next((point for point in self.curve if point["success"] >= PASS_MARK), {})
        return {
            "steps": self.trainer.steps,
            "steps_to_80": passed.get("steps"),
            "seconds_to_80": passed.get("seconds"),
            "eval_s": self._seconds["evaluate"],
            "wall_s": time.perf_counter() - self._began,
        }

    def state(self) -> State:
        return {
            "trainer": self.trainer.state(),
            "curve": list(self.curve),
            "seconds": dict(self._seconds),
            "wall_s": time.perf_counter() - self._began,
        }

    def restore(self, state: State) -> None:
        """Into a new `Training`."""
        self.trainer.restore(state["trainer"])
        self.curve = list(state["curve"])
        self._seconds = {name: float(state["seconds"][name]) for name in self._seconds}
        self._began -= state["wall_s"]
        # Evaluations draw nothing from this stream. They spawn from it, which no state records.
        self._curve_rng.spawn(EVALUATION_STREAMS * len(self.curve))

    @property
    def _evaluated(self) -> int:
        """The steps at the curve's last point."""
        return int(self.curve[-1]["steps"]) if self.curve else 0

    def _evaluate(self, episodes: int, rng: np.random.Generator) -> dict[str, float]:
        with self._timed("evaluate"):
            return self.agent.evaluate(self._graph, episodes, rng)

    def _note(self, figures: dict[str, float]) -> dict[str, Any]:
        point = {"steps": self.trainer.steps, "seconds": self._seconds["train"]} | figures
        self.curve.append(point)
        return point

    @contextmanager
    def _timed(self, activity: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._seconds[activity] += time.perf_counter() - started
