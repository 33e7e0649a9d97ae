"""Figures over the seeds of one variant, with bootstrap intervals."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from beag.sweep.results import Result, label

_RESAMPLES = 4_000


class Estimate(NamedTuple):
    """A statistic, and the central 95% of its bootstrap distribution."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray


def median(values: np.ndarray, axis: int) -> np.ndarray:
    """Of an even count, the later of the middle two: finite only if most of the values are."""
    return np.quantile(values, 0.5, axis, method="higher")


def bootstrap(
    values: np.ndarray, statistic: Callable[[np.ndarray, int], np.ndarray] = np.mean
) -> Estimate:
    """Resample the seeds, which are the first axis of `values`."""
    rng = np.random.default_rng(0)
    resampled = [
        statistic(values[rng.integers(len(values), size=(100, len(values)))], 1)
        for _ in range(_RESAMPLES // 100)
    ]
    # Without interpolation, since a run that never got there counts as infinitely slow.
    low, high = np.quantile(np.concatenate(resampled), (0.025, 0.975), 0, method="inverted_cdf")
    return Estimate(statistic(values, 0), low, high)


@dataclass
class Seeds:
    """The runs that differ only in their seed."""

    label: str
    results: list[Result]

    @cached_property
    def finished(self) -> list[Result]:
        return [result for result in self.results if result.finished]

    def values(self, figure: str) -> np.ndarray | None:
        """A figure in the summaries of the finished runs."""
        values = [result.figures().get(figure) for result in self.finished]
        return np.array(values, float) if values and None not in values else None

    @cached_property
    def steps_to_80(self) -> np.ndarray:
        """Per seed. A null, and a run that did not finish, count as never."""
        steps = [result.figures().get("steps_to_80") for result in self.results]
        return np.array([math.inf if value is None else value for value in steps], float)

    def curves(self, figure: str, last_step: int) -> tuple[np.ndarray, np.ndarray] | None:
        """Steps [T] and the figure there [seeds, T]. A run that stopped by rule keeps its last."""
        runs = [result.run.metrics() for result in self.finished]
        if not runs or any(not rows or figure not in rows[0] for rows in runs):
            return None
        steps = np.unique([last_step, *(row["steps"] for rows in runs for row in rows)])
        held = []
        for rows in runs:
            latest = np.searchsorted([row["steps"] for row in rows], steps, "right") - 1
            held.append(np.array([row[figure] for row in rows], float)[latest.clip(0)])
        return steps, np.array(held)

    def areas(self, last_step: int) -> np.ndarray | None:
        """Each seed's success averaged over the training steps."""
        if not last_step or (curves := self.curves("success", last_step)) is None:
            return None
        steps, success = curves
        return np.asarray(success @ np.diff(steps, prepend=0) / last_step)


def groups_by_task(results: Sequence[Result]) -> dict[str, list[Seeds]]:
    tasks: dict[str, dict[str, Seeds]] = {}
    for result in results:
        name = label(result.trial)
        groups = tasks.setdefault(result.trial.task, {})
        groups.setdefault(name, Seeds(name, [])).results.append(result)
    return {task: list(groups.values()) for task, groups in tasks.items()}


def last_step(groups: Sequence[Seeds]) -> int:
    return max((one.figures()["steps"] for group in groups for one in group.finished), default=0)
