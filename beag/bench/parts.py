"""The inner loops, one at a time. Times are median milliseconds."""

import math
import statistics
import time
from collections.abc import Callable

import numpy as np

from beag.run import Run
from beag.training.team import LocalTeam
from beag_planner import PlannerSettings, Rules
from beag_planner.grid import Grid
from beag_planner.memory import Memory
from beag_planner.search import Search
from beag_policy.batches import Batcher


def median_ms(action: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return 1e3 * statistics.median(times)


def update_ms(run: Run) -> float:
    """One TD3 update, with its share of sampling."""
    team, settings = LocalTeam(run), run.config.policy
    team.advance(run.config.train.random_ticks)
    learner, rng = team.learner, np.random.default_rng(0)
    batcher = Batcher(learner.features, learner.features.inputs)

    def one_round() -> None:
        drawn = learner.draw(learner.td3, settings, rng)
        for batch in batcher.batches(drawn, settings.batch_size, learner.td3):
            learner.td3.update(batch)

    return median_ms(one_round, 50) / settings.target_interval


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
