"""A whole EscapeRoom run: train, evaluate along the way, and evaluate once more at the end."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from beag_studies.escape_room.agents import Agent, Trainer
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


@one_thread()
def train(
    graph: Graph, settings: EscapeRoomSettings, log: Callable[[dict[str, Any]], None]
) -> tuple[Agent, dict[str, Any]]:
    """Returns the last agent and its summary. `log` gets each point of the learning curve."""
    began = time.perf_counter()
    weight_rng, training_rng, curve_rng, final_rng = np.random.default_rng(settings.seed).spawn(4)
    agent = Agent(settings, weight_rng)
    trainer = Trainer(agent, graph, training_rng)
    seconds = eval_s = 0.0
    curve = []

    def evaluate(episodes: int, rng: np.random.Generator) -> dict[str, float]:
        nonlocal eval_s
        started = time.perf_counter()
        figures = agent.evaluate(graph, episodes, rng)
        eval_s += time.perf_counter() - started
        return figures

    while agent.learns and trainer.steps < settings.steps:
        started = time.perf_counter()
        gap = settings.evaluate_every // (5 if trainer.steps < settings.evaluate_every else 1)
        due = (trainer.steps // gap + 1) * gap
        while trainer.steps < min(due, settings.steps):
            trainer.advance()
        seconds += time.perf_counter() - started
        figures = evaluate(settings.curve_episodes, curve_rng)
        curve.append({"steps": trainer.steps, "seconds": seconds} | figures)
        log(curve[-1])

    figures = evaluate(settings.final_episodes, final_rng)
    if not agent.learns:
        curve.append({"steps": 0, "seconds": 0.0} | figures)
        log(curve[-1])
    passed = next((point for point in curve if point["success"] >= PASS_MARK), {})
    return agent, figures | {
        "steps": trainer.steps,
        "steps_to_80": passed.get("steps"),
        "seconds_to_80": passed.get("seconds"),
        "eval_s": eval_s,
        "wall_s": time.perf_counter() - began,
    }
