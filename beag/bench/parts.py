"""The inner loops, one at a time. Times are median milliseconds."""

import math
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from beag.run import Run
from beag.training.team import LocalTeam
from beag_planner import PlannerSettings, Rules
from beag_planner.grid import Grid
from beag_planner.memory import Memory
from beag_planner.search import Search

_MATMULS = {"mm", "addmm", "bmm", "baddbmm"}


def median_ms(action: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return 1e3 * statistics.median(times)


class _MatmulLog(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.calls: list[tuple[Callable[..., Any], Any]] = []

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if (name := func.overloadpacket.__name__) in _MATMULS:
            self.calls.append((getattr(torch, name), args))
        return func(*args, **(kwargs or {}))


def update_times(run: Run) -> dict[str, float]:
    """One TD3 update with its share of sampling, beside just the matmuls that it makes."""
    team, schedule = LocalTeam(run), run.config.train
    team.advance(schedule.random_ticks)
    learner, settings = team.learner, run.config.policy
    count, rng = settings.target_interval, np.random.default_rng(0)

    def one_round() -> None:
        for batch in learner.batches_for(learner.td3, learner.inputs, settings, rng):
            learner.td3.update(batch)

    with _MatmulLog() as log:
        one_round()
    matmuls = median_ms(lambda: [matmul(*operands) for matmul, operands in log.calls], 50)
    return {"update_ms": median_ms(one_round, 50) / count, "matmul_ms": matmuls / count}


def inference_times(run: Run) -> dict[str, float]:
    policy, rng = run.load_policy(), np.random.default_rng(0)

    def for_robots(count: int) -> float:
        observation = rng.normal(size=(count, run.spec.observation_size))
        return median_ms(
            lambda: policy(observation, observation[:, run.spec.position_slice] + 1), 500
        )

    return {f"onnx_ms_{count}_robots": for_robots(count) for count in (1, 100)}


def planning_times(nodes: int) -> dict[str, float]:
    """Corner to corner on a square grid with diagonals, each time just after an edge of the last
    route has failed."""
    corner, rng = np.full(2, math.ceil(math.sqrt(nodes)) - 1.0), np.random.default_rng(0)
    settings = PlannerSettings(interval=1, offset=0)
    started = time.perf_counter()
    grid, rules = Grid(np.zeros(2), corner, settings, rng), Rules(settings)
    search = Search(grid, rules, frozen=False)
    memory = Memory(grid, search, rules, rng)
    build_ms = 1e3 * (time.perf_counter() - started)
    route = search.route(0, corner, [])[0]

    def fail_and_replan() -> None:
        leg = rng.integers(len(route) - 2)
        memory.fail(route[leg], route[leg + 1], clock=0)
        route[:] = search.route(0, corner, [])[0]

    return {
        "build_ms": build_ms,
        "plan_ms": median_ms(fail_and_replan, 11),
        "refine_ms": median_ms(lambda: memory.refine(np.array(route[:-1]), corner), 3),
    }
