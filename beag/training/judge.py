"""What a training's evaluations decide: which policy is kept, and when the run is over."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from beag.evaluation import PASS_RATE
from beag_core.schedule import Schedule, affordable_episodes

Row = dict[str, Any]
"""One evaluation, as a line of `metrics.jsonl`."""


@dataclass(frozen=True)
class Judge:
    schedule: Schedule
    episode_steps: int
    has_prior: bool
    """Whether the robot works untrained. All its policies then meet the same goals."""

    def streak(self, rows: Sequence[Row]) -> int:
        """How many of the latest evaluations in a row, of trained policies, met the stop rate."""
        return len(list(takewhile(lambda row: row["steps"] and self.meets(row), reversed(rows))))

    def meets(self, row: Row) -> bool:
        return _score(row) >= self.schedule.stop_rate

    def stops_by_rule(self, rows: Sequence[Row]) -> bool:
        return self.schedule.steps is None and self.streak(rows) >= self.schedule.stop_streak

    def awaits_confirmation(self, rows: Sequence[Row]) -> bool:
        """Whether the last evaluation met the stop rate, and one more like it ends the run."""
        return bool(rows) and self.stops_by_rule([*rows, rows[-1]])

    def is_done(self, rows: Sequence[Row]) -> bool:
        last_step = self.schedule.last_tick * self.schedule.robots
        return bool(rows) and (rows[-1]["steps"] >= last_step or self.stops_by_rule(rows))

    def best(self, rows: Sequence[Row]) -> Row | None:
        """With a prior: the most goals reached, then the quickest, then the earliest. Otherwise
        the best evaluation that passed; of equals, the latest."""
        if self.has_prior:
            return max(rows, key=_score_then_speed, default=None)
        passed = [row for row in reversed(rows) if _score(row) >= PASS_RATE]
        return max(passed, key=_score, default=None)

    @property
    def final_episodes(self) -> int:
        return self.schedule.final_episodes or affordable_episodes(self.episode_steps)

    def is_hopeless(self, rows: Sequence[Row]) -> bool:
        """Whether the last evaluation stands as the final one: it reached no goal, so its episodes
        were whole, and none had passed before it, so it chose nothing."""
        if not rows or self.schedule.final_episodes or self.best(rows):
            return False
        return not (rows[-1]["success"] or rows[-1]["strict_success"])


def first_passed(rows: Sequence[Row]) -> Row | None:
    return next((row for row in rows if _lower_rate(row) >= PASS_RATE), None)


def _lower_rate(row: Row) -> float:
    return float(min(row["success"], row["strict_success"]))


def _score(row: Row) -> float:
    """The worst of an evaluation's rates."""
    return float(min(_lower_rate(row), row.get("coverage", 1)))


def _score_then_speed(row: Row) -> tuple[float, float]:
    return _score(row), -(row["mean_steps_to_goal"] or 0)
