"""The time that a training has left, evaluations included.

Evaluation is counted in *work*: one robot's step is 1, and a batch's tick costs a few more.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from beag.evaluation import Moment, deciding_failures
from beag.training.judge import Judge, Row

_TICK_WORK = 3  # planner and policy, which serve a whole batch at once
_WORK_PER_TRAINING_STEP = 2.5  # until an evaluation has been timed
_USUAL_STEPS = 15_000  # until the stop rate is first met
_USUAL_EPISODES = (10, 100)  # but at least and at most this many episodes
_OVERRUN = 1.6  # a run that is overdue is expected to last this many times as long as so far
_CLOSING_SECONDS = 1.0  # the last checkpoint and the report
_LEAST_TIMED_SECONDS = 0.2  # the first ticks take up to four times as long as later ones


class Position(NamedTuple):
    """Where a training stands."""

    tick: int
    train_s: float
    rows: Sequence[Row]


@dataclass
class Forecast:
    judge: Judge
    coverage_episodes: int
    final_coverage_episodes: int
    _work: float = 0.0
    _seconds: float = 0.0
    _begun: float = 0.0  # the work done before the evaluation that is under way

    def count(self, moment: Moment, seconds: float) -> None:
        """A tick of evaluation, which took `seconds`."""
        self._work += _TICK_WORK + int(moment.moved.sum())
        self._seconds += seconds

    def evaluation_ended(self) -> None:
        self._begun = self._work

    def seconds_left(self, now: Position) -> float | None:
        """None until there is a rate to go by."""
        robots = self.judge.schedule.robots
        if now.train_s + self._seconds < _LEAST_TIMED_SECONDS:
            return None
        per_work = self._seconds / self._work if self._work else 0.0
        per_tick = (
            now.train_s / now.tick if now.tick else per_work * _WORK_PER_TRAINING_STEP * robots
        )
        per_work = per_work or per_tick / robots / _WORK_PER_TRAINING_STEP
        ticks, works = self._evaluations(now)
        works.append(self._final_work(now.rows, ticks))
        # One that outlasts its forecast is probably a large part of the way through.
        done = self._work - self._begun
        works[0] = max(works[0] - done, done / 10)
        return (ticks - now.tick) * per_tick + sum(works) * per_work + _CLOSING_SECONDS

    def _evaluations(self, now: Position) -> tuple[int, list[float]]:
        """The tick at which training will end, and the work of each evaluation until then."""
        judge, schedule, rows = self.judge, self.judge.schedule, now.rows
        if schedule.steps == 0 or judge.is_done(rows):
            return now.tick, []
        tick = rows[-1]["steps"] // schedule.robots if rows else 0
        solved_at, streak = self._solved_at(rows), judge.streak(rows)
        works = [self._passing_work(rows, True)] if judge.has_prior and not rows else []
        while True:
            tick = schedule.next_evaluation(tick, streak > 0)
            solved = tick * schedule.robots >= solved_at
            streak += solved
            stops = schedule.steps is None and streak >= schedule.stop_streak
            if solved or judge.has_prior:
                works.append(self._passing_work(rows, stops))
            else:
                failed = deciding_failures(schedule.screening_episodes)
                works.append(_work(failed + self.coverage_episodes, judge.episode_steps))
            if stops or tick >= schedule.last_tick:
                return tick, works

    def _solved_at(self, rows: Sequence[Row]) -> float:
        """The steps from which evaluations are expected to meet the stop rate."""
        judge = self.judge
        if judge.meets(rows[-1]) if rows else judge.has_prior:
            return 0
        if rows and rows[-1]["strict_success"] and not any(map(judge.meets, rows)):
            return rows[-1]["steps"] * (1 + (_OVERRUN - 1) / 2)
        least, most = (count * judge.episode_steps for count in _USUAL_EPISODES)
        usual = min(max(_USUAL_STEPS, least), most)
        return max(usual, _OVERRUN * rows[-1]["steps"]) if rows else usual

    def _passing_work(self, rows: Sequence[Row], stops: bool) -> float:
        schedule = self.judge.schedule
        whole = stops or self.judge.has_prior
        count = schedule.evaluation_episodes if whole else schedule.screening_episodes
        length = self._length(rows, schedule.end_on_arrival)
        return _work(count + self.coverage_episodes, length, schedule.in_a_row)

    def _final_work(self, rows: Sequence[Row], last_tick: int) -> float:
        judge, schedule = self.judge, self.judge.schedule
        if judge.is_done(rows) or schedule.final_episodes or schedule.steps == 0:
            hopeless = judge.is_hopeless(rows)
        else:
            # Well short of the steps that it usually takes, no goal is reached.
            hopeless = 2 * last_tick * schedule.robots < self._solved_at(rows)
        count = (0 if hopeless else judge.final_episodes) + self.final_coverage_episodes
        return _work(count, self._length(rows), schedule.in_a_row) if count else 0

    def _length(self, rows: Sequence[Row], end_on_arrival: bool = False) -> float:
        """Of an episode, in steps. Those of a robot with a prior always end at their goal."""
        limit, ends_early = self.judge.episode_steps, end_on_arrival or self.judge.has_prior
        arrivals = [row["mean_steps_to_goal"] for row in rows if row["mean_steps_to_goal"]]
        return limit if not ends_early else arrivals[-1] if arrivals else limit / 2


def _work(episodes: int, length: float, in_a_row: bool = False) -> float:
    return length * (episodes + _TICK_WORK * (episodes if in_a_row else 1))
