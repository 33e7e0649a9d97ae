"""Running a training from start to finish: evaluations, checkpoints, the stop rule, the summary.

The coach only ever pauses the team between ticks, so nothing it does changes what is learned.
"""

import shutil
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np

from beag import __version__
from beag.evaluation import Evaluator, Moment, figures, rates
from beag.run.checkpoint import CHECKPOINT_SECONDS, Checkpoints
from beag.run.run import EPISODES, GRID, HISTORY, POLICY, Run
from beag.training.forecast import Forecast, Position
from beag.training.judge import Judge, Row, first_passed
from beag.training.team import Team
from beag_core.storage import fitting, make_folder, read_bytes, save_state, write_bytes
from beag_sim.episode import Episode

STRETCH_SECONDS = 0.5


class _Interrupted(Exception):
    pass


@dataclass
class TrainingLog:
    """The coach's own part of a checkpoint."""

    tick: int = 0
    rows: list[Row] = field(default_factory=list)  # metrics.jsonl: one per evaluation
    kept_steps: int | None = None  # the evaluation whose actor and grid are in the run folder
    train_s: float = 0.0
    eval_s: float = 0.0
    wall_s: float = 0.0


class Coach:
    """`show` is given the latest figures, with an `activity`. Setting `stop` saves and returns."""

    def __init__(self, run: Run, show: Callable[[dict[str, Any]], None], stop: Event) -> None:
        self._run, self._show, self._stop = run, show, stop
        self._schedule = run.config.train
        self._checkpoints = Checkpoints(run.path)
        self._record = TrainingLog()
        self._stats: dict[str, Any] = {}
        self._clock = self._saved_at = time.monotonic()
        self._resumed_from: int | None = None
        self._episodes: list[Episode] = []  # of the latest evaluation
        self._activity, self._shown_at, self._ticked_at = "", 0.0, 0.0

    def train(self, make_team: Callable[[], Team]) -> dict[str, Any]:
        """Train to the end, or until stopped, and return the summary."""
        run = self._run
        with run.locked():
            if (summary := run.summary()).get("finished"):
                return summary
            self._team = make_team()
            self._forecast = self._make_forecast()  # while a team of nodes is still starting
            self._restore()
            try:
                self._train()
                self._save()
                return self._summarise(self._final_figures() | {"finished": True})
            except _Interrupted:
                self._save()
                if self._judge.best(self._record.rows) is None:
                    self._keep_unjudged()
                return self._summarise({"finished": False, "success": None, "strict_success": None})

    @cached_property
    def _judge(self) -> Judge:
        run = self._run
        has_prior = run.config.policy.corrects_prior(run.spec)
        return Judge(self._schedule, run.robot.episode_steps, has_prior)

    def _make_forecast(self) -> Forecast:
        robot, spread = self._run.robot, self._coverage_episodes()
        everywhere = len(robot.coverage_goals(np.random.default_rng(0))) if spread else 0
        return Forecast(self._judge, spread, everywhere)

    @property
    def _steps(self) -> int:
        return self._record.tick * self._schedule.robots

    @property
    def _stream(self) -> str:
        """Of the episodes of an evaluation now."""
        return "comparison" if self._judge.has_prior else f"evaluation at {self._steps}"

    def _train(self) -> None:
        record, schedule, stretch = self._record, self._schedule, 5
        if schedule.steps == 0:
            self._keep_unjudged()
            record.kept_steps = 0
            return
        if self._judge.has_prior and record.tick == 0 and not record.rows:
            self._evaluate()  # the untrained policy is the one to beat
        while not self._judge.is_done(record.rows):
            evaluated = record.rows[-1]["steps"] // schedule.robots if record.rows else 0
            barrier = schedule.next_evaluation(evaluated, self._judge.streak(record.rows) > 0)
            while record.tick < barrier:
                self._check_stop()
                started, ticks = time.monotonic(), min(stretch, barrier - record.tick)
                self._stats |= self._team.advance(record.tick + ticks)
                seconds = time.monotonic() - started
                record.tick, record.train_s = record.tick + ticks, record.train_s + seconds
                stretch = max(1, min(4 * stretch, int(STRETCH_SECONDS * ticks / seconds)))
                self._report("training")
                self._save_if_due()
            self._evaluate()
            self._save_if_due()

    def _evaluate(self) -> None:
        run, record, started = self._run, self._record, time.monotonic()
        self._report("evaluating")
        candidate = self._export_candidate()
        found = self._rates(evaluator := self._evaluator(candidate, self._stream))
        earlier = record.rows[-1] if record.rows else {"steps": 0, "seconds": 0.0}
        steps, seconds = self._steps - earlier["steps"], record.train_s - earlier["seconds"]
        rate = steps / seconds if steps else None
        row = {"steps": self._steps, "seconds": record.train_s, "steps_per_s": rate}
        record.rows.append(row | found | self._stats)
        run.save_metrics(record.rows)
        if snapshot := evaluator.robot.places.graph(evaluator.guide.snapshot()):
            picture = make_folder(run.path / HISTORY) / f"{self._steps}.npz"
            save_state(picture, "snapshot", snapshot | evaluator.coverage_map)
        if self._judge.best(record.rows) in (None, record.rows[-1]):
            run.keep(candidate)
            record.kept_steps = self._steps
        shutil.rmtree(candidate)
        self._forecast.evaluation_ended()
        record.eval_s += time.monotonic() - started

    def _rates(self, evaluator: Evaluator) -> dict[str, Any]:
        """Episodes are spent only while they can change what happens next. Where all will
        probably be needed, they are played side by side, which is quicker."""
        schedule, robot = self._schedule, evaluator.robot
        evaluator.end_on_arrival = schedule.end_on_arrival
        if self._judge.has_prior or self._judge.awaits_confirmation(self._record.rows):
            episodes = evaluator.episodes(schedule.evaluation_episodes)
        else:
            episodes = evaluator.until_decided(schedule.screening_episodes)
        spread = evaluator.coverage(self._coverage_episodes()) if self._coverage_episodes() else {}
        found, self._episodes = rates(episodes, robot) | spread, episodes
        stops = self._judge.stops_by_rule([*self._record.rows, found | {"steps": self._steps}])
        if stops and len(episodes) < schedule.evaluation_episodes:
            found |= rates(evaluator.extended(episodes, schedule.evaluation_episodes), robot)
        return found

    def _keep_unjudged(self) -> None:
        self._run.keep(candidate := self._export_candidate())
        shutil.rmtree(candidate)

    def _export_candidate(self) -> Path:
        candidate = make_folder(self._run.path / "checkpoint" / "candidate")
        self._team.order("export", candidate)
        return candidate

    def _coverage_episodes(self) -> int:
        if self._schedule.coverage_episodes is not None:
            return self._schedule.coverage_episodes
        return self._schedule.evaluation_episodes if self._run.config.sim.goals == "random" else 0

    def _final_figures(self) -> dict[str, Any]:
        run, record, started = self._run, self._record, time.monotonic()
        self._report("final evaluation")
        evaluator = self._evaluator(run.path, "final evaluation")
        evaluator.timed = True
        if self._judge.is_hopeless(record.rows):
            # After a resume they are played again.
            again = replace(evaluator, stream=self._stream, timed=False)
            episodes = self._episodes or again.episodes(record.rows[-1]["episodes"])
        else:
            episodes = evaluator.episodes(self._judge.final_episodes)
        repeatable = [asdict(replace(episode, planning_ms=None)) for episode in episodes]
        save_state(run.path / EPISODES, "episodes", {"episodes": repeatable})
        coverage = evaluator.coverage() if self._coverage_episodes() else {}
        record.eval_s += time.monotonic() - started
        return figures(episodes, run.robot) | coverage

    def _evaluator(self, folder: Path, stream: str) -> Evaluator:
        run = self._run
        policy, guide = run.load_policy(folder), run.load_guide(folder)
        seed, in_a_row = run.config.seed, self._schedule.in_a_row
        self._ticked_at = time.monotonic()
        return Evaluator(run.robot, policy, guide, seed, stream, [self._watch], in_a_row)

    def _watch(self, moment: Moment) -> None:
        self._check_stop()
        earlier, self._ticked_at = self._ticked_at, time.monotonic()
        self._forecast.count(moment, self._ticked_at - earlier)
        if self._ticked_at - self._shown_at > STRETCH_SECONDS:
            self._report(self._activity)

    def _check_stop(self) -> None:
        if self._stop.is_set():
            raise _Interrupted

    def _report(self, activity: str) -> None:
        record = self._record
        self._activity, self._shown_at = activity, time.monotonic()
        left = self._forecast.seconds_left(Position(record.tick, record.train_s, record.rows))
        now = {"steps": self._steps, "seconds": record.train_s, "seconds_left": left}
        latest = record.rows[-1] if record.rows else {}
        self._show(latest | self._stats | now | {"activity": activity})

    def _save_if_due(self) -> None:
        if time.monotonic() - self._saved_at > CHECKPOINT_SECONDS:
            self._save()

    def _save(self) -> None:
        self._count_wall_time()
        with self._checkpoints.saving(asdict(self._record)) as folder:
            self._team.order("save", folder)
            if self._record.kept_steps is not None:
                _copy_deployment(self._run.path, folder)
        self._saved_at = time.monotonic()

    def _restore(self) -> None:
        if latest := self._checkpoints.latest():
            folder, record = latest
            self._team.order("restore", folder)
            with fitting(f"the checkpoint of {self._run.path}"):
                self._record = TrainingLog(**record)
            self._resumed_from = self._steps
            if self._record.kept_steps is not None:
                self._evaluator(folder, "")  # refuses damaged files before they replace good ones
                self._run.keep(folder, kept_before=True)
        self._stats = self._team.advance(self._record.tick)

    def _count_wall_time(self) -> None:
        self._record.wall_s += time.monotonic() - self._clock
        self._clock = time.monotonic()

    def _summarise(self, outcome: dict[str, Any]) -> dict[str, Any]:
        self._count_wall_time()
        record, config = self._record, self._run.config
        passed = first_passed(record.rows)
        summary = {
            "task": config.task,
            "method": config.method,
            "seed": config.seed,
            **outcome,
            "steps": self._steps,
            "steps_to_80": passed["steps"] if passed else None,
            "seconds_to_80": passed["seconds"] if passed else None,
            "kept_steps": record.kept_steps,
            "wall_s": record.wall_s,
            "train_s": record.train_s,
            "eval_s": record.eval_s,
            "resumed_from_step": self._resumed_from,
            **self._stats,
            "version": __version__,
        }
        self._run.save_summary(summary)
        return summary


def _copy_deployment(source: Path, destination: Path) -> None:
    for name in (POLICY, GRID):
        write_bytes(destination / name, read_bytes(source / name))
